// What the boxes say, at the present step.

/** @import { Program } from "./program.js" */
/** @import { Timeline } from "./timeline.js" */
/** @import { Values } from "./values.js" */
import { counted } from "./values.js";

/** @typedef {{lines: string[], state: string, values?: Values | null, isSum?: boolean}} Caption */

/** @param {Program} program @param {Timeline | null} timeline @param {number} id @returns {Caption} */
export function valueCaption(program, timeline, id) {
  const node = program.nodes[id];
  const y = program.tensors[program.results(id)[0]];
  const isRun = timeline?.steps.kind === "run";
  const [state, words] = isRun && !node.isInput ? timeline.state(id) : ["", ""];
  const trip = isRun && y && !node.isInput ? timeline.trip(y) : null;
  const values = y ? program.values(y.value, trip ?? 0) : null;
  const brief = trip === null ? program.brief(y?.value ?? null) : values?.brief();
  const isSmall = values && values.size <= 3;
  const value = isSmall || brief === "dead" ? brief : y?.shape.replace("[ ]", "");
  const ops = program.ops(id).filter((op) => !program.nodes[op].isInput);
  // A scope may have several results, and its equation must be of the one that is shown.
  const equation = node.gives === program.results(id)[0] ? node.equation : undefined;
  const lines = node.children
    ? [`⊞ ${node.title}`, equation ?? `${counted(ops.length, "op")}${y ? ` → ${y.name}` : ""}`]
    : [node.title, node.equation ?? y.name];
  if (trip === -1) return { lines: [...lines, words], state };
  lines.push([isSmall ? `= ${value}` : value, words].filter(Boolean).join("   "));
  const isDead = program.ops(id).every((op) => program.nodes[op].isDead);
  return { lines, values, state: isDead && state !== "now" ? "dead" : state };
}

/** Null if no gradient comes this way. @param {Program} program @param {Timeline} timeline @param {number} id @returns {Caption | null} */
export function gradientCaption(program, timeline, id) {
  const node = program.nodes[id];
  const y = program.tensors[program.results(id)[0]];
  if (!y) return null;
  const heading = node.children ? `⊞ ∂ ${node.title}` : `∂${node.isInput ? y.name : node.title}`;
  const [state, words] = timeline.state(id);
  if (!y.hasGradient) {
    if (y.isWanted)
      return { lines: [heading, `∂${y.name} = None`, "viz.why says why"], state: "dead" };
    return state ? { lines: [heading, "no gradient came", words], state } : null;
  }
  const name = node.isInput ? "" : `∂${y.name}`; // An input's heading says it.
  const isSum = !node.children && y.parts.length > 1;
  const time = timeline.event.time;
  const isWaiting = state === "waiting" || state === "queued";
  if (y.parts.some((sent) => sent.time > time) || (isWaiting && isSum)) {
    const terms = y.parts.slice(0, 6).map((sent) => {
      const isNumber = program.values(sent.gradient)?.size === 1;
      return sent.time > time ? "?" : isNumber ? program.brief(sent.gradient) : y.shape;
    });
    const sum = terms.join(" + ") + (y.parts.length > terms.length ? " + …" : "");
    return { lines: [heading, `${name} = ${sum}`.trim(), words], state, isSum };
  }
  const rules = (node.rules ?? []).map((rule) => ruleText(program, rule)).join(";  ");
  const last = state === "done" ? rules || (isSum ? `a sum of ${y.parts.length}` : y.shape) : words;
  return {
    lines: [heading, program.stated(name, y.gradient).trim(), last.replace(/^\[ \]$/, "")],
    state: program.brief(y.gradient) === "dead" && state === "done" ? "dead" : state,
    values: program.values(y.gradient),
    isSum,
  };
}

/** With "+=" if it is one part of a sum. @param {Program} program @param {{to: number, formula: string}} rule */
export function ruleText(program, rule) {
  const x = program.tensors[rule.to];
  return `∂${x.name} ${x.parts.length > 1 ? "+=" : "="} ${rule.formula}`;
}

/** A target and its seed. @param {Program} program @param {Tensor} y @param {boolean} isKnown @returns {Caption[]} */
export function endCaptions(program, y, isKnown) {
  const seed = y.parts.find((sent) => sent.from === null);
  const result = isKnown && y.value !== null ? program.stated(y.name, y.value) : y.name;
  const captions = [{ lines: ["Result", result], state: "" }];
  const ones = `∂${y.name}${y.shape === "[ ]" ? " = 1" : ": all ones"}`;
  const [least = 1, most = 1] = program.values(seed?.gradient ?? null)?.stored.statistics ?? [];
  const given =
    least === 1 && most === 1 ? ones : program.stated(`∂${y.name}`, seed?.gradient ?? null);
  return seed ? [...captions, { lines: ["Seed", given], state: "" }] : captions;
}
