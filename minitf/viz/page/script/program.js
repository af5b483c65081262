// Questions about the recorded program: what is inside what, who reads whom, and with what values.

import { Values } from "./values.js";

const MOST_TRIPS_IN_A_BOX = 5;

export class Program {
  /** @param {Content} content */
  constructor(content) {
    this.content = content;
    this.nodes = content.nodes;
    this.tensors = content.tensors;
    this.hasGradients = content.steps?.kind === "backward";
    /** @type {Map<number, number>} */
    this.parents = new Map();
    /** @type {number[][]} */
    this.readers = this.tensors.map(() => []);
    /** @type {Map<number, Values>} */
    this.decoded = new Map();
    /** @type {Map<number, number[]>} */
    this.leaves = new Map();
    for (const [id, node] of this.nodes.entries()) {
      for (const child of node.children ?? []) this.parents.set(child, id);
      for (const tensor of new Set(node.inputs)) this.readers[tensor].push(id);
    }
  }

  /** The scopes around a node, outermost first, and then the node. @param {number} id @returns {number[]} */
  path(id) {
    const parent = this.parents.get(id);
    return parent === undefined ? [id] : [...this.path(parent), id];
  }

  /** All the ops in a scope; for an op, itself. @param {number} id @returns {number[]} */
  ops(id) {
    const children = this.nodes[id].children;
    if (!children) return [id];
    const ops = this.leaves.get(id) ?? children.flatMap((child) => this.ops(child));
    this.leaves.set(id, ops);
    return ops;
  }

  /** The tensors that a node hands on. The one that stands for it comes first. @param {number} id */
  results(id) {
    const ops = this.ops(id).toReversed();
    const inside = new Set(ops);
    const made = ops.flatMap((op) => this.nodes[op].outputs ?? []);
    const leaving = made.filter(
      (y) => this.content.targets.includes(y) || this.readers[y].some((op) => !inside.has(op)),
    );
    const results = this.nodes[id].children && leaving.length ? leaving : made;
    /** Of a loop's Switch, the side that goes round. @param {number} y */
    const loops = (y) => ops.length === 1 && this.trips(this.tensors[y].value).length > 1;
    /** @param {number} y */
    const rank = (y) => 4 * +!this.isDead(y) + 2 * +this.tensors[y].hasGradient + +loops(y);
    return results.toSorted((a, b) => rank(b) - rank(a));
  }

  /** @param {number} tensor */
  isDead(tensor) {
    const series = this.tensors[tensor].value;
    return series !== null && this.trips(series).length === 0;
  }

  /** A node's title; for an input, its name too. @param {number} id */
  label(id) {
    const { title, isInput, outputs } = this.nodes[id];
    return isInput && outputs ? `${title} ${this.tensors[outputs[0]].name}` : title;
  }

  /** The trips of which a series has the values. @param {number | null} series */
  trips(series) {
    return series === null ? [] : this.content.series[series].trips;
  }

  /** The values on one trip. What was computed once holds for all. @param {number | null} series */
  values(series, trip = 0) {
    if (series === null) return null;
    const { trips, arrays } = this.content.series[series];
    const array = arrays[trips.length === 1 ? 0 : trips.indexOf(trip)];
    if (array === undefined) return null;
    const values = this.decoded.get(array) ?? new Values(this.content.arrays[array]);
    this.decoded.set(array, values);
    return values;
  }

  /** A series in a few words; nothing if it is not known. @param {number | null} series */
  brief(series) {
    if (series === null) return "";
    const trips = this.trips(series);
    /** @param {number} trip */
    const word = (trip) => this.values(series, trip)?.brief();
    if (trips.length < 2) return word(0) ?? "dead";
    if (this.values(series)?.size !== 1) return `${word(0)} on trip 0`;
    if (trips.length <= MOST_TRIPS_IN_A_BOX) return trips.map(word).join(", ");
    return `${word(0)}, …, ${word(trips[trips.length - 1])}`;
  }

  /** As in "∂a = 5" or "∂h  rms 0.2". @param {string} name @param {number | null} series */
  stated(name, series) {
    const brief = this.brief(series);
    return /^(rms|✗|dead|text|$)/.test(brief) ? `${name}  ${brief}` : `${name} = ${brief}`;
  }

  /** The rms of the gradient that enters a node, on its largest trip. NaN if not finite. @param {number} id */
  gradientSize(id) {
    const series = this.tensors[this.results(id)[0]]?.gradient ?? null;
    const sizes = (series === null ? [] : this.content.series[series].arrays).map((array) => {
      const [, , rms, , nans, infs] = this.content.arrays[array].statistics ?? [];
      return nans || infs ? Number.NaN : (rms ?? 0);
    });
    return sizes.length ? Math.max(...sizes) : null;
  }
}
