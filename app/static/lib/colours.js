// Colour maps, as 256 packed RGBA values. Level 0 is missing data, in a colour that the map lacks.

const MAPS = {
  hot: { missing: "3a96dd", stops: { 0: "0b0000", 0.365: "ff0000", 0.746: "ffff00", 1: "ffffff" } },
  viridis: {
    missing: "ff5ca8",
    stops: { 0: "440154", 0.125: "472d7b", 0.25: "3b528b", 0.375: "2c728e", 0.5: "21918c", 0.625: "28ae80", 0.75: "5ec962", 0.875: "addc30", 1: "fde725" },
  },
  grey: { missing: "3a96dd", stops: { 0: "000000", 1: "ffffff" } },
};

export const COLOUR_MAPS = Object.keys(MAPS);

const channels = (hex) => [0, 2, 4].map((start) => parseInt(hex.slice(start, start + 2), 16));

export function palette(name = "hot", showMissing = true) {
  const map = MAPS[name] ?? MAPS.hot;
  const stops = Object.entries(map.stops).map(([at, hex]) => [Number(at), channels(hex)]).sort(([a], [b]) => a - b);
  const bytes = new Uint8ClampedArray(256 * 4);
  for (let level = 1; level < 256; level++) {
    const at = (level - 1) / 254;
    const upper = Math.max(1, stops.findIndex(([position]) => position >= at));
    const [[from, low], [to, high]] = [stops[upper - 1], stops[upper]];
    bytes.set([...low.map((value, index) => value + ((high[index] - value) * (at - from)) / (to - from)), 255], level * 4);
  }
  bytes.set(showMissing ? [...channels(map.missing), 255] : bytes.subarray(4, 8));
  return new Uint32Array(bytes.buffer);
}

const HOT = palette();

export function paint(canvas, levels, width, height, colours = HOT) {
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  for (let index = 0; index < pixels.length; index++) pixels[index] = colours[levels[index]];
  Object.assign(canvas, { width, height });
  // Kept off the GPU: a layer for each of many small canvases costs more than it saves.
  canvas.getContext("2d", { willReadFrequently: true }).putImageData(image, 0, 0);
  return canvas;
}
