// Draw a layout as SVG: a box for each side of each row, and the arrows between them.

/** @import { Caption } from "./captions.js" */
/** @import { Frame, Layout, Link, Row } from "./layout.js" */
/** @import { Program } from "./program.js" */
/** @import { Timeline } from "./timeline.js" */
import { endCaptions, gradientCaption, valueCaption } from "./captions.js";
import { clamp, html, svg } from "./dom.js";
import { Slice } from "./heatmap.js";
import { HEADER_HEIGHT, ROW_HEIGHT } from "./layout.js";

const MARGIN = 44; // Beside the columns, for the arrows that pass other boxes.
const GUTTER = 40; // Between them, for what is saved.
const THUMBNAIL = 46;
const ruler = html("canvas").getContext("2d");

/** @param {Box} box */
export function keyOf(box) {
  return `${box.side}-${box.tensor ?? box.node}`;
}

export class Drawing {
  /** @param {Program} program @param {Timeline | null} timeline @param {Layout} layout @param {number} room */
  constructor(program, timeline, layout, room) {
    this.program = program;
    this.timeline = timeline;
    this.layout = layout;
    const columns = program.hasGradients ? 2 : 1;
    this.boxWidth = clamp((room - 2 * MARGIN - GUTTER) / columns, 215, 380);
    this.width = columns * (this.boxWidth + GUTTER) - GUTTER;
    /** @type {Map<string, Box>} */
    this.boxes = new Map();
    this.arrows = svg("g");
    this.element = svg("g", { class: "graph" }, this.arrows);
    const parts = [
      ...layout.frames.map((frame) => ({ y: frame.top, draw: () => this.frame(frame) })),
      ...layout.rows.map((row) => ({ y: row.y, draw: () => this.row(row) })),
    ];
    for (const { draw } of parts.sort((a, b) => a.y - b.y)) draw(); // The order of the Tab key.
    for (const link of layout.links.values()) this.link(link);
  }

  /** @param {Frame} frame */
  frame({ node, top, bottom, depth }) {
    const reach = Math.max(3, 15 - 3 * depth);
    const [x, width] = [-reach, this.width + 2 * reach];
    const outline = {
      class: "outline",
      "data-frame": node,
      x,
      y: top,
      width,
      height: bottom - top,
    };
    this.arrows.before(svg("rect", outline));
    const title = `⊟ ${this.program.nodes[node].title}`;
    const shown = fitted(title, this.boxWidth - 40, true);
    const tab = 20 + (ruler?.measureText(shown).width ?? 0);
    this.add({ node, side: "header" }, x, top, "", title, [
      svg("rect", { class: "shape", width: tab, height: HEADER_HEIGHT }),
      svg("text", { class: "heading", x: 8, y: 18 }, shown),
    ]);
  }

  /** @param {Row} row */
  row({ node, y, tensor }) {
    const { program, timeline } = this;
    if (tensor !== undefined) {
      const target = program.tensors[tensor];
      const [result, seed] = endCaptions(program, target, timeline?.trip(target) !== -1);
      this.box({ node, tensor, side: "result" }, y, result);
      if (seed) this.box({ node, tensor, side: "seed" }, y, seed);
      return;
    }
    this.box({ node, side: "value" }, y, valueCaption(program, timeline, node));
    if (program.ops(node).some((op) => program.nodes[op].keeps)) {
      const d = "M0 5a12 5 0 0 0 24 0a12 5 0 0 0 -24 0v22a12 5 0 0 0 24 0v-22";
      const label = `Kept for the gradient of ${program.label(node)}`;
      const shape = svg("path", { class: "shape", d });
      this.add({ node, side: "saved" }, this.boxWidth + 8, y + 15, "", label, [shape]);
    }
    const caption = timeline && program.hasGradients && gradientCaption(program, timeline, node);
    if (caption) this.box({ node, side: "gradient" }, y, caption);
  }

