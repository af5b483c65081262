// A value beside its gradient: any trip, any slice, the exact number at the cursor, statistics.

/** @import { Program } from "./program.js" */
/** @import { Values } from "./values.js" */
import { button, clamp, html, refill } from "./dom.js";
import { Slice } from "./heatmap.js";
import { counted, short } from "./values.js";

const LETTERS_IN_A_ROW = 16; // Of the narrowest heatmap.
/** @type {Record<string, number[]>} */
const CURSOR_KEYS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/** @typedef {{name: string, kind: string, values: Values}} Side */

export class PairView {
  /** @param {Program} program @param {Pair} pair @param {number} trip @param {string} tripWord */
  constructor(program, pair, trip, tripWord) {
    this.program = program;
    this.pair = pair;
    this.tripWord = tripWord;
    const lists = [program.trips(pair.tensor.value), program.trips(pair.gradient)];
    this.trips = lists[0].length >= lists[1].length ? lists[0] : lists[1];
    this.trip = Math.max(0, this.trips.indexOf(trip)); // Among those that were kept.
    /** @type {number[]} */
    this.index = [];
    /** @type {number[] | null} */
    this.plane = null;
    /** @type {(() => void)[]} */
    this.cursors = [];
    this.element = html("div");
    this.draw();
  }

  /** @returns {Side[]} */
  sides(trip = this.trips[this.trip]) {
    const { tensor, gradient, gradientName } = this.pair;
    return [
      { name: tensor.name, kind: "value", values: this.program.values(tensor.value, trip) },
      { name: gradientName, kind: "gradient", values: this.program.values(gradient, trip) },
    ].flatMap(({ values, ...side }) => (values?.size ? [{ ...side, values }] : []));
  }

  draw() {
    const sides = this.sides();
    const trip = this.trips.length > 1 && this.tripChoice();
    if (!sides.length) {
      const isDead = this.pair.tensor.value !== null && !this.trips.length;
      const reason = isDead ? "It is dead: its branch was not taken." : "It has no values to show.";
      return refill(this.element, [trip, html("p", { class: "quiet" }, reason)]);
    }
    const { kept, stored, size } = sides[0].values;
    const alike = sides.filter(({ values }) => `${values.kept}` === `${kept}`);
    this.index = kept.map((count, axis) => Math.min(this.index[axis] ?? 0, count - 1));
    const plane = this.plane ?? stored.plane;
    const readout = html("p", { class: "readout" });
    this.cursors = [() => readout.replaceChildren(...this.readout(alike))];
    refill(this.element, [
      trip,
      ...kept.map((_, axis) => !plane.includes(axis) && this.axisChoice(stored, kept, axis)),
      this.planeChoice(stored.shape, plane),
      size > 1 && html("div", { class: "pair" }, ...alike.map((side) => this.map(side, plane))),
      readout,
      samplingNote(sides[0].values),
      size > 1 ? statisticsTable(sides) : this.trips.length > 1 && this.tripTable(),
    ]);
    for (const move of this.cursors) move();
  }

  /** @param {Side[]} sides */
  readout(sides) {
    const place = this.index.map((at, axis) => at * sides[0].values.stored.steps[axis]);
    const numbers = sides.map(({ name, values }) =>
      html("div", {}, `${name} = ${values.exact(values.offset(this.index))}`),
    );
    return place.length ? [html("b", {}, `[${place}]`), ...numbers] : numbers;
  }

  tripChoice() {
    return this.choice(
      this.tripWord,
      this.trips,
      this.trips[this.trips.length - 1] + 1,
      this.trip,
      (at) => {
        this.trip = at;
      },
    );
  }

  /** @param {StoredArray} stored @param {number[]} kept @param {number} axis */
  axisChoice({ shape, steps }, kept, axis) {
    if (shape[axis] === 1) return null;
    const places = Array.from({ length: kept[axis] }, (_, i) => i * steps[axis]);
    return this.choice(`axis ${axis}`, places, shape[axis], this.index[axis], (at) => {
      this.index[axis] = at;
    });
  }

  /**
   * A number between two buttons. `places` are those of the `count` that can be chosen.
   * @param {string} name @param {number[]} places @param {number} count @param {number} at @param {(at: number) => void} set
   */
  choice(name, places, count, at, set) {
    /** @param {number} to */
    const go = (to) => {
      set(clamp(to, 0, places.length - 1));
      this.draw();
    };
    /** @param {string} label */
    const named = (label) => ({ "aria-label": label, "data-key": label });
    const field = html("input", { type: "number", value: places[at], ...named(name) });
    field.addEventListener("change", () => {
      const wanted = Number(field.value);
      const below = places.findLastIndex((place) => place <= wanted);
      queueMicrotask(() => go(wanted > places[at] && below === at ? at + 1 : below));
    });
    const before = button("‹", () => go(at - 1), named(`${name}, previous`));
    const after = button("›", () => go(at + 1), named(`${name}, next`));
    const kept = places.length < count ? `, ${places.length} kept` : "";
    return html("div", { class: "choice" }, `${name}:`, before, field, after, `of ${count}${kept}`);
  }

