// The part of a spectrogram that all panels show, and the crosshair. Both run from 0 to 1, frequency upwards.

import { clamp } from "../lib/dom.js";

const SMALLEST = 1 / 64;

export class Viewport extends EventTarget {
  x = 0;
  y = 0;
  size = 1;
  crosshair = null;

  set(x, y, size) {
    this.size = clamp(size, SMALLEST, 1);
    [this.x, this.y] = [x, y].map((value) => clamp(value, 0, 1 - this.size));
    this.dispatchEvent(new Event("change"));
  }

  zoom(factor, centre = this.crosshair ?? this.#middle()) {
    const size = clamp(this.size / factor, SMALLEST, 1);
    const keep = (edge, point) => point - ((point - edge) * size) / this.size;
    this.set(keep(this.x, centre.x), keep(this.y, centre.y), size);
  }

  point(crosshair) {
    this.crosshair = crosshair;
    this.dispatchEvent(new Event("change"));
  }

  /** Move the crosshair, and follow it when it leaves the view. */
  nudge(across, up) {
    const from = this.crosshair ?? this.#middle();
    this.crosshair = { x: clamp(from.x + across, 0, 1), y: clamp(from.y + up, 0, 1) };
    const follow = (edge, point) => clamp(edge, point - this.size, point);
    this.set(follow(this.x, this.crosshair.x), follow(this.y, this.crosshair.y), this.size);
  }

  #middle() {
    return { x: this.x + this.size / 2, y: this.y + this.size / 2 };
  }
}
