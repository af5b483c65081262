// Lay the open scopes out as one column, in the order that their ops ran. Values go down it, and
// gradients come up a second column beside it. The work grows with what is open and no faster.

/** @import { Program } from "./program.js" */

export const ROW_HEIGHT = 60;
export const HEADER_HEIGHT = 26;
const ROW_GAP = 16;
const FRAME_GAP = 8;

/** @typedef {{node: number, y: number, place: number, tensor?: number}} Row */
/** @typedef {{node: number, top: number, bottom: number, depth: number}} Frame */
/** @typedef {{from: Row, to: Row, uses: {tensor: number, op: number | null}[]}} Link */

/** The rows, a frame around each open scope, and the links between rows. */
export class Layout {
  /** @param {Program} program @param {Set<number>} opened */
  constructor(program, opened) {
    this.program = program;
    /** @type {Row[]} */
    this.rows = [];
    /** @type {Frame[]} */
    this.frames = [];
    /** @type {Map<number, Row>} */
    this.rowOf = new Map(); // By op.
    /** @type {Map<string, Link>} */
    this.links = new Map();
    this.height = 0;
    for (const child of program.nodes[program.content.root].children ?? []) {
      this.place(child, opened, 0);
    }
    for (const [op, row] of this.rowOf) {
      for (const tensor of program.nodes[op].inputs ?? []) this.use(tensor, row, op);
      for (const other of program.nodes[op].after ?? []) this.link(other, row);
    }
    for (const tensor of program.content.targets) {
      const maker = program.tensors[tensor].maker;
      if (maker !== null) this.use(tensor, this.addRow(maker, tensor), null);
    }
  }

  /** @param {number} node @param {Set<number>} opened @param {number} depth */
  place(node, opened, depth) {
    if (!opened.has(node)) {
      const row = this.addRow(node);
      for (const op of this.program.ops(node)) this.rowOf.set(op, row);
      return;
    }
    const frame = { node, top: this.height, bottom: 0, depth };
    this.frames.push(frame);
    this.height += HEADER_HEIGHT + FRAME_GAP;
    for (const child of this.program.nodes[node].children ?? []) {
      this.place(child, opened, depth + 1);
    }
    this.height += FRAME_GAP;
    frame.bottom = this.height - ROW_GAP;
  }

  /** @param {number} node @param {number} [tensor] */
  addRow(node, tensor) {
    const row = { node, tensor, y: this.height, place: this.rows.length };
    this.rows.push(row);
    this.height += ROW_HEIGHT + ROW_GAP;
    return row;
  }

  /** @param {number} tensor @param {Row} to @param {number | null} op */
  use(tensor, to, op) {
    const maker = this.program.tensors[tensor].maker;
    if (maker !== null) this.link(maker, to)?.uses.push({ tensor, op });
  }

  /** The one link from an op's row to another row. One with no uses is only an order. @param {number} op @param {Row} to */
  link(op, to) {
    const from = this.rowOf.get(op);
    if (!from || from === to) return null;
    const key = `${from.place} ${to.place}`;
    if (!this.links.has(key)) this.links.set(key, { from, to, uses: [] });
    return this.links.get(key);
  }
}
