// The list that the inspector was opened from, read a stretch at a time.

import { LIST, params, setParams } from "../lib/address.js";
import { get } from "../lib/api.js";
import { absorb, stamped } from "../lib/labelling.js";

const STRETCH = 100;
const MARGIN = 15;

export class Trail {
  #samples = new Map();
  #reading = null;
  index = 0;
  total = 0;

  /** Without a list in the URL, or if the sample is not in it, the trail is the sample's own sheet. */
  async start(name) {
    const hasList = Object.keys(params(LIST)).length > 0;
    const place = () => [...this.#samples].find(([, { sample }]) => sample.toLowerCase() === name.toLowerCase())?.[0];
    if (hasList) await this.#read({ around: name });
    if (place() === undefined) {
      const { sample } = await get("sample", { name });
      setParams({ ...Object.fromEntries(LIST.map((each) => [each, null])), sheet: sample.sheet });
      this.#samples.clear();
      await this.#read({ around: name });
    }
    this.index = place();
  }

  at(steps = 0) {
    return this.#samples.get(this.index + steps);
  }

  /** Returns whether there was a sample to move to. */
  move(steps) {
    if (!this.at(steps)) return false;
    this.index += steps;
    const nearEdge = [-MARGIN, MARGIN].some((ahead) => !this.#samples.has(Math.min(this.total - 1, Math.max(0, this.index + ahead))));
    if (nearEdge) this.#reading ??= this.refresh().finally(() => (this.#reading = null));
    return true;
  }

  refresh() {
    return this.#read({ offset: Math.max(0, this.index - STRETCH / 2) });
  }

  async #read(position) {
    const page = await get("samples", { ...params(LIST), ...position, limit: STRETCH });
    setParams({ as_of: page.as_of });
    this.total = page.total;
    stamped(page).forEach((sample, index) => {
      const known = this.#samples.get(page.offset + index);
      if (known) absorb(known, sample);
      else this.#samples.set(page.offset + index, sample);
    });
  }
}
