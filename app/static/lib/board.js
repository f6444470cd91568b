// A grid with the label keys and the view picker: what the sheet, the gallery and the re-check pass share.

import { link, param, setParams } from "./address.js";
import { byId, number, toast, turn } from "./dom.js";
import { Grid } from "./grid.js";
import { bind } from "./keys.js";
import { Labelling } from "./labelling.js";
import { loadThumbnails, viewFor } from "./thumbnails.js";

export class Board {
  #painting = 0;
  painted = false;

  /** `list()` gives the query of the list that the inspector is to step through. */
  constructor({ list, paint, heading, after, intercept, ...gridOptions }) {
    this.paintTiles = paint ?? ((view, width, current) => loadThumbnails(this.grid.samples.map((each) => each.sample), this.grid.canvases, view, width, current));
    const onOpen = (sample) => {
      setParams({ at: sample.sample });
      const back = location.pathname.split("/").pop() + location.search;
      location.href = link("inspector", { name: sample.sample, ...list(), view: param("view"), back });
    };
    const onSelect = () => {
      const { selected, samples, cursor } = this.grid;
      const usual = selected.size ? `Label ${number(selected.size)} selected` : `Label ${samples[cursor]?.station ?? ""}`;
      this.labelling.refresh(heading?.() ?? usual, samples);
    };
    this.grid = new Grid(byId("tiles"), { onOpen, onSelect, ...gridOptions });
    this.labelling = new Labelling({ targets: () => this.grid.targets, redraw: () => this.grid.redraw(), after, intercept });
    bind("View", "v", "Next view", () => turn(byId("view")));
    byId("view").addEventListener("change", ({ target }) => {
      setParams({ view: target.value });
      this.paint();
    });
  }

  show(samples, notice) {
    byId("view").value = viewFor(samples[0]);
    this.grid.show(samples, notice);
    const at = param("at");
    if (at) this.grid.moveTo(samples.findIndex(({ sample }) => sample === at));
    this.painted = false;
    return this.paint();
  }

  /** Take newer labels, and any pictures that failed to load. */
  update(samples) {
    this.grid.update(samples);
    if (!this.painted) this.paint();
  }

  async paint() {
    const turnNumber = ++this.#painting;
    const current = () => turnNumber === this.#painting;
    this.grid.element.ariaBusy = true;
    await this.paintTiles(byId("view").value, this.grid.thumbnailWidth, current);
    if (current()) [this.painted, this.grid.element.ariaBusy] = [true, false];
  }

  /** No one can vouch for pictures that they have not been shown. */
  readyToConfirm() {
    if (!this.painted) toast("Wait for the pictures");
    return this.painted;
  }
}
