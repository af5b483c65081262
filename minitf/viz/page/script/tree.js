// The tree of scopes, with a bar for the size of the gradient that enters each.

/** @import { Program } from "./program.js" */
import { button, html, refill } from "./dom.js";
import { short } from "./values.js";

const [SHORTEST_BAR, LONGEST_BAR] = [6, 52];

/**
 * @param {HTMLElement} pane @param {Program} program @param {Set<number>} opened
 * @param {number | undefined} chosen @param {(node: number) => void} choose
 */
export function drawTree(pane, program, opened, chosen, choose) {
  /** @param {number} scope @param {number} depth @returns {{id: number, depth: number, size: number | null}[]} */
  const inside = (scope, depth) =>
    (program.nodes[scope].children ?? []).flatMap((id) => [
      { id, depth, size: program.gradientSize(id) },
      ...(opened.has(id) ? inside(id, depth + 1) : []),
    ]);
  const items = inside(program.content.root, 0);
  const logs = items.flatMap(({ size }) => (size ? [Math.log10(size)] : []));
  const most = Math.max(...logs);
  const span = Math.max(2, most - Math.min(...logs)); // Gradients that are alike look alike.
  const rows = items.map(({ id, depth, size }) => {
    const isScope = Boolean(program.nodes[id].children);
    const mark = isScope ? (opened.has(id) ? "▾" : "▸") : "•";
    const label = program.label(id);
    const name = button(`${mark} ${label}`, () => choose(id), { "data-key": id, title: label });
    if (isScope) name.setAttribute("aria-expanded", `${opened.has(id)}`);
    name.style.paddingLeft = `${8 + 12 * depth}px`;
    const row = html("div", id === chosen ? { class: "chosen" } : {}, name);
    if (size) {
      const width = LONGEST_BAR - ((LONGEST_BAR - SHORTEST_BAR) * (most - Math.log10(size))) / span;
      row.append(
        html("span", { class: "size", title: `rms ${short(size)}`, style: `width:${width}px` }),
      );
    } else if (size !== null) row.append(size === 0 ? "0" : "✗");
    return row;
  });
  const legend = program.hasGradients && html("span", {}, "gradient, log");
  refill(pane, [html("div", { class: "quiet" }, html("span", {}, "scope"), legend), ...rows]);
  const row = pane.querySelector(".chosen")?.getBoundingClientRect();
  const room = pane.getBoundingClientRect();
  if (row && (row.top < room.top || row.bottom > room.bottom)) {
    pane.scrollTop += row.top - room.top - room.height / 2;
  }
}
