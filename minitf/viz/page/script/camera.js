// Pan and zoom, by mouse, wheel and touch. A drag is never a click.

import { clamp } from "./dom.js";

const DRAG = 5; // A pointer that has moved further than this is dragging.
const PADDING = 12;

export class Camera {
  /** @param {HTMLElement} stage @param {SVGGraphicsElement} world @param {boolean} ownsWheel */
  constructor(stage, world, ownsWheel) {
    this.stage = stage;
    this.world = world;
    this.view = { x: 0, y: 0, scale: 1 };
    /** @type {Map<number, PointerEvent>} */
    this.held = new Map();
    this.dragged = false;
    stage.addEventListener("pointerdown", (event) => {
      if (event.isPrimary) this.held.clear();
      if (event.button === 0) this.held.set(event.pointerId, event);
      this.dragged = this.held.size > 1;
    });
    stage.addEventListener("pointermove", (event) => this.drag(event));
    for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
      stage.addEventListener(type, (event) => this.held.delete(event.pointerId));
    }
    stage.addEventListener("click", (event) => this.dragged && event.stopPropagation(), true);
    stage.addEventListener("wheel", (event) => this.roll(event, ownsWheel), { passive: false });
  }

  /** @param {PointerEvent} event */
  drag(event) {
    const before = this.held.get(event.pointerId);
    if (!before || !event.buttons) return;
    const [dx, dy] = [event.clientX - before.clientX, event.clientY - before.clientY];
    if (!this.dragged && Math.hypot(dx, dy) < DRAG) return;
    this.dragged = true;
    this.stage.setPointerCapture(event.pointerId);
    this.held.set(event.pointerId, event);
    const other = [...this.held.values()].find((finger) => finger !== event);
    if (!other) return this.pan(dx, dy);
    /** @param {PointerEvent} one */
    const spread = (one) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);
    this.zoom(spread(event) / (spread(before) || 1), other);
  }

  /** In a notebook, the wheel alone scrolls the notebook until the explorer has the focus. @param {WheelEvent} event @param {boolean} ownsWheel */
  roll(event, ownsWheel) {
    if (event.ctrlKey || event.metaKey) this.zoom(event.deltaY < 0 ? 1.15 : 1 / 1.15, event);
    else if (ownsWheel || this.stage.matches(":focus-within"))
      this.pan(-event.deltaX, -event.deltaY);
    else return;
    event.preventDefault();
  }

  /** @param {{x: number, y: number, scale: number}} view */
  aim(view) {
    this.view = view;
    this.world.setAttribute("transform", `translate(${view.x} ${view.y}) scale(${view.scale})`);
  }

  /** @param {number} dx @param {number} dy */
  pan(dx, dy) {
    this.aim({ ...this.view, x: this.view.x + dx, y: this.view.y + dy });
  }

  /** Zoom, and keep the point under `pointer` still, or else the middle. @param {number} factor @param {MouseEvent} [pointer] */
  zoom(factor, pointer) {
    const { left, top, width, height } = this.stage.getBoundingClientRect();
    const [x, y] = pointer
      ? [pointer.clientX - left, pointer.clientY - top]
      : [width / 2, height / 2];
    const old = this.view;
    const scale = clamp(old.scale * factor, 0.02, 8);
    const ratio = scale / old.scale;
    this.aim({ x: x + (old.x - x) * ratio, y: y + (old.y - y) * ratio, scale });
  }

  fit() {
    const { width, height } = this.world.getBBox();
    const room = this.stage.getBoundingClientRect();
    const scales = [(room.width - 2 * PADDING) / width, (room.height - 2 * PADDING) / height];
    this.aim({ ...this.view, scale: Math.min(1.5, ...scales) });
    this.centre(this.world);
  }

  /** Put an element in the middle. Of one that is too large, show the start. @param {Element} element */
  centre(element) {
    const [box, room] = [element.getBoundingClientRect(), this.stage.getBoundingClientRect()];
    this.pan(
      room.left - box.left + Math.max(PADDING / 2, (room.width - box.width) / 2),
      room.top - box.top + Math.max(PADDING, (room.height - box.height) / 2),
    );
  }

  /** Pan down or up, so that as little of the stage as possible is empty. */
  avoidBlank() {
    const [box, room] = [this.world.getBoundingClientRect(), this.stage.getBoundingClientRect()];
    if (box.height < room.height) this.centre(this.world);
    else this.pan(0, clamp(0, room.bottom - PADDING - box.bottom, room.top + PADDING - box.top));
  }

  /** Pan no further than it takes to have an element in sight. @param {Element} element */
  reveal(element) {
    const [box, room] = [element.getBoundingClientRect(), this.stage.getBoundingClientRect()];
    /** @param {number} before @param {number} after */
    const shift = (before, after) => Math.max(before + PADDING, Math.min(0, after - PADDING));
    this.pan(
      shift(room.left - box.left, room.right - box.right),
      shift(room.top - box.top, room.bottom - box.bottom),
    );
  }
}
