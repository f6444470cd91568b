// A grid of sample tiles, with a cursor and a selection.

import { badges, words } from "./badges.js";
import { clamp, el, fill } from "./dom.js";
import { bind } from "./keys.js";
import { absorb } from "./labelling.js";

const GAP = 6;
const CAPTION_LINE = 17;
const THUMBNAIL_WIDTHS = [96, 144, 192, 288];
const BYTES_A_PAGE = 1_100_000;

export class Grid {
  samples = [];
  tiles = [];
  selected = new Set();
  cursor = 0;
  #anchor = 0;
  #clickedAlone = false;
  #columns = 1;
  #tileWidth = 96;

  /** With `mixed`, tiles come from many sheets and name theirs. With `marking`, a plain click toggles. */
  constructor(container, { onOpen, onSelect, mixed = false, marking = false }) {
    Object.assign(this, { container, onOpen, onSelect, mixed, marking });
    this.element = el("div.tiles", { role: "listbox", "aria-multiselectable": true, "aria-label": "Samples" });
    this.element.classList.toggle("marking", marking);
    container.append(this.element);
    new ResizeObserver(() => this.#layOut()).observe(container);
    this.#bindKeys();
  }

  get canvases() {
    return this.tiles.map((tile) => tile.firstChild);
  }

  /** What a key acts on: the selection, or else the tile under the cursor. */
  get targets() {
    return this.samples.filter((_, index) => (this.selected.size ? this.selected.has(index) : index === this.cursor));
  }

  /** Never wider than a tile: a browser that shrinks a picture can drop a subband. */
  get thumbnailWidth() {
    const fits = (width) => width <= this.#tileWidth * devicePixelRatio && (this.samples.length * width * width * 2) / 3 <= BYTES_A_PAGE;
    return THUMBNAIL_WIDTHS.findLast(fits) ?? THUMBNAIL_WIDTHS[0];
  }

  /** `notice` stands in for an empty list. */
  show(samples, notice = "") {
    this.samples = samples;
    this.tiles = samples.map((_, index) => {
      const events = { onclick: (event) => this.#click(index, event), ondblclick: () => this.onOpen(this.samples[index]) };
      return el("div.tile", { role: "option", ...events }, el("canvas", { width: 3, height: 2 }), el("div"));
    });
    // Measuring comes before filling, so that the browser lays the new tiles out only once.
    this.container.scrollTop = this.cursor = this.#anchor = 0;
    this.selected.clear();
    this.#layOut();
    fill(this.element, samples.length ? this.tiles : el("div.notice", {}, notice));
    this.redraw();
  }

  /** Take newer facts about the same samples. */
  update(samples) {
    const newer = new Map(samples.map((sample) => [sample.id, sample]));
    for (const sample of this.samples) absorb(sample, newer.get(sample.id));
    this.redraw();
  }

  redraw() {
    this.samples.forEach((sample, index) => {
      const tile = this.tiles[index];
      const hints = (sample.hints ?? []).map((hint) => `Fault log: ${hint.fault}`);
      const title = [sample.sample, words(sample), sample.excluded && `Excluded: ${sample.excluded}`, ...hints].filter(Boolean).join("\n");
      tile.classList.toggle("pending", Boolean(sample.pending || sample.queued));
      if (tile.title === title) return;
      Object.assign(tile, { title, ariaLabel: title }).dataset.sample = sample.sample;
      tile.classList.toggle("excluded", Boolean(sample.excluded));
      const station = el("span", {}, sample.station);
      const lines = this.mixed ? [[el("span.clipped", {}, sample.observation), station], [badges(sample, { sayUnlabelled: true })]] : [[station, badges(sample)]];
      fill(tile.lastChild, lines.map((line) => el("div.caption", {}, line)), hints.length && el("span.badge.hint", {}, "⚑"));
    });
    this.#showSelection();
  }

  select(wanted) {
    this.selected = new Set(this.samples.flatMap((sample, index) => (wanted(sample, index) ? [index] : [])));
    this.#showSelection();
  }

  moveTo(index) {
    this.cursor = this.#anchor = clamp(index, 0, this.samples.length - 1);
    this.tiles[this.cursor]?.scrollIntoView({ block: "nearest" });
    this.#showSelection();
  }

  /** A plain click only points at a tile, so the arrows take the next key along with them. */
  #step(index) {
    if (this.#clickedAlone && this.selected.size === 1) this.selected.clear();
    this.moveTo(index);
  }

  #showSelection() {
    this.tiles.forEach((tile, index) => {
      tile.ariaSelected = this.selected.has(index);
      tile.classList.toggle("cursor", index === this.cursor);
    });
    this.onSelect?.();
  }

  #toggle(index) {
    this.#clickedAlone = false;
    if (index < this.samples.length && !this.selected.delete(index)) this.selected.add(index);
    this.moveTo(index);
  }

  #extendTo(index) {
    const [anchor, end] = [this.#anchor, clamp(index, 0, this.samples.length - 1)];
    const between = (each, edge) => each >= Math.min(anchor, edge) && each <= Math.max(anchor, edge);
    this.select((_, each) => between(each, end) || (this.selected.has(each) && !between(each, this.cursor)));
    this.moveTo(end);
    this.#anchor = anchor;
  }

  #click(index, event) {
    if (event.shiftKey) return this.#extendTo(index);
    const alone = !(event.ctrlKey || event.metaKey || this.marking);
    if (alone) this.selected.clear();
    this.#toggle(index);
    this.#clickedAlone = alone;
  }

  /** The largest tiles at which the whole list fits, down to the smallest thumbnail. */
  #layOut() {
    const [across, down] = [this.container.offsetWidth - GAP, this.container.clientHeight - GAP];
    const caption = CAPTION_LINE * (this.mixed ? 2 : 1);
    const smallest = this.mixed ? 144 : 96;
    const widthOf = (columns) => Math.min(360, Math.floor(across / columns) - GAP);
    const fits = (columns) => Math.ceil(this.samples.length / columns) * ((widthOf(columns) * 2) / 3 + caption + GAP) <= down;
    let columns = Math.max(1, Math.floor(across / 300));
    while (!fits(columns) && widthOf(columns + 1) >= smallest) columns++;
    const scrollbar = fits(columns) ? 0 : Math.ceil(16 / columns);
    [this.#columns, this.#tileWidth] = [columns, Math.max(smallest, widthOf(columns) - scrollbar)];
    this.element.style.setProperty("--columns", columns);
    this.element.style.setProperty("--tile-width", `${this.#tileWidth}px`);
    this.element.classList.toggle("wide", this.mixed || this.#tileWidth >= 170);
  }

  #bindKeys() {
    const arrows = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"];
    const beside = (key) => this.cursor + [-1, 1, -this.#columns, this.#columns][arrows.indexOf(key.replace("Shift+", ""))];
    const shifted = arrows.map((key) => `Shift+${key}`);
    bind("Select", arrows, "Move the cursor", (key) => this.#step(beside(key)), { repeats: true, shown: "Arrows" });
    bind("Select", shifted, "Select a range", (key) => this.#extendTo(beside(key)), { repeats: true, shown: "⇧ Arrows" });
    bind("Select", " ", "Select or unselect", () => this.#toggle(this.cursor), { shown: "Space" });
    bind("Select", "a", "All", () => this.select(() => true));
    bind("Select", "Escape", "None", () => this.select(() => false), { shown: "Esc" });
    bind("Select", "Enter", "Open in the inspector", () => this.samples.length && this.onOpen(this.samples[this.cursor]));
  }
}
