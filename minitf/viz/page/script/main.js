// Bring each explorer on the page to life. Without this script, its sentences stay on show.

import { Camera } from "./camera.js";
import { Controls } from "./controls.js";
import { part } from "./dom.js";
import { Explorer } from "./explorer.js";
import { Figure } from "./figure.js";
import { Program } from "./program.js";
import { saveSvg } from "./saving.js";
import { listenToSearch } from "./search.js";
import { stepperActions } from "./stepper.js";
import { Timeline } from "./timeline.js";

/** @param {HTMLElement} root @param {Camera} camera @param {string} title */
function viewActions(root, camera, title) {
  return {
    in: () => camera.zoom(1.25),
    out: () => camera.zoom(0.8),
    fit: () => camera.fit(),
    save: () => saveSvg(camera.world, getComputedStyle(root).backgroundColor, title),
    inspect: () => part(root, ".details").focus(),
    graph: () => {
      const box = part(camera.stage, ".chosen") ?? part(camera.stage, "[data-box]");
      box.focus({ preventScroll: true });
      camera.reveal(box);
    },
  };
}

/** Wire the search up, and return what only a program can do. @param {Explorer} explorer */
function explorerActions(explorer) {
  const { root } = explorer;
  const tree = part(root, ".tree");
  listenToSearch(part(root, ".search"), explorer.program, (box) => explorer.go(box));
  // On a narrow screen the tree covers the graph, so it makes way for work there.
  for (const pane of [part(root, ".stage"), part(root, ".search")]) {
    pane.addEventListener("focusin", () => tree.classList.remove("shown"));
  }
  return {
    find: () => {
      part(root, ".search input").focus();
      part(root, ".search input").select();
    },
    scopes: () => {
      tree.classList.toggle("shown");
      (part(tree, ".chosen button") ?? part(tree, "button"))?.focus();
    },
  };
}

/** @param {HTMLElement} root */
function bringToLife(root) {
  /** @type {Content} */
  const content = JSON.parse(part(root, 'script[type="application/json"]').textContent ?? "");
  // Only an explorer that has the page to itself may take its keys and its address.
  const isAlone = "minitfPage" in document.body.dataset && root === document.body.firstElementChild;
  root.classList.toggle("alone", isAlone);
  part(root, ".still").outerHTML = part(root, ".frame").textContent ?? "";
  Object.assign(part(root, ".title"), { textContent: content.title, title: content.title });
  part(root, ".stepper").hidden = !content.steps;
  const stage = part(root, ".stage");
  const camera = new Camera(
    stage,
    /** @type {SVGGElement} */ (stage.querySelector(".world")),
    isAlone,
  );
  const program = new Program(content);
  const timeline = content.steps && new Timeline(program, content.steps);
  const explorer = new Explorer(root, program, timeline, camera);
  const view = content.picture ? new Figure(content.picture, explorer) : explorer;
  const actions = {
    ...viewActions(root, camera, content.title),
    ...explorerActions(explorer),
    close: () => view.back(),
    ...(view instanceof Figure ? { explore: () => view.explore() } : {}),
    ...(timeline ? stepperActions(part(root, ".stepper"), timeline, isAlone, view) : {}),
  };
  new Controls(root, camera, actions, (key) => view.activate(key), isAlone);
  // A notebook may run this script before it gives the output a size.
  let width = stage.clientWidth;
  if (width) view.start();
  new ResizeObserver(() => {
    if (!stage.clientWidth) return;
    if (width) camera.pan((stage.clientWidth - width) / 2, 0);
    else view.start();
    width = stage.clientWidth;
  }).observe(stage);
}

for (const root of document.querySelectorAll(".minitf-viz:not([data-alive])")) {
  if (!(root instanceof HTMLElement) || !root.querySelector("script.frame")) continue;
  root.dataset.alive = "";
  bringToLife(root);
}
