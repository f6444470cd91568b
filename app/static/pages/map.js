import { param, setParams } from "../lib/address.js";
import { get } from "../lib/api.js";
import { Board } from "../lib/board.js";
import { boot, byId, el, fill, number } from "../lib/dom.js";
import { caughtUp, onChange } from "../lib/frame.js";
import { bind } from "../lib/keys.js";
import { stamped } from "../lib/labelling.js";
import * as outbox from "../lib/outbox.js";
import { Scatter } from "../review/scatter.js";

const PAGE = 48;
const REMEMBERED = "map-selection"; // A lasso can hold too many names for the URL.
const STATE_COLOURS = { normal: "#9aa5b4", unlabelled: "#d8c9a3", unsure: "#a67c52", disputed: "#6b4f2a" };
const CLASS_COLOURS = ["#e6194b", "#f58231", "#2f6fed", "#e0b400", "#14a36f", "#b13ee0", "#22b8d6", "#f25fc0", "#7a9a01", "#8c2f2f"];

const colours = new Map([
  ...Object.entries(STATE_COLOURS),
  ...boot.classes.map(({ name }, index) => [name, CLASS_COLOURS[index % CLASS_COLOURS.length]]),
]);
const points = new Map();
let [chosen, offset, loading] = [[], 0, 0];
let [legend, chosenWord] = [new Map(), null];

const list = () => ({ sample: chosen.slice(offset, offset + PAGE).map(({ name }) => name) });
const read = async () => (chosen.length ? stamped(await get("samples", list())) : []);
const scatter = new Scatter(byId("map"), choose);
const board = new Board({ mixed: true, list, after: () => outbox.flush().then(loadMap) });

async function loadMap() {
  const { samples, labels, places } = await get("review/map");
  const carriers = new Map();
  samples.forEach((name, index) => {
    const point = Object.assign(points.get(name) ?? { name }, { place: places[index] });
    points.set(name, point);
    for (const word of labels[index]) carriers.set(word, (carriers.get(word) ?? new Set()).add(point));
  });
  // A point takes the colour of its rarest class, and rare ones lie on top.
  const commonFirst = [...carriers].sort(([, a], [, b]) => b.size - a.size);
  for (const [word, members] of commonFirst) for (const point of members) Object.assign(point, { colour: colours.get(word), rarity: members.size });
  scatter.points = [...points.values()].sort((a, b) => b.rarity - a.rarity);
  scatter.draw();
  legend = new Map(commonFirst);
  fill(byId("legend"), commonFirst.map(([word, members]) => legendButton(word, members)));
}

function legendButton(word, members) {
  const swatch = el("i");
  swatch.style.background = colours.get(word);
  const onclick = (event) => {
    event.currentTarget.blur(); // Even from the keyboard: the next Enter is meant for a tile.
    choose([...members], word);
  };
  return el("button.quiet", { onclick }, swatch, word, el("span.muted", {}, number(members.size)));
}

function stepLegend(steps) {
  const words = [...legend.keys()];
  const now = words.indexOf(chosenWord);
  const word = words.at((now < 0 ? Math.min(steps, 0) : now + steps) % words.length);
  if (!word) return;
  document.activeElement.blur();
  choose([...legend.get(word)], word);
}

function choose(picked, word = null) {
  setParams({ at: null });
  select(picked.toSorted((a, b) => a.name.localeCompare(b.name)), word, 0);
}

/** Coming back from the inspector, take up the selection that was left. */
function restore() {
  const { names = [], word, start } = JSON.parse(sessionStorage.getItem(REMEMBERED)) ?? {};
  const picked = names.flatMap((name) => points.get(name) ?? []);
  if (picked.length) select(picked, word, start < picked.length ? start : 0);
}

function select(picked, word, start) {
  [chosen, chosenWord, offset] = [picked, word, start];
  scatter.chosen = new Set(chosen);
  scatter.draw();
  showPage();
}

async function showPage() {
  const request = ++loading;
  const samples = await read();
  if (request !== loading) return;
  byId("position").textContent = samples.length ? `${offset + 1}–${offset + samples.length} of ${number(chosen.length)}` : "";
  [byId("previous").disabled, byId("next").disabled] = [offset === 0, offset + PAGE >= chosen.length];
  await board.show(samples, "Drag a loop around some points, or click a label in the legend.");
}

function step(pages) {
  if (!chosen[offset + pages * PAGE]) return;
  offset += pages * PAGE;
  showPage();
}

bind("Map", ".", "Next page", () => step(1));
bind("Map", ",", "Previous page", () => step(-1));
bind("Map", "l", "Next label of the legend", () => stepLegend(1));
bind("Map", "L", "Previous label of the legend", () => stepLegend(-1));
addEventListener("pagehide", () => {
  sessionStorage.setItem(REMEMBERED, JSON.stringify({ names: chosen.map(({ name }) => name), word: chosenWord, start: offset }));
});
onChange(async () => {
  loadMap();
  board.update(await read());
});

await caughtUp;
loadMap().then(() => param("at") && restore());
showPage();
