// What is open and what is chosen, and the panes that show it.

/** @import { Camera } from "./camera.js" */
/** @import { Program } from "./program.js" */
/** @import { Timeline } from "./timeline.js" */
import { button, part, refill } from "./dom.js";
import { Drawing, keyOf } from "./drawing.js";
import { Inspector } from "./inspector.js";
import { Layout } from "./layout.js";

import { drawTree } from "./tree.js";

const MOST = 0.7; // A scope with this share of all ops starts open.
const FEW_OPS = 12; // A program this small starts with every scope open.

export class Explorer {
  /** @param {HTMLElement} root @param {Program} program @param {Timeline | null} timeline @param {Camera} camera */
  constructor(root, program, timeline, camera) {
    this.root = root;
    this.program = program;
    this.timeline = timeline;
    this.camera = camera;
    this.inspector = new Inspector(part(root, ".details"), this.program, this.timeline, (box) =>
      this.go(box),
    );
    this.opened = this.openAtFirst();
    /** @type {Box | null} */
    this.chosen = null;
    /** @type {{opened: Set<number>, chosen: Box | null, view: Camera["view"]}[]} */
    this.earlier = [];
    /** @type {Map<string, Box>} */
    this.boxes = new Map();
    this.layout = new Layout(this.program, this.opened);
  }

  openAtFirst() {
    const { program } = this;
    const { root, depth } = program.content;
    const all = program.ops(root).length;
    const scopes = [...program.nodes.keys()].filter((id) => program.nodes[id].children);
    /** @param {number} id */
    const isOpen = (id) =>
      depth
        ? program.path(id).length <= depth
        : all <= FEW_OPS || program.ops(id).length > MOST * all;
    return new Set(scopes.filter(isOpen));
  }

  /** The first sight: the `focus=`, the linked step, or else the top. */
  start() {
    const { timeline } = this;
    const { focus } = this.program.content;

    this.draw();
    this.camera.centre(this.camera.world);
    if (focus.length) {
      this.goAround(focus, false);
      this.camera.avoidBlank();
    }
    if (!timeline) return;
    if (timeline.step !== timeline.steps.start || (timeline.step === 0 && !focus.length))
      this.follow();
  }

  /** Go to the innermost scope around some ops. If that is all of them, go to the first. @param {number[]} ops */
  goAround(ops, takesFocus = true) {
    const { program } = this;
    const [first, ...others] = ops
      .filter((op) => ops.length === 1 || !program.nodes[op].isInput)
      .map((op) => program.path(op));
    const around = first?.slice(1).findLast((id) => others.every((path) => path.includes(id)));
    this.go({ node: around ?? first?.at(-1) ?? ops[0], side: "value" }, takesFocus);
  }

  draw() {
    const { program, camera, timeline } = this;
    this.layout = new Layout(program, this.opened);
    const drawing = new Drawing(program, timeline, this.layout, camera.stage.clientWidth);
    this.boxes = drawing.boxes;
    refill(camera.world, [drawing.element]);

    part(this.root, '[data-do="close"]').disabled = !this.earlier.length;
    this.choose(this.chosen);
  }

  /** Mark a box in every pane. @param {Box | null} box */
  choose(box) {
    const { program, camera } = this;
    this.chosen = box;
    for (const old of camera.world.querySelectorAll(".chosen, .near"))
      old.classList.remove("chosen", "near");
    if (box) this.elementOf(box)?.classList.add("chosen");
    for (const arrow of camera.world.querySelectorAll(`[data-ends~="${box?.node}"]`))
      arrow.classList.add("near");
    this.inspector.show(box);
    drawTree(part(this.root, ".tree"), program, this.opened, box?.node, (node) =>
      this.opened.has(node) ? this.close(node) : this.go({ node, side: "value" }, false),
    );
    const crumbs = program
      .path(box?.node ?? program.content.root)
      .flatMap((node) => [
        " › ",
        button(program.label(node), () => this.returnTo(node), { class: "link", "data-key": node }),
      ]);
    const bar = part(this.root, ".crumbs");
    refill(bar, crumbs.slice(1));
    bar.scrollLeft = bar.scrollWidth;
  }

