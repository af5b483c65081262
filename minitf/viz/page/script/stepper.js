// The stepper's bar, and the `#step=` in the address.

/** @import { Timeline } from "./timeline.js" */
import { part } from "./dom.js";
import { short } from "./values.js";

/** The step that the address asks for, if it does. */
function linkedStep() {
  const digits = /step=(\d+)/.exec(location.hash)?.[1];
  return digits === undefined ? null : Number(digits);
}

/** @param {HTMLElement} bar @param {Timeline} timeline */
function drawStepper(bar, timeline) {
  const { step, last, event, steps, program } = timeline;
  Object.assign(part(bar, "input"), { max: last, value: step });
  const since = steps.ends[step - 1] ?? -1;
  const inside = steps.events.filter(({ time }) => time > since && time <= steps.ends[step]);
  const share = inside.length > 1 ? `, part ${inside.indexOf(event) + 1} of ${inside.length}` : "";
  part(bar, ".position").textContent = `Step ${step} of ${last}${share}.`;
  const took = event.nanoseconds ? ` It took ${short(event.nanoseconds / 1000, 3)} µs.` : "";
  part(bar, ".sentence").textContent = event.text + took;
  const names = event.queue.map((op) => program.label(op));
  if (event.queued > names.length) names.push(`and ${event.queued - names.length} more`);
  const word = steps.kind === "run" ? "ready" : "queue";
  part(bar, ".queue").hidden = steps.kind === "pictures";
  part(bar, ".queue").textContent = `${word}: ${names.join(", ") || "none"}`;
}

/**
 * Wire the bar up, and return the actions of its buttons.
 * @param {HTMLElement} bar @param {Timeline} timeline @param {boolean} ownsAddress
 * @param {{follow(): void, isInSight(op: number): boolean}} view
 */
export function stepperActions(bar, timeline, ownsAddress, view) {
  /** @param {() => void} move */
  const step = (move) => {
    move();
    if (ownsAddress) location.replace(`#step=${timeline.step}`);
    drawStepper(bar, timeline);
    view.follow();
  };
  /** @param {number} number */
  const goTo = (number) => step(() => timeline.goTo(number));
  /** @param {1 | -1} direction */
  const move = (direction) => step(() => timeline.move(direction, (op) => view.isInSight(op)));
  const slider = part(bar, "input");
  slider.addEventListener("input", () => goTo(Number(slider.value)));
  if (ownsAddress) {
    timeline.goTo(linkedStep() ?? timeline.step);
    window.addEventListener("hashchange", () => {
      const linked = linkedStep();
      if (linked !== null && linked !== timeline.step) goTo(linked);
    });
  }
  drawStepper(bar, timeline);
  return {
    first: () => goTo(0),
    back: () => move(-1),
    next: () => move(1),
    last: () => goTo(timeline.last),
  };
}
