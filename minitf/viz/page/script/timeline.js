// Where the stepper stands, and what had happened to each op by then.

/** @import { Program } from "./program.js" */
import { clamp } from "./dom.js";

export class Timeline {
  /** @param {Program} program @param {Steps} steps */
  constructor(program, steps) {
    this.program = program;
    this.steps = steps;
    this.last = steps.ends.length - 1;
    this.ends = new Set(steps.ends);
    this.at = 0; // Among the events.
    this.goTo(steps.start);
  }

  get event() {
    return this.steps.events[this.at];
  }

  /** The step that the present event belongs to. */
  get step() {
    return this.steps.ends.findIndex((end) => end >= this.event.time);
  }

  /** @param {number} step */
  goTo(step) {
    const end = this.steps.ends[clamp(step, 0, this.last)];
    this.at = this.steps.events.findIndex((event) => event.time === end);
  }

  /**
   * Go to the next end of a step, or to an op in sight if that comes sooner.
   * @param {1 | -1} direction @param {(op: number) => boolean} isInSight
   */
  move(direction, isInSight) {
    while (this.steps.events[this.at + direction]) {
      this.at += direction;
      const { time, op } = this.event;
      if (this.ends.has(time) || (op !== null && isInSight(op))) return;
    }
  }

  /** The state of an op or a scope, and the words for it. @param {number} id @returns {[string, string]} */
  state(id) {
    const { time, op: now, queue } = this.event;
    const ops = this.program.ops(id).filter((op) => op in this.steps.passed);
    if (!ops.length) return ["", ""];
    const done = ops.filter((op) => this.steps.passed[op].every((when) => when <= time)).length;
    const place = queue.findIndex((op) => ops.includes(op));
    const progress = this.program.nodes[id].children ? `${done} of ${ops.length}` : this.count(id);
    /** @param {string} words */
    const told = (words) => (progress ? `${words}: ${progress}` : words);
    if (now !== null && ops.includes(now)) return ["now", told("▶ now")];
    if (place >= 0)
      return ["queued", told(this.steps.kind === "run" ? "ready" : `queued, no. ${place + 1}`)];
    return done === ops.length ? ["done", "✓ done"] : ["waiting", told("waiting")];
  }

  /** As in "pending 2 ●●". @param {number} op */
  count(op) {
    const count = this.steps.pending[op]?.findLast(([when]) => when <= this.event.time)?.[1];
    return count === undefined ? "" : `pending ${count} ${"●".repeat(clamp(count, 0, 6))}`.trim();
  }

  /** In a run, the trip whose value a tensor has now: −1 before its first. @param {Tensor} tensor */
  trip(tensor) {
    return tensor.live.length ? tensor.live.findLastIndex((when) => when <= this.event.time) : null;
  }
}
