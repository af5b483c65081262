// Make elements. Text only ever goes in as text, so a user's names cannot become markup.

/** @typedef {Record<string, string | number>} Attributes */
/** @typedef {Node | string | false | null | undefined} Child */

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Child[]} children */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {Child} label @param {() => void} act @param {Attributes} attributes */
export function button(label, act, attributes = {}) {
  const element = html("button", attributes, label);
  element.addEventListener("click", act);
  return element;
}

/** @param {Element} within @param {string} selector */
export function part(within, selector) {
  return /** @type {HTMLInputElement} */ (within.querySelector(selector));
}

/**
 * Replace what is in `parent`. If the focus was in there, it goes to the new element with the
 * same `data-key`, or else to the nearest thing around that can hold it.
 * @param {Element} parent @param {Child[]} children
 */
export function refill(parent, children) {
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  parent.replaceChildren();
  filled(parent, {}, children);
  if (!focused) return;
  const key = CSS.escape(focused.getAttribute("data-key") ?? "");
  const heir = parent.querySelector(`[data-key="${key}"]`) ?? parent.closest("[tabindex]");
  /** @type {HTMLElement | null} */ (heir)?.focus({ preventScroll: true });
}

/** @param {number} value @param {number} least @param {number} most */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}
