// Turn keys and clicks into actions.

/** @import { Camera } from "./camera.js" */
import { part } from "./dom.js";

const PAN = 80;
/** @type {Record<string, string>} */
const KEYS = {
  ArrowLeft: "back",
  ArrowRight: "next",
  " ": "next",
  Home: "first",
  End: "last",
  Escape: "close",
  "+": "in",
  "=": "in",
  "-": "out",
  0: "fit",
  "/": "find",
  g: "graph",
  t: "scopes",
  i: "inspect",
};
/** @type {Record<string, [number, number]>} */
const PANS = {
  ArrowLeft: [PAN, 0],
  ArrowRight: [-PAN, 0],
  ArrowUp: [0, PAN],
  ArrowDown: [0, -PAN],
};

export class Controls {
  /**
   * @param {HTMLElement} root @param {Camera} camera @param {Record<string, () => void>} actions
   * @param {(key: string) => void} activate @param {boolean} isAlone
   */
  constructor(root, camera, actions, activate, isAlone) {
    this.root = root;
    this.camera = camera;
    this.actions = actions;
    this.activate = activate;
    root.addEventListener("click", (event) => this.click(/** @type {Element} */ (event.target)));
    (isAlone ? document.documentElement : root).addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || !this.press(event)) return;
      event.preventDefault();
      event.stopPropagation(); // A notebook has its own use for these keys.
    });
    camera.stage.addEventListener("focusin", ({ target }) => {
      if (!camera.held.size && target instanceof SVGElement && target.matches(":focus-visible"))
        camera.reveal(target);
    });
  }

  /** @param {Element} target */
  click(target) {
    const action = target.closest("[data-do]")?.getAttribute("data-do");
    const key = target.closest("[data-box]")?.getAttribute("data-box");
    if (action) this.actions[action]?.();
    if (key) this.activate(key);
  }

  /** Whether the key meant something. @param {KeyboardEvent} event */
  press({ key, shiftKey, target: pressed }) {
    const target = /** @type {Element} */ (pressed);
    const isVertical = key === "ArrowUp" || key === "ArrowDown";
    const list = target.closest(".search, .tree");
    if (!this.root.contains(target) && !target.matches("body")) return false;
    if (isVertical && list)
      return this.walk([...list.querySelectorAll("input, button")], target, key);
    if (key === "Escape" && target.closest(".search")) return this.act("graph");
    if (target.matches("select, input:not([type=range])")) return false;
    if (key === " " && target.matches("button")) return false;
    if (isVertical && target.closest(".details")) return false;
    if (key === "Enter" && target.matches("[data-box]")) this.click(target);
    else if (key in PANS && (shiftKey || (!isVertical && !this.actions.next)))
      this.camera.pan(...PANS[key]);
    else if (isVertical) return this.walkBoxes(target, key);
    else return this.act(KEYS[key]);
    return true;
  }

  /** @param {string} action */
  act(action) {
    this.actions[action]?.();
    return action in this.actions;
  }

  /** Up or down one column. @param {Element} from @param {string} key */
  walkBoxes(from, key) {
    if (!from.matches("[data-box]")) return this.act("graph");
    const column = from.matches(".gradient") ? ".gradient" : ":not(.gradient, .saved)";
    const boxes = [...part(this.root, ".stage").querySelectorAll("[data-box]")];
    return this.walk(
      boxes.filter((box) => box === from || box.matches(column)),
      from,
      key,
    );
  }

  /** @param {Element[]} elements @param {Element} from @param {string} key */
  walk(elements, from, key) {
    const next = /** @type {HTMLElement | undefined} */ (
      elements[elements.indexOf(from) + (key === "ArrowUp" ? -1 : 1)]
    );
    const isBox = next?.matches("[data-box]");
    next?.focus({ preventScroll: isBox });
    if (next && isBox) this.camera.reveal(next);
    return true;
  }
}
