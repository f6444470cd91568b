// Where a sample is unlike the normal ones. `heat[time][frequency]` is in standard deviations.

import { paint, palette } from "../lib/colours.js";
import { clamp, el } from "../lib/dom.js";

const UNUSUAL = 3;
const FULL_SCALE = 6;
const CELL = { width: 48, height: 24 };
const COLOURS = palette("viridis");

const fromTop = (heat, column, row) => heat[column]?.[heat[0].length - 1 - row];

export function paintHeat(canvas, heat) {
  const [columns, rows] = [heat.length, heat[0].length];
  const level = (_, index) => 1 + 254 * clamp(fromTop(heat, index % columns, Math.floor(index / columns)) / FULL_SCALE, 0, 1);
  paint(canvas, Uint8Array.from({ length: columns * rows }, level), columns, rows, COLOURS);
}

export function paintScale(canvas) {
  paint(canvas, Uint8Array.from({ length: 255 }, (_, index) => index + 1), 255, 1, COLOURS);
}

/** A transparent canvas with a line around the unusual cells, which leaves the data under it visible. */
export function outline(heat) {
  const [columns, rows, { width, height }] = [heat.length, heat[0].length, CELL];
  const canvas = el("canvas", { width: columns * width, height: rows * height });
  const pen = Object.assign(canvas.getContext("2d"), { fillStyle: "#2ef2c8" });
  const hot = (column, row) => fromTop(heat, column, row) > UNUSUAL;
  for (let column = 0; column < columns; column++) {
    for (let row = 0; row < rows; row++) {
      if (!hot(column, row)) continue;
      const [x, y] = [column * width, row * height];
      if (!hot(column - 1, row)) pen.fillRect(x, y, 2, height);
      if (!hot(column + 1, row)) pen.fillRect(x + width - 2, y, 2, height);
      if (!hot(column, row - 1)) pen.fillRect(x, y, width, 2);
      if (!hot(column, row + 1)) pen.fillRect(x, y + height - 2, width, 2);
    }
  }
  return canvas;
}
