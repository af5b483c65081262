// Save the graph as it stands, as an SVG file that needs no style sheet.

import { html, svg } from "./dom.js";

const PAINT = ["fill", "stroke", "stroke-width", "stroke-dasharray", "image-rendering"];
const TYPE = ["font-family", "font-size", "font-weight", "white-space"];

/** @param {SVGGraphicsElement} world @param {string} background @param {string} title */
export function saveSvg(world, background, title) {
  const copy = /** @type {SVGGraphicsElement} */ (world.cloneNode(true));
  copy.removeAttribute("transform");
  const twins = copy.querySelectorAll("*");
  for (const [i, element] of world.querySelectorAll("*").entries()) {
    const style = getComputedStyle(element);
    const names = element.matches("text") ? [...PAINT, ...TYPE] : PAINT;
    twins[i].setAttribute(
      "style",
      names.map((name) => `${name}:${style.getPropertyValue(name)}`).join(";"),
    );
  }
  const box = world.getBBox();
  const [x, y, width, height] = [box.x - 10, box.y - 10, box.width + 20, box.height + 20];
  const paper = svg("rect", { x, y, width, height, fill: background });
  const whole = svg("svg", { viewBox: `${x} ${y} ${width} ${height}`, width, height }, paper, copy);
  const file = new Blob([new XMLSerializer().serializeToString(whole)], { type: "image/svg+xml" });
  const href = URL.createObjectURL(file);
  html("a", { href, download: `${title}.svg` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
