// The sample under review: its plot, its heat map and its nearest neighbours.

import { Picture } from "../inspector/picture.js";
import { Plot } from "../inspector/plot.js";
import { Viewport } from "../inspector/viewport.js";
import { link } from "../lib/address.js";
import { get } from "../lib/api.js";
import { badges, words } from "../lib/badges.js";
import { palette } from "../lib/colours.js";
import { byId, el, fill } from "../lib/dom.js";
import { loadThumbnails, viewFor } from "../lib/thumbnails.js";
import { outline, paintHeat, paintScale } from "./heat.js";

const COLOURS = palette();
const THUMBNAIL_WIDTH = 144;

const loadPicture = (sample) => Picture.load({ name: sample.sample, view: viewFor(sample) });

export class Closeup {
  #viewport = new Viewport();
  #plot = new Plot(this.#viewport);
  #picture = null;
  #outline = null;
  #request = 0;
  /** The name of the sample that is on screen. */
  shown = null;

  constructor() {
    fill(byId("plot"), this.#plot.canvas);
    paintScale(byId("heat-scale"));
    const draw = () => this.#draw();
    this.#viewport.addEventListener("change", draw);
    byId("outline").addEventListener("change", draw);
    addEventListener("themechange", draw);
    new ResizeObserver(draw).observe(byId("plot"));
  }

  async show(sample, upcoming) {
    const request = ++this.#request;
    byId("view").value = viewFor(sample);
    byId("plot").ariaBusy = true;
    // A misclassified sample may be newer than the last scoring run, and is then shown on its own.
    const evidence = get("review/closeup", { name: sample.sample }).catch(() => ({ heat: [[0]], neighbours: [] }));
    const [picture, { anomaly, heat, neighbours }] = await Promise.all([loadPicture(sample), evidence]);
    if (request !== this.#request) return;
    [this.#picture, this.#outline, this.shown] = [picture, outline(heat), sample.sample];
    this.#viewport.set(0, 0, 1);
    paintHeat(byId("heat"), heat);
    byId("anomaly").textContent = anomaly === undefined ? "Not scored" : `Anomaly score ${anomaly.toFixed(1)} σ`;
    this.#showNeighbours(neighbours);
    Object.assign(byId("plot"), { ariaBusy: false }).dataset.sample = sample.sample;
    if (upcoming) loadPicture(upcoming);
  }

  #showNeighbours(neighbours) {
    const canvases = neighbours.map(() => el("canvas"));
    const tile = (each, index) => {
      const attributes = { href: link("inspector", { name: each.sample }), title: `${each.sample}\n${words(each)}` };
      const caption = el("div.clipped", {}, `${each.observation} ${each.station}`);
      return el("a", attributes, canvases[index], caption, badges(each, { sayUnlabelled: true }));
    };
    fill(byId("neighbours"), neighbours.length ? neighbours.map(tile) : el("p.muted", {}, "None yet."));
    loadThumbnails(neighbours.map(({ sample }) => sample), canvases, byId("view").value, THUMBNAIL_WIDTH);
  }

  #draw() {
    if (!this.#picture || !byId("plot").clientWidth) return;
    this.#plot.draw(this.#picture, { colours: COLOURS, overlay: byId("outline").checked && this.#outline });
  }
}