  /** The element of a box, or of what stands for it: its other side, its header or its fold. @param {Box} box */
  elementOf(box) {
    const fold = this.layout.rowOf.get(box.node)?.node ?? box.node;
    /** @type {Box[]} */
    const candidates = [
      box,
      { node: fold, side: box.side },
      { node: fold, side: "value" },
      { node: fold, side: "header" },
    ];
    const key = candidates.map(keyOf).find((key) => this.boxes.has(key));
    return /** @type {SVGGElement | null} */ (
      this.camera.world.querySelector(`[data-box="${key}"]`)
    );
  }

  /** A click on a box, or Enter. @param {string} key */
  activate(key) {
    const box = this.boxes.get(key);
    if (!box) return;
    const isFold = this.program.nodes[box.node].children && box.side !== "saved";
    if (box.side === "header") this.close(box.node, true);
    else if (isFold) this.go(box);
    else this.choose(box);
  }

  remember() {
    this.earlier.push({
      opened: new Set(this.opened),
      chosen: this.chosen,
      view: this.camera.view,
    });
  }

  /** Open a scope, or the scopes around an op, and put it in the middle. @param {Box} box */
  go(box, takesFocus = true) {
    this.remember();
    for (const id of this.program.path(box.node))
      if (this.program.nodes[id].children) this.opened.add(id);
    this.show(box, takesFocus);
  }

  /** @param {number} scope */
  close(scope, takesFocus = false) {
    this.remember();
    this.opened.delete(scope);
    this.show({ node: scope, side: "value" }, takesFocus);
  }

  /** A breadcrumb: close all that is open inside it. @param {number} node */
  returnTo(node) {
    this.remember();
    for (const id of this.opened)
      if (id !== node && this.program.path(id).includes(node)) this.opened.delete(id);
    this.show({ node, side: "value" }, false);
  }

  /** @param {Box} box @param {boolean} takesFocus */
  show(box, takesFocus) {
    const { camera } = this;
    this.chosen = box;
    this.draw();
    if (camera.view.scale < 1) camera.zoom(1 / camera.view.scale);
    const element = this.elementOf(box);
    const outline = camera.world.querySelector(`[data-frame="${box.node}"]`);
    camera.centre(camera.world);
    const { x } = camera.view;
    camera.centre(outline ?? element ?? camera.world);
    camera.aim({ ...camera.view, x });
    if (element) camera.reveal(element);
    if (takesFocus) element?.focus({ preventScroll: true });
  }

  back() {
    const [before, left] = [this.earlier.pop(), this.chosen];
    if (!before) return;
    const hadFocus = this.camera.stage.contains(document.activeElement);
    this.opened = before.opened;
    this.chosen = before.chosen;
    this.draw();
    this.camera.aim(before.view);
    if (left && hadFocus) this.elementOf(left)?.focus({ preventScroll: true });
  }

  /** Whether an op has a box of its own. @param {number} op */
  isInSight(op) {
    return this.layout.rowOf.get(op)?.node === op;
  }

  /** Show the op of the present step; before the first, the op that is next. */
  follow() {
    const event = this.timeline?.event;
    const side = this.program.hasGradients ? "gradient" : "value";
    if (event && event.op !== null) this.chosen = { node: event.op, side };
    this.draw();
    const node = event?.op ?? event?.queue[0];
    const element = node !== undefined && this.elementOf({ node, side });
    if (!element) return;
    const seed = event?.time === 0 && this.camera.world.querySelector(".seed");
    if (seed) this.camera.reveal(seed);
    this.camera.reveal(element);
    if (this.camera.stage.contains(document.activeElement)) element.focus({ preventScroll: true });
  }
}
