// One sample in one view, as the server sends it.

import { getPicture } from "../lib/api.js";
import { paint } from "../lib/colours.js";

const FLAG_COLOURS = new Uint32Array(new Uint8Array([0, 0, 0, 0, 0, 255, 170, 170]).buffer);

export class Picture {
  #painted = new Map();

  static async load(query) {
    return new Picture(await getPicture("sample", query), query.view);
  }

  constructor(bytes, view) {
    const headerEnd = 4 + new DataView(bytes).getUint32(0, true);
    Object.assign(this, JSON.parse(new TextDecoder().decode(bytes.slice(4, headerEnd))), { view });
    [this.width, this.height] = [this.times.length, this.frequencies.length];
    this.levels = new Uint8Array(bytes, headerEnd, this.width * this.height * this.polarisations.length);
    this.flags = new Uint8Array(bytes, headerEnd + this.levels.length);
  }

  /** A canvas with one pixel for each time and subband, highest frequency at the top. */
  image(product, colours) {
    const size = this.width * this.height;
    if (this.#painted.get(product)?.colours !== colours) {
      const canvas = paint(document.createElement("canvas"), this.levels.subarray(product * size), this.width, this.height, colours);
      this.#painted.set(product, { colours, canvas });
    }
    return this.#painted.get(product).canvas;
  }

  flagImage(product) {
    const [size, key] = [this.width * this.height, `flags ${product}`];
    if (!this.#painted.has(key)) {
      const bits = Uint8Array.from({ length: size }, (_, index) => this.#flag(product * size + index));
      this.#painted.set(key, paint(document.createElement("canvas"), bits, this.width, this.height, FLAG_COLOURS));
    }
    return this.#painted.get(key);
  }

  isFlagged(product, step, subband) {
    return this.#flag((product * this.height + this.height - 1 - subband) * this.width + step) === 1;
  }

  #flag(index) {
    return ((this.flags[index >> 3] ?? 0) >> (7 - (index & 7))) & 1;
  }
}