  /** @param {Box} box @param {number} y @param {Caption} caption */
  box(box, y, { lines, state, values, isSum }) {
    const isBackward = box.side === "gradient" || box.side === "seed";
    const isEnd = box.tensor !== undefined || this.program.nodes[box.node].isInput;
    const [width, height, rx] = [this.boxWidth, ROW_HEIGHT, isEnd ? 26 : isBackward ? 10 : 0];
    const pad = isEnd ? 18 : 10;
    const hasMap = values && values.size > 3 && !values.stored.words;
    const room = width - 2 * pad - (hasMap ? THUMBNAIL + 2 : 0);
    const shown = lines.filter(Boolean);
    const texts = shown.map((line, i) => {
      const place = { x: pad, y: 44 - 9 * shown.length + 18 * i, class: i ? "" : "heading" };
      return svg("text", place, fitted(line, room, i === 0));
    });
    const inner = { x: 3, y: 3, width: width - 6, height: height - 6, rx: rx - 3 };
    const place = { x: width - pad - THUMBNAIL + 2, y: 7, width: THUMBNAIL, height: THUMBNAIL };
    const href = hasMap ? new Slice(values).painted().toDataURL() : "";
    const kind = `${state} ${isEnd ? "input" : ""} ${isBackward ? "gradient" : ""}`;
    this.add(box, isBackward ? width + GUTTER : 0, y, kind, shown.join("\n"), [
      svg("rect", { class: "shape", width, height, rx }),
      isSum && svg("rect", { class: "shape", ...inner }),
      ...texts,
      href && svg("image", { ...place, href, preserveAspectRatio: "none" }),
    ]);
  }

  /**
   * @param {Box} box @param {number} x @param {number} y @param {string} kind @param {string} label
   * @param {import("./dom.js").Child[]} children
   */
  add(box, x, y, kind, label, children) {
    const key = keyOf(box);
    this.boxes.set(key, box);
    const attributes = { "data-box": key, "data-key": key, tabindex: 0, role: "button" };
    const look = { class: `${box.side} ${kind}`, transform: `translate(${x} ${y})` };
    this.element.append(svg("g", { ...attributes, ...look }, svg("title", {}, label), ...children));
  }

  /** @param {Link} link */
  link({ from, to, uses }) {
    const isDead = uses.every((use) => this.program.isDead(use.tensor));
    this.arrow(from, to, false, uses.length ? (isDead ? "dead" : "") : "after");
    const sent = uses.flatMap(({ tensor, op }) =>
      this.program.tensors[tensor].parts.filter((sent) => sent.from === op),
    );
    const time = this.timeline?.event.time ?? 0;
    if (sent.length) this.arrow(to, from, true, sent[0].time <= time ? "gradient" : "unsent");
  }

  /** Straight to the next row, and else in an arc. @param {Row} from @param {Row} to @param {boolean} isBackward @param {string} kind */
  arrow(from, to, isBackward, kind) {
    const span = to.place - from.place;
    const out = isBackward ? 1 : -1;
    let d;
    if (span === -out) {
      const x = (isBackward ? this.width : 0) - (out * this.boxWidth) / (isBackward ? 2 : 1.25);
      const [start, end] = isBackward
        ? [from.y, to.y + ROW_HEIGHT + 2]
        : [from.y + ROW_HEIGHT, to.y];
      d = `M${x} ${start}V${end}m-4 ${8 * out}l4 ${-8 * out}l4 ${8 * out}`;
    } else {
      const x = isBackward ? this.width : 0;
      // The arcs of two interleaved branches are equally long, and must not share a lane.
      const aside = 8 * (Math.min(from.place, to.place) % 2);
      const lane =
        x + out * (aside + Math.min(MARGIN - 10, 12 + 5 * Math.log2(Math.abs(span) + 1)));
      const bend = 20 * Math.sign(span);
      const [start, end] = [from.y + ROW_HEIGHT / 2 + bend / 3, to.y + ROW_HEIGHT / 2 - bend / 3];
      d = `M${x} ${start}Q${lane} ${start} ${lane} ${start + bend}V${end - bend}`;
      d += `Q${lane} ${end} ${x} ${end}m${8 * out} -4l${-8 * out} 4l${8 * out} 4`;
    }
    const ends = [from, to].flatMap((row) => (row.tensor === undefined ? [row.node] : []));
    this.arrows.append(svg("path", { class: `arrow ${kind}`, d, "data-ends": ends.join(" ") }));
  }
}

/** `text`, cut to fit. @param {string} text @param {number} room @param {boolean} isBold */
function fitted(text, room, isBold) {
  if (!ruler) return text;
  ruler.font = `${isBold ? "bold " : ""}14px "DejaVu Sans", Verdana, sans-serif`;
  if (ruler.measureText(text).width <= room) return text;
  const letters = [...text].slice(0, 80);
  while (letters.length && ruler.measureText(`${letters.join("")}…`).width > room) letters.pop();
  return `${letters.join("")}…`;
}
