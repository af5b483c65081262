// Find an op, a tensor, a layer or a line of source.

/** @import { Program } from "./program.js" */
import { button, html, part } from "./dom.js";

const MOST_FOUND = 40;

/** The nodes that have every word of `query`; first those that it names. @param {Program} program @param {string} query */
function matches(program, query) {
  const whole = query.toLowerCase().replaceAll("∂", "").trim();
  const words = whole.split(/[\s/]+/).filter(Boolean);
  const found = program.nodes.flatMap((node, id) => {
    const tensors = (node.outputs ?? []).map((y) => program.tensors[y].name);
    const own = [node.title, ...node.title.split(" "), ...tensors];
    const names = own.map((name) => name.normalize("NFKC").toLowerCase());
    const scopes = program
      .path(id)
      .slice(1, -1)
      .map((scope) => program.nodes[scope].title);
    const text = [...own, ...names, ...scopes, node.name, node.line].join(" ").toLowerCase();
    if (id === program.content.root || !words.every((word) => text.includes(word))) return [];
    const last = words[words.length - 1];
    const isNamed = own.includes(query.trim()) ? 0 : names.includes(last) ? 1 : 3;
    return [
      { id, scopes, rank: Math.min(isNamed, names.some((name) => name.includes(last)) ? 2 : 3) },
    ];
  });
  return found.sort((a, b) => a.rank - b.rank);
}

/** @param {HTMLElement} box @param {Program} program @param {(box: Box) => void} go */
export function listenToSearch(box, program, go) {
  const [field, list] = [part(box, "input"), part(box, ".found")];
  const update = () => {
    list.hidden = !field.value.trim();
    const found = list.hidden ? [] : matches(program, field.value);
    const rows = found.slice(0, MOST_FOUND).map(({ id, scopes }) => {
      const row = button(`${program.label(id)}  ${program.nodes[id].equation ?? ""}`, () => {
        go({ node: id, side: field.value.includes("∂") ? "gradient" : "value" });
        list.hidden = true;
      });
      row.append(html("div", { class: "quiet" }, scopes.join(" › ") || program.nodes[id].line));
      return row;
    });
    const rest = found.length - rows.length;
    const note = found.length ? rest > 0 && `and ${rest} more` : "Nothing is called that.";
    list.replaceChildren(...rows, html("div", { class: "quiet" }, note));
  };
  field.addEventListener("input", update);
  field.addEventListener("focus", update);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // The field keeps the focus.
  box.addEventListener("focusout", ({ relatedTarget }) => {
    if (!box.contains(/** @type {Node | null} */ (relatedTarget))) list.hidden = true;
  });
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.target !== field) return;
    event.preventDefault();
    list.querySelector("button")?.click();
  });
}
