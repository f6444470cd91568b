import { param, setParams } from "../lib/address.js";
import { get } from "../lib/api.js";
import { Board } from "../lib/board.js";
import { boot, byId, el, number } from "../lib/dom.js";
import { caughtUp, onChange } from "../lib/frame.js";
import { bind } from "../lib/keys.js";
import { oldestSeen, stamped } from "../lib/labelling.js";
import * as outbox from "../lib/outbox.js";

const PAGE = 28;

const name = param("name");
const list = () => ({ [name === "normal" ? "state" : "class"]: name, excluded: false, rechecked: false, as_of: param("as_of"), order: param("order") });
const read = () => get("samples", { ...list(), limit: PAGE });
let confirming = false;

const board = new Board({ mixed: true, marking: true, list, after: () => grid.select(() => false), intercept: replaceClass });
const { grid } = board;
board.labelling.examples.show(name);

/** Here another class takes the place of the one being checked, which would otherwise be confirmed too. */
function replaceClass(word) {
  const members = grid.targets.filter(({ labels }) => labels.includes(name));
  if (word === name || !members.length || !boot.classes.some((each) => each.name === word)) return false;
  const after = ({ labels }) => [...new Set([...labels.filter((each) => each !== name), word])].sort().join(";");
  for (const labels of new Set(members.map(after))) {
    board.labelling.apply(members.filter((sample) => sample.labels.includes(name) && after(sample) === labels), labels.split(";"));
  }
  grid.select(() => false);
  return true;
}

async function load() {
  const page = await read();
  setParams({ as_of: page.as_of });
  byId("done").value = byId("done").max - page.total;
  byId("position").textContent = `${number(page.total)} to go`;
  await board.show(stamped(page), [`Every ${name} label has been checked. `, el("a", { href: "recheck" }, "Choose another class")]);
}

function loadWhatIsLeft() {
  setParams({ as_of: null, at: null });
  return load();
}

async function confirmRest() {
  if (confirming || !grid.samples.length || !board.readyToConfirm()) return;
  const names = (wanted) => grid.samples.filter(wanted).map(({ sample }) => sample);
  const stillMember = (sample) => sample.state === name || sample.labels.includes(name);
  const body = {
    name,
    wrong: names((_, index) => grid.selected.has(index)),
    confirmed: names((sample, index) => !grid.selected.has(index) && stillMember(sample)),
    seen: oldestSeen(grid.samples),
    view: byId("view").value,
  };
  confirming = true;
  const saved = await outbox.send("rechecks", body, `Re-check of ${name}`);
  confirming = false;
  if (saved) await loadWhatIsLeft();
}

byId("order").value = param("order") ?? "";
byId("order").addEventListener("change", ({ target }) => {
  setParams({ order: target.value });
  loadWhatIsLeft();
});
bind("Re-check", "f", "Confirm the unmarked, and go on", confirmRest);
onChange(async ({ detail }) => {
  if (detail?.message.includes("Re-check") || !grid.samples.length) return loadWhatIsLeft();
  board.update(stamped(await read()));
});

await caughtUp;
load();
