// A picture that Graphviz has drawn, such as a plan: its boxes answer a click, and a fold
// hands the stage over to the explorer until Back returns.

/** @import { Camera } from "./camera.js" */
/** @import { Explorer } from "./explorer.js" */
import { html, part, refill } from "./dom.js";

const LEAST_TEXT = 14;

export class Figure {
  /** @param {NonNullable<Content["picture"]>} picture @param {Explorer} explorer */
  constructor(picture, explorer) {
    this.picture = picture;
    this.explorer = explorer;
    this.root = explorer.root;
    this.camera = explorer.camera;
    this.pane = part(this.root, ".details");
  }

  get isShown() {
    return this.root.classList.contains("figure");
  }

  start() {
    const { camera } = this;
    this.root.classList.add("figure");
    part(this.root, '[data-do="explore"]').hidden = !this.explorer.program.tensors.length;
    this.root.classList.toggle("stepless", this.picture.svgs.length === 1);
    this.follow();
    const texts = [...camera.world.querySelectorAll("text")];
    camera.fit();
    const sizes = texts.map(
      (text) => Number.parseFloat(getComputedStyle(text).fontSize) * (text.getScreenCTM()?.a ?? 1),
    );
    camera.zoom(Math.max(1, LEAST_TEXT / Math.min(...sizes)));
    camera.centre(camera.world);
    refill(this.pane, ["Click a box for its details. Drag to pan; + and − zoom, and 0 fits."]);
  }

  /** Show the present step. */
  follow() {
    if (!this.isShown) return this.explorer.follow();
    const { svgs } = this.picture;
    const source = svgs[this.explorer.timeline?.step ?? 0] ?? svgs[0];
    const drawn = new DOMParser().parseFromString(source, "text/html").querySelector("svg");
    if (!drawn) return;
    drawn.setAttribute("width", `${drawn.viewBox.baseVal.width}`);
    drawn.setAttribute("height", `${drawn.viewBox.baseVal.height}`);
    drawn.setAttribute("role", "group");
    drawn.setAttribute("style", "white-space:pre");
    for (const box of drawn.querySelectorAll("[data-box]")) box.setAttribute("tabindex", "0");
    refill(this.camera.world, [drawn]);
  }

  /** @param {number} op */
  isInSight(op) {
    return this.explorer.isInSight(op);
  }

  /** Hand the stage over, at some ops or else at the top. @param {number[]} ops */
  explore(ops = []) {
    const { explorer } = this;
    this.root.classList.remove("figure");
    if (ops.length) return explorer.goAround(ops);
    explorer.returnTo(explorer.program.content.root);
    this.root.focus();
  }

  back() {
    if (this.explorer.earlier.length) this.explorer.back();
    if (!this.explorer.earlier.length) this.start();
  }

  /** @param {string} key */
  activate(key) {
    const ops = this.picture.folds[key];
    if (!this.isShown) this.explorer.activate(key);
    else if (ops) this.explore(ops);
    else refill(this.pane, [html("div", { class: "code" }, this.picture.details[key])]);
  }
}
