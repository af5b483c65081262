// All that there is to say about the box that was chosen.

/** @import { Child } from "./dom.js" */
/** @import { Program } from "./program.js" */
/** @import { Timeline } from "./timeline.js" */
import { ruleText } from "./captions.js";
import { button, html, refill } from "./dom.js";
import { PairView } from "./pair.js";
import { counted, inBytes } from "./values.js";

const MOST_LISTED = 300;
const MOST_PAIRS = 12;
const HELP = [
  "Click a box for its numbers. One with ⊞ opens, and Escape goes back.",
  "Drag to pan, or use Shift and the arrow keys. + and − zoom, and 0 fits.",
  "↑ ↓ and Tab go from box to box, and Enter chooses. ← → step. / finds. G, T and I go to the graph, the tree and this pane.",
];

export class Inspector {
  /** @param {HTMLElement} pane @param {Program} program @param {Timeline | null} timeline @param {(box: Box) => void} go */
  constructor(pane, program, timeline, go) {
    this.pane = pane;
    this.program = program;
    this.timeline = timeline;
    this.go = go;
  }

  /** @param {Box | null} box */
  show(box) {
    const { title, notes } = this.program.content;
    const welcome = () => [
      heading(title),
      ...[...notes, ...HELP].map((text) => html("p", {}, text)),
    ];
    refill(this.pane, box ? this.about(box) : welcome());
    this.pane.scrollTop = 0;
  }

  /** @param {Box} box @returns {Child[]} */
  about(box) {
    const { program } = this;
    const node = program.nodes[box.node];
    const results = box.tensor === undefined ? program.results(box.node) : [box.tensor];
    const y = program.tensors[results[0]];
    const label = program.label(box.node);
    const titles = {
      value: label,
      header: label,
      gradient: node.isInput ? `∂${y.name}` : `∂${node.children ? " " : ""}${label}`,
      saved: `Kept for ∂${label}`,
      result: `The result ${y?.name}`,
      seed: `The seed ∂${y?.name}`,
    };
    const top = [
      heading(titles[box.side], y && box.side !== "saved" ? `${y.dtype} ${y.shape}` : ""),
      node.line && html("div", { class: "code" }, node.line),
    ];
    if (box.side === "saved") {
      const kept = this.kept(box.node).map(({ tensor }) => this.whole(tensor));
      return [...top, this.keeps(box.node), ...this.pairs(kept, node)];
    }
    const pairs = results.map((tensor) => this.whole(tensor));
    if (box.side === "seed") {
      const gradient = y.parts.find((sent) => sent.from === null)?.gradient ?? null;
      const text = html("p", {}, "The backward pass starts here.");
      return [...top, text, ...this.pairs([{ ...pairs[0], gradient }], node)];
    }
    if (node.children) return [...top, ...this.pairs(pairs, node), ...this.contents(box.node)];
    const numbers = this.pairs([...pairs, ...this.operands(node)], node);
    const backward = [...this.rules(node), ...(y ? this.sum(y) : [])];
    return [
      ...top,
      node.equation && box.side !== "gradient" && html("p", {}, node.equation),
      y?.isWanted && !y.hasGradient && html("p", {}, `∂${y.name} is None. viz.why says why.`),
      ...(box.side === "gradient" ? [...backward, ...numbers] : [...numbers, ...backward]),
      this.keeps(box.node),
      ...this.neighbours(node),
      html("p", { class: "quiet" }, [node.name, node.device].filter(Boolean).join(", on ")),
    ];
  }

  /** A tensor with its whole gradient. @param {number} id @returns {Pair} */
  whole(id) {
    const tensor = this.program.tensors[id];
    return { tensor, gradient: tensor.gradient, gradientName: `∂${tensor.name}` };
  }

  /** Each input, with the gradient that this op sent to it. @param {TreeNode} node @returns {Pair[]} */
  operands({ inputs = [], rules = [] }) {
    const sent = rules.map(({ to, gradient }) => {
      const { tensor, gradientName } = this.whole(to);
      return {
        tensor,
        gradient,
        gradientName: `${tensor.parts.length > 1 ? "part of " : ""}${gradientName}`,
      };
    });
    const others = inputs.filter((x) => !rules.some((rule) => rule.to === x));
    return [...sent, ...others.map((x) => ({ ...this.whole(x), gradient: null }))];
  }

