import { param, setParams } from "../lib/address.js";
import { get, getPicture } from "../lib/api.js";
import { Board } from "../lib/board.js";
import { boot, byId, el, fill, toast, utc } from "../lib/dom.js";
import { caughtUp, onChange } from "../lib/frame.js";
import { bind } from "../lib/keys.js";
import { stamped } from "../lib/labelling.js";
import * as outbox from "../lib/outbox.js";
import { paintThumbnails } from "../lib/thumbnails.js";

// A second press of f as quick as this was not meant for the sheet that has just appeared.
const DOUBLE_TAP_MS = 400;

let sheet;
let finishedAt = -Infinity;

const board = new Board({
  list: () => ({ sheet: sheet.name }),
  async paint(view, width, current) {
    const bytes = await getPicture("sheet", { name: sheet.name, view, width });
    if (!current()) return;
    // A station has been added since the list was read, so the pictures would land on the wrong tiles.
    if (bytes.byteLength !== (grid.samples.length * width * width * 2) / 3) return load(sheet.name, { push: false });
    paintThumbnails(grid.canvases, bytes, width);
    const upcoming = sheet.next_unfinished ?? sheet.next;
    if (upcoming) getPicture("sheet", { name: upcoming, view, width });
  },
});
const { grid } = board;

async function read(name) {
  if (outbox.waiting().length) await outbox.flush();
  const found = await get("sheet", { name });
  boot.dataVersion = found.data_version;
  for (const sample of stamped(found)) {
    sample.hints = found.hints.filter(({ samples }) => samples.includes(sample.id)).map(({ hint }) => hint);
  }
  return found;
}

function describe() {
  const details = [sheet.band, sheet.start && `${utc(sheet.start)} UTC`, `${sheet.samples.length} stations`];
  document.title = `${sheet.name} · lofar-curator`;
  byId("name").textContent = sheet.name;
  const excluded = sheet.samples.every((sample) => sample.excluded) && `⊘ excluded: ${sheet.samples[0].excluded}`;
  byId("details").textContent = [excluded, !sheet.verified && "station names unverified", ...details].filter(Boolean).join(" · ");
  byId("previous").disabled = !sheet.previous;
  byId("next").disabled = !sheet.next;
  const line = ({ hint }) => el("p", {}, el("b", {}, hint.fault), ` at ${hint.station}`, hint.comment && el("span.muted", {}, `: ${hint.comment}`));
  fill(byId("hints"), el("h2", {}, "⚑ From the fault log"), sheet.hints.map(line)).hidden = !sheet.hints.length;
}

async function load(name, { push = true } = {}) {
  if (!name) return;
  sheet = await read(name);
  if (push) setParams({ name, at: null }, { push });
  describe();
  await board.show(sheet.samples);
}

async function finish() {
  if (performance.now() - finishedAt < DOUBLE_TAP_MS || !board.readyToConfirm()) return;
  finishedAt = performance.now();
  const rest = grid.samples.filter(({ state, excluded }) => state === "unlabelled" && !excluded);
  const { name } = sheet;
  // Moving on only once it is saved keeps a conflict on the sheet that it is about.
  if (!(await board.labelling.apply(rest, ["normal"], "fill")) || name !== sheet.name) return;
  if (sheet.next_unfinished) await load(sheet.next_unfinished);
  else toast("Every sheet is labelled");
}

for (const kind of ["core", "remote", "international"]) {
  bind("Select", kind[0], `The ${kind} stations`, () => grid.select((sample) => sample.kind === kind));
}
bind("Sheet", "f", "Mark the rest normal, and go to the next unfinished sheet", finish);
bind("Sheet", ".", "Next sheet", () => load(sheet?.next));
bind("Sheet", ",", "Previous sheet", () => load(sheet?.previous));
addEventListener("popstate", () => load(param("name"), { push: false }));
onChange(async () => {
  if (!sheet) return load(param("name"), { push: false });
  const newer = await read(sheet.name);
  if (newer.name !== sheet.name) return;
  const ours = sheet;
  sheet = newer;
  describe();
  if (newer.samples.length !== ours.samples.length) return board.show(newer.samples);
  board.update(newer.samples);
  if (newer.data_version !== ours.data_version) board.paint();
});

await caughtUp;
load(param("name"), { push: false });
