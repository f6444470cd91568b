// What a class looks like, beside the samples being labelled.

import { boot, byId, el, fill } from "./dom.js";
import { bind } from "./keys.js";
import { showStrip } from "./thumbnails.js";

export class Examples {
  #index = Math.max(0, boot.classes.findIndex(({ examples }) => examples.length));

  constructor(section) {
    this.section = section;
    bind("Label", "e", "Examples of the next class", () => this.show(boot.classes[(this.#index + 1) % boot.classes.length]?.name));
    byId("view")?.addEventListener("change", () => this.draw());
    requestAnimationFrame(() => this.draw());
  }

  show(className) {
    const index = boot.classes.findIndex(({ name }) => name === className);
    if (index < 0 || index === this.#index) return;
    this.#index = index;
    this.draw();
  }

  draw() {
    const shown = boot.classes[this.#index];
    if (!shown) return;
    fill(
      this.section,
      el("header", {}, el("h2.grow.clipped", {}, shown.name), el("button", { "data-press": "e" }, "Next", el("kbd", {}, "e"))),
      el("p.muted", {}, shown.description),
      !shown.examples.length && el("p.muted", {}, "To show examples here, press P on a sample in the inspector."),
      showStrip(el("div.strip"), shown.examples.slice(-4), byId("view")?.value),
    );
  }
}
