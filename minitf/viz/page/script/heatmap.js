// Paint one slice of an array: purple is negative, white zero, gold positive, black not finite.

/** @import { Values } from "./values.js" */
import { html } from "./dom.js";

const NEGATIVE = [84, 39, 143];
const POSITIVE = [204, 153, 0];
const LONGEST_ROW = 12;

/** Two axes of an array, at `index` along the others. One axis alone is wrapped into rows. */
export class Slice {
  /** @param {Values} values @param {number[]} plane @param {number[]} index */
  constructor(values, plane = values.stored.plane, index = values.kept.map(() => 0)) {
    this.values = values;
    this.plane = plane;
    this.index = index;
    const [first = 1, second] = plane.map((axis) => values.kept[axis]);
    this.columns = second ?? (first > LONGEST_ROW ? Math.ceil(Math.sqrt(first)) : first);
    this.rows = second ? first : Math.ceil(first / this.columns);
  }

  /** The index of a cell, or null past the end of a wrapped row. @param {number} row @param {number} column */
  indexAt(row, column) {
    const index = [...this.index];
    const place = this.plane.length === 2 ? [row, column] : [row * this.columns + column];
    for (const [i, axis] of this.plane.entries()) index[axis] = place[i];
    return index.every((at, axis) => at < this.values.kept[axis]) ? index : null;
  }

  /** The row and column of `index`. */
  cell() {
    const [first = 0, second] = this.plane.map((axis) => this.index[axis]);
    if (second !== undefined) return [first, second];
    return [Math.floor(first / this.columns), first % this.columns];
  }

  /** A canvas with a pixel for each cell. A `strength` under 1 leaves it pale enough for text. */
  painted(strength = 1) {
    const image = new ImageData(this.columns, this.rows);
    for (let cell = 0; cell < this.rows * this.columns; cell++) {
      const index = this.indexAt(Math.floor(cell / this.columns), cell % this.columns);
      if (!index) continue;
      const value = this.values.at(index);
      const depth = strength * Math.min(1, Math.abs(value) / this.values.scale);
      const colour = (value < 0 ? NEGATIVE : POSITIVE).map((full) => 255 + (full - 255) * depth);
      image.data.set([...(Number.isFinite(value) ? colour : [0, 0, 0]), 255], 4 * cell);
    }
    const canvas = html("canvas", { width: this.columns, height: this.rows });
    canvas.getContext("2d", { willReadFrequently: true })?.putImageData(image, 0, 0);
    return canvas;
  }
}