  /** A button for each pair, and the numbers of the one that is pressed. @param {Pair[]} all @param {TreeNode} node */
  pairs(all, node) {
    const [pairs, holder] = [all.slice(0, MOST_PAIRS), html("div")];
    const buttons = pairs.map((pair, i) => button(pair.tensor.name, () => choose(i)));
    /** @param {number} chosen */
    const choose = (chosen) => {
      for (const [i, one] of buttons.entries()) one.setAttribute("aria-pressed", `${i === chosen}`);
      const trip = this.timeline?.trip(pairs[chosen].tensor) ?? 0;
      const word = node.inBranch ? "time taken" : "trip";
      holder.replaceChildren(new PairView(this.program, pairs[chosen], trip, word).element);
    };
    if (pairs.length) choose(0);
    return [pairs.length > 1 && html("div", { class: "choice tensors" }, ...buttons), holder];
  }

  /** @param {TreeNode} node */
  rules({ rules = [] }) {
    const lines = rules.slice(0, MOST_LISTED).map((rule) => {
      const { shape } = this.program.tensors[rule.to];
      const brief = this.program.brief(rule.gradient);
      const numbers = rule.numbers && rule.numbers !== brief ? ` = ${rule.numbers}` : "";
      const result = shape === "[ ]" ? brief && ` = ${brief}` : `\n  ${shape}  ${brief}`;
      return html("div", { class: "code" }, ruleText(this.program, rule) + numbers + result);
    });
    return lines.length ? [heading("Its rule"), ...lines] : [];
  }

  /** @param {Tensor} y */
  sum(y) {
    const parts = y.parts.slice(0, MOST_LISTED).map(({ from, gradient }) => {
      const sender = from === null ? "the seed" : this.link(from, "gradient");
      return html("div", {}, `${this.program.brief(gradient)} from `, sender);
    });
    return parts.length > 1 ? [heading(`∂${y.name} is a sum of ${y.parts.length}`), ...parts] : [];
  }

  /** @param {number} id */
  kept(id) {
    const all = this.program.ops(id).flatMap((op) => this.program.nodes[op].keeps ?? []);
    return [...new Map(all.map((kept) => [kept.tensor, kept])).values()];
  }

  /** @param {number} id */
  keeps(id) {
    const kept = this.kept(id);
    const names = kept.map(
      ({ tensor, isStacked }) =>
        `${isStacked ? "a stack of " : ""}${this.program.tensors[tensor].name}`,
    );
    const bytes = kept.reduce((sum, one) => sum + one.bytes, 0);
    const what = names.length > MOST_PAIRS ? counted(names.length, "tensor") : names.join(", ");
    const size = bytes ? `: ${inBytes(bytes)}` : "";
    return kept.length > 0 && html("p", {}, `Keeps ${what} for the backward pass${size}.`);
  }

  /** @param {TreeNode} node */
  neighbours({ inputs = [], outputs = [], after = [] }) {
    const groups = {
      From: inputs.flatMap((x) => this.program.tensors[x].maker ?? []),
      To: outputs.flatMap((y) => this.program.readers[y]),
      After: after,
    };
    return Object.entries(groups).map(([word, ops]) => {
      const links = [...new Set(ops)].slice(0, MOST_LISTED).flatMap((op) => [", ", this.link(op)]);
      return ops.length > 0 && html("p", {}, `${word} `, ...links.slice(1), ".");
    });
  }

  /** Every op of a scope, or of a large one, what it holds directly. @param {number} id */
  contents(id) {
    const { nodes } = this.program;
    const ops = this.program.ops(id);
    const listed = ops.length > MOST_LISTED ? (nodes[id].children ?? []) : ops;
    const lines = listed.map((op) =>
      html("div", {}, this.link(op), ` ${nodes[op].equation ?? ""}`),
    );
    const count = counted(ops.filter((op) => !nodes[op].isInput).length, "op");
    return [this.keeps(id), heading(count), html("div", { class: "contents" }, ...lines)];
  }

  /** @param {number} node @param {Box["side"]} side */
  link(node, side = "value") {
    const label = (side === "gradient" ? "∂" : "") + this.program.label(node);
    return button(label, () => this.go({ node, side }), { class: "link" });
  }
}

/** @param {string} text */
function heading(text, aside = "") {
  return html("div", { class: "heading" }, `${text} `, html("span", { class: "quiet" }, aside));
}
