// A picture that Graphviz has drawn, such as a plan: it pans, zooms, and its boxes answer a click.

/** @import { Camera } from "./camera.js" */
/** @import { Timeline } from "./timeline.js" */
import { html, part, refill } from "./dom.js";

const LEAST_TEXT = 14;

export class Figure {
  /** @param {HTMLElement} root @param {NonNullable<Content["picture"]>} picture @param {Timeline | null} timeline @param {Camera} camera */
  constructor(root, picture, timeline, camera) {
    this.pane = part(root, ".details");
    this.picture = picture;
    this.timeline = timeline;
    this.camera = camera;
    root.classList.add("figure");
  }

  start() {
    const { camera } = this;
    this.follow();
    const texts = [...camera.world.querySelectorAll("text")];
    camera.fit();
    const sizes = texts.map(
      (text) => Number.parseFloat(getComputedStyle(text).fontSize) * (text.getScreenCTM()?.a ?? 1),
    );
    camera.zoom(Math.max(1, LEAST_TEXT / Math.min(...sizes)));
    camera.centre(camera.world);
    refill(this.pane, ["Click a box for its details. Drag to pan; + and − zoom, and 0 fits."]);
  }

  /** Show the present step. */
  follow() {
    const source = this.picture.svgs[this.timeline?.step ?? 0];
    const drawn = new DOMParser().parseFromString(source, "text/html").querySelector("svg");
    if (!drawn) return;
    drawn.setAttribute("width", `${drawn.viewBox.baseVal.width}`);
    drawn.setAttribute("height", `${drawn.viewBox.baseVal.height}`);
    drawn.setAttribute("role", "group");
    drawn.setAttribute("style", "white-space:pre");
    for (const box of drawn.querySelectorAll("[data-box]")) box.setAttribute("tabindex", "0");
    refill(this.camera.world, [drawn]);
  }

  isInSight() {
    return false; // Its steps have no parts.
  }

  /** @param {string} key */
  activate(key) {
    refill(this.pane, [html("div", { class: "code" }, this.picture.details[key])]);
  }
}
