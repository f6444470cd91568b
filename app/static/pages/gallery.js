import { FILTERS, LIST, param, params, setParams } from "../lib/address.js";
import { get } from "../lib/api.js";
import { Board } from "../lib/board.js";
import { ask } from "../lib/dialogs.js";
import { boot, byId, count, number, toast } from "../lib/dom.js";
import { caughtUp, commit, onChange } from "../lib/frame.js";
import { bind } from "../lib/keys.js";
import { stamped } from "../lib/labelling.js";

const PAGE = 56;
const SINGLE_FILTERS = ["since", "until", "excluded", "rechecked"];

const form = byId("filters");
// The list is of what matched at `as_of`, so relabelling does not reshuffle it.
const list = () => params(LIST);
let page;
let allMatches = false;
let loading = 0;

const board = new Board({
  mixed: true,
  list,
  heading() {
    allMatches &&= grid.selected.size === grid.samples.length;
    return allMatches ? `Label all ${page.total === null ? "matches" : count(page.total, "match", "matches")}` : null;
  },
  intercept(word) {
    if (allMatches) relabelAll(word);
    return allMatches;
  },
});
const { grid } = board;

async function relabelAll(word) {
  if (page.total === null) return toast("Wait until the matches are counted");
  const { filters: chosen, as_of } = page;
  const modes = [["add", `Add ${word}`], ["set", `Replace their labels with ${word}`], ["remove", `Remove ${word}`]];
  const fields = boot.classes.some(({ name }) => name === word) ? [{ name: "mode", label: "How", options: modes }] : [];
  const title = `${word} on ${count(page.total, "sample")}`;
  const answer = await ask(title, "Relabel", fields, "This is one change, which z undoes.");
  if (!answer) return;
  const filters = Object.entries(chosen).map(([name, values]) => [name, SINGLE_FILTERS.includes(name) ? values[0] : values]);
  const body = { matching: Object.fromEntries(filters), as_of, seen: as_of, labels: [word], ...answer };
  commit("labels", { ...body, view: byId("view").value }, title);
}

const read = () => get("samples", { ...list(), offset: param("offset"), limit: PAGE, count: false });

async function load() {
  const turn = ++loading;
  for (const control of form.elements) control.value = param(control.name) ?? "";
  const found = await read();
  if (turn !== loading) return;
  page = { ...found, filters: params(FILTERS) };
  setParams({ as_of: page.as_of });
  byId("order").options[0].text = param("like") ? "likeness" : "name";
  byId("like").textContent = param("like") ? `most like ${param("like")} first` : "";
  showPosition();
  board.show(stamped(page), "No samples match these filters.");
  countMatches(page);
}

/** Counting a long list takes longer than finding its first page, so it comes second. */
async function countMatches(counting) {
  if (counting.total !== null) return;
  const query = { ...list(), limit: 1 };
  await new Promise(requestAnimationFrame);
  counting.total = (await get("samples", query)).total;
  showPosition();
  grid.redraw();
}

function showPosition() {
  const { offset, total, samples } = page;
  const range = `${number(offset + 1)}–${number(offset + samples.length)}`;
  byId("position").textContent = samples.length ? `${range} of ${total === null ? "…" : number(total)}` : "No matches";
  byId("previous").disabled = offset === 0;
  byId("next").disabled = offset + PAGE >= (total ?? Infinity);
}

function go(changes) {
  grid.select(() => false);
  setParams({ at: null, offset: null, ...changes }, { push: true });
  load();
}

function step(pages) {
  const offset = Math.max(0, page.offset + pages * PAGE);
  if (offset < (page.total ?? Infinity) && offset !== page.offset) go({ offset: offset || null });
}

function selectAllMatches() {
  allMatches = grid.samples.length > 0;
  grid.select(() => true);
}

form.addEventListener("change", ({ target }) => go({ [target.name]: target.value.trim(), as_of: null, ...(target.name === "order" && { like: null }) }));
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("keydown", ({ key, target }) => key === "Enter" && target.matches("input") && target.blur());
bind("Select", "a", "This page", () => {
  allMatches = false;
  grid.select(() => true);
});
bind("Select", "A", "All matches, on every page", selectAllMatches);
bind("Gallery", "/", "Go to the filters", () => form.elements[0].focus());
bind("Gallery", ".", "Next page", () => step(1));
bind("Gallery", ",", "Previous page", () => step(-1));
bind("Gallery", "r", "List what matches now", () => go({ as_of: null }));
addEventListener("popstate", load);
onChange(async () => {
  if (!page) return load();
  board.update(stamped(await read()));
  countMatches(page); // In case the connection was lost the first time.
});

await caughtUp;
load();
