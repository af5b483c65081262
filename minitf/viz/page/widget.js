// Brings each picture on the page to life. Without this script, its last step stays on show.
(function () {
  "use strict";

  const KEYS = {
    ArrowLeft: "back", ArrowRight: "next", " ": "next", Home: "first", End: "last",
    Escape: "close", "+": "in", "=": "in", "-": "out", 0: "fit",
  };

  class Viewer {
    constructor(root) {
      this.find = (selector) => root.querySelector(selector);
      this.data = JSON.parse(this.find('script[type="application/json"]').textContent);
      this.stage = this.find(".stage");
      this.last = this.data.sentences.length - 1;
      this.step = 0;
      this.opened = [""]; // The scopes that were opened, innermost last.
      this.camera = { x: 0, y: 0, scale: 1 };
      // Only a picture that has the page to itself may take its keys and its address.
      this.alone = "minitfPage" in document.body.dataset && root === document.body.firstElementChild;

      // These two are hidden by style, since a notebook that is not trusted drops `hidden`.
      this.find(".bar").style.display = this.find(".details").style.display = "";
      this.find(".sentences").hidden = true;
      this.find(".stepper").hidden = this.last === 0;
      this.find("input").max = this.last;
      this.find("input").addEventListener("input", (event) => this.show(+event.target.value));
      root.addEventListener("click", (event) => this.click(event.target));
      (this.alone ? document : root).addEventListener("keydown", (event) => this.press(event));
      this.listenToPointer();
      if (this.alone) window.addEventListener("hashchange", () => this.show(linkedStep()));
      this.show(this.alone ? linkedStep() : 0);
    }

    get view() {
      return this.data.views[this.opened.at(-1)];
    }

    show(step) {
      this.step = Math.max(0, Math.min(this.last, step));
      const focusWasOnABox = this.stage.contains(document.activeElement);
      this.stage.innerHTML = this.view.steps[this.step].map((i) => this.data.pieces[i]).join("");
      this.stage.firstElementChild.setAttribute("role", "group");
      for (const box of this.stage.querySelectorAll("[data-box]")) {
        if (!(box.dataset.box in this.view.details)) continue;
        box.setAttribute("tabindex", 0);
        box.setAttribute("role", "button");
      }
      if (focusWasOnABox) this.stage.parentElement.focus({ preventScroll: true });
      this.find("input").value = this.step;
      this.find(".position").textContent = `${this.step} / ${this.last}`;
      this.find(".sentence").textContent = this.data.sentences[this.step];
      this.find('[data-do="close"]').hidden = this.opened.length === 1;
      this.find('[data-do="close"]').textContent = `Close ${this.opened.at(-1)}`;
      if (this.alone && this.step !== linkedStep()) location.replace(`#step=${this.step}`);
      this.aim();
    }

    act(action) {
      const steps = { first: 0, back: this.step - 1, next: this.step + 1, last: this.last };
      if (action === "in" || action === "out") return this.zoom(action === "in" ? 1.25 : 0.8, 0, 0);
      if (action === "close" && this.opened.length > 1) this.opened.pop();
      if (action === "close" || action === "fit") this.camera = { x: 0, y: 0, scale: 1 };
      this.show(steps[action] ?? this.step);
    }

    press(event) {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key === " " && event.target.matches("button")) return;
      if (event.key === "Enter" && event.target.matches("[data-box]")) this.click(event.target);
      else if (event.key in KEYS) this.act(KEYS[event.key]);
      else return;
      event.preventDefault();
      event.stopPropagation(); // A notebook has its own use for these keys.
    }

    click(target) {
      const button = target.closest("[data-do]");
      if (button) return this.act(button.dataset.do);
      const id = target.closest("[data-box]")?.dataset.box;
      if (!(id in this.view.details)) return;
      const scope = this.view.opens[id];
      const drawn = scope !== undefined && Object.hasOwn(this.data.views, scope);
      const hint = scope === undefined || drawn ? "" : `\nTo open it, pass focus="${scope}".`;
      this.find(".details").textContent = this.view.details[id] + hint;
      if (!drawn) return;
      this.opened.push(scope);
      this.act("fit");
    }

    listenToPointer() {
      this.stage.addEventListener("pointermove", (event) => {
        if (event.buttons === 1 && this.held) {
          this.camera.x += event.clientX - this.held.clientX;
          this.camera.y += event.clientY - this.held.clientY;
          this.aim();
        }
        this.held = event.buttons === 1 ? event : null;
      });
      this.stage.addEventListener("pointerdown", (event) => (this.held = event));
      this.stage.addEventListener("wheel", (event) => {
        if (!event.ctrlKey && !event.metaKey) return;
        event.preventDefault();
        const { left, top, width, height } = this.stage.getBoundingClientRect();
        const factor = event.deltaY < 0 ? 1.15 : 1 / 1.15;
        this.zoom(factor, event.clientX - left - width / 2, event.clientY - top - height / 2);
      }, { passive: false });
    }

    // Zoom, and keep still the point that is (x, y) from the middle.
    zoom(factor, x, y) {
      const old = this.camera;
      this.camera = { x: x + (old.x - x) * factor, y: y + (old.y - y) * factor, scale: old.scale * factor };
      this.aim();
    }

    aim() {
      const { x, y, scale } = this.camera;
      this.stage.firstElementChild.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
    }
  }

  function linkedStep() {
    return Number(/step=(\d+)/.exec(location.hash)?.[1] ?? 0);
  }

  for (const root of document.querySelectorAll(".minitf-viz:not([data-alive])")) {
    root.dataset.alive = "";
    new Viewer(root);
  }
})();