  /** Which two axes are shown. @param {number[]} shape @param {number[]} plane */
  planeChoice(shape, plane) {
    const axes = [...shape.keys()].filter((axis) => shape[axis] > 1);
    if (axes.length < 3) return null;
    const planes = axes.flatMap((a) => axes.filter((b) => b > a).map((b) => [a, b]));
    const options = planes.map(([a, b]) => html("option", {}, `axes ${a} and ${b}`));
    const select = html("select", { "aria-label": "Axes shown", "data-key": "plane" }, ...options);
    select.selectedIndex = planes.findIndex((other) => `${other}` === `${plane}`);
    select.addEventListener("change", () => {
      this.plane = planes[select.selectedIndex];
      this.draw();
    });
    return html("div", { class: "choice" }, "showing", select);
  }

  /** A heatmap. The pointer and the arrow keys move its cursor. @param {Side} side @param {number[]} plane */
  map({ name, kind, values }, plane) {
    const slice = new Slice(values, plane, this.index);
    const { rows, columns } = slice;
    const isSmall = columns <= 3 && rows <= 6 && !values.stored.words;
    const numbers = isSmall && cellNumbers(slice);
    const cursor = html("div", { class: "cursor" });
    const attributes = { class: "map", tabindex: 0, "data-key": kind, "aria-label": name };
    const map = html("div", attributes, slice.painted(isSmall ? 0.5 : 1), numbers, cursor);
    map.style.aspectRatio = `${isSmall ? 5 / rows : clamp(columns / rows, 0.75, 6)}`;
    this.cursors.push(() => {
      const [row, column] = slice.cell();
      const shares = [row / rows, column / columns, 1 / rows, 1 / columns];
      const [top, left, height, width] = shares.map((share) => `${100 * share}%`);
      Object.assign(cursor.style, { top, left, height, width });
    });
    /** @param {number} row @param {number} column */
    const point = (row, column) => {
      const index = slice.indexAt(clamp(row, 0, rows - 1), clamp(column, 0, columns - 1));
      Object.assign(this.index, index);
      for (const move of this.cursors) move();
    };
    for (const type of /** @type {const} */ (["pointermove", "pointerdown"])) {
      map.addEventListener(type, ({ offsetX, offsetY }) => {
        const [down, along] = [offsetY / map.clientHeight, offsetX / map.clientWidth];
        point(Math.floor(down * rows), Math.floor(along * columns));
      });
    }
    map.addEventListener("keydown", (event) => {
      const [move, [row, column]] = [CURSOR_KEYS[event.key], slice.cell()];
      if (!move) return;
      point(row + move[0], column + move[1]);
      event.preventDefault();
      event.stopPropagation();
    });
    return html("div", { class: kind }, name, map);
  }

  /** A single number, on every trip. */
  tripTable() {
    const rows = this.trips.map((trip) => [
      `${trip}`,
      ...this.sides(trip).map(({ values }) => values.exact(0)),
    ]);
    return table([this.tripWord, ...this.sides(0).map(({ name }) => name)], rows, "trips");
  }
}

/** The numbers for the cells, with as many digits as fit; false if none do. @param {Slice} slice */
function cellNumbers(slice) {
  const values = Array.from({ length: slice.rows * slice.columns }, (_, cell) => {
    const index = slice.indexAt(Math.floor(cell / slice.columns), cell % slice.columns);
    return index ? slice.values.at(index) : 0;
  });
  const texts = [2, 1]
    .map((digits) => values.map((value) => (Number.isFinite(value) ? short(value, digits) : "✗")))
    .find((tried) => tried.every((text) => text.length * slice.columns <= LETTERS_IN_A_ROW));
  if (!texts) return false;
  const cells = texts.map((text) =>
    html("span", { style: `color: ${text === "✗" ? "white" : "black"}` }, text),
  );
  const grid = html("div", { class: "cells" }, ...cells);
  grid.style.gridTemplateColumns = `repeat(${slice.columns}, minmax(0, 1fr))`;
  grid.style.pointerEvents = "none";
  return grid;
}

/** @param {Values} values */
function samplingNote({ stored, kept, size }) {
  const axes = stored.steps.flatMap((step, axis) =>
    step > 1 ? [`1 in ${step} along axis ${axis}`] : [],
  );
  const count = kept.reduce((a, b) => a * b, 1).toLocaleString("en");
  const text = `Sampled: ${count} of ${counted(size, "element")}, ${axes.join(", ")}. The statistics are of all.`;
  return axes.length > 0 && html("p", { class: "quiet" }, text);
}

/** @param {Side[]} sides */
function statisticsTable(sides) {
  const columns = sides.flatMap(({ name, values }) => {
    if (!values.stored.statistics) return [];
    const [least, most, rms, zeros, nans, infs] = values.stored.statistics;
    const sizes = [least, most, rms].map((size) => short(size));
    return [[name, ...sizes, `${short((100 * zeros) / values.size, 3)}%`, `${nans}, ${infs}`]];
  });
  const names = ["", "least", "most", "rms", "zeros", "NaN, Inf"];
  const [heading, ...rows] = names.map((name, i) => [name, ...columns.map((column) => column[i])]);
  return columns.length > 0 && table(heading, rows, "statistics");
}

/** @param {string[]} heading @param {string[][]} rows @param {string} kind */
function table(heading, rows, kind) {
  const lines = [heading, ...rows].map((cells, i) =>
    html("tr", {}, ...cells.map((cell, j) => html("td", i && j ? {} : { class: "quiet" }, cell))),
  );
  return html("table", { class: kind }, ...lines);
}
