import { link, param, setParams } from "../lib/address.js";
import { get } from "../lib/api.js";
import { badges } from "../lib/badges.js";
import { boot, byId, clamp, el, fill, number, toast, turn } from "../lib/dom.js";
import { caughtUp, onChange } from "../lib/frame.js";
import { bind } from "../lib/keys.js";
import * as outbox from "../lib/outbox.js";
import { Closeup } from "../review/closeup.js";
import "../review/job.js";

const RECENT = 20;
const TIME_TO_STOP = 0.2;

const queue = param("queue") ?? "sample";
const closeup = new Closeup();
let [entries, index, seen, standing] = [[], 0, 0, null];
let loading = 0;

const asSample = (labels) => (labels[0] === "normal" ? { state: "normal", labels: [] } : { state: "anomalous", labels });
const wordsOf = (sample) => (sample.labels.length ? sample.labels : [sample.state]);

/** After an undo, go to the entry that came back. Otherwise stay with the sample that is in view. */
async function load({ detail } = {}) {
  const request = ++loading;
  await outbox.flush();
  const found = await get("review/queue", { queue });
  if (request !== loading) return;
  const known = new Set(entries.map(({ sample }) => sample.sample));
  const place = (wanted) => found.entries.findIndex(({ sample }) => wanted(sample.sample));
  const returned = detail ? place((name) => !known.has(name)) : -1;
  index = Math.max(0, returned < 0 ? place((name) => name === param("at")) : returned);
  ({ entries, seen, standing } = found);
  show();
}

function show() {
  const entry = entries[index];
  for (const [name, waiting] of Object.entries(standing.waiting)) byId(`waiting-${name}`)?.replaceChildren(number(waiting));
  [byId("entry").hidden, byId("finished").hidden] = [!entry, Boolean(entry)];
  setParams({ at: entry?.sample.sample });
  if (!entry) return;
  const { sample, score, suggestion, novel, reason } = entry;
  byId("name").textContent = sample.sample;
  byId("position").textContent = `${number(index + 1)} of ${number(standing.waiting[queue])}`;
  [byId("previous").disabled, byId("next").disabled] = [index === 0, index === entries.length - 1];
  fill(byId("label"), badges(sample, { sayUnlabelled: true }));
  fill(byId("suggestion"), suggestion ? badges(asSample(suggestion)) : el("span.tag.caution", {}, novel ? "something new" : "cannot tell"));
  byId("doubt")?.replaceChildren(score > 0.99 ? "over 99%" : `${Math.round(100 * score)}%`);
  byId("reason").textContent = reason;
  document.querySelector("[data-press=a]").disabled = !suggestion;
  showHitRate(standing.hits.slice(-RECENT));
  closeup.show(sample, entries[index + 1]?.sample);
}

function showHitRate(hits) {
  const wrong = hits.filter(Boolean).length;
  const tally = hits.length ? `${wrong} of the last ${hits.length} reviewed needed a change.` : "Nothing has been reviewed yet.";
  const advice = hits.length === RECENT && wrong <= TIME_TO_STOP * RECENT ? " This is a good time to stop." : "";
  const dots = el("div.hits", {}, hits.map((hit) => el(hit ? "i.hit" : "i")));
  fill(byId("hit-rate"), el("h2", {}, "Hit rate"), hits.length && dots, el("p", {}, tally + advice));
}

/** The queue moves on at once, while the verdict is on its way. */
function decide(description, { labels, exclusion } = {}) {
  if (!entries[index]) return;
  const { sample } = entries[index];
  if (closeup.shown !== sample.sample) return toast("Wait for the picture");
  loading++; // A list that was asked for before this verdict would bring the sample back.
  const body = { sample: sample.sample, labels, exclusion, seen, view: byId("view").value };
  outbox.send("review/verdicts", body, `${description} on ${sample.sample}`);
  const changed = Boolean(exclusion) || (labels !== undefined && String(labels) !== String(wordsOf(sample)));
  if (queue !== "unlabelled") standing.hits.push(changed);
  standing.waiting[queue] -= 1;
  entries.splice(index, 1);
  index = clamp(index, 0, entries.length - 1);
  if (entries.length) show();
  else load();
}

const relabel = (labels) => decide(labels.join(", "), { labels });

function step(steps) {
  if (!entries[index + steps]) return;
  index += steps;
  show();
}

function open(page, query) {
  if (entries[index]) location.assign(link(page, { ...query(entries[index].sample), view: param("view") }));
}

const choices = [...boot.classes, { name: "normal", hotkey: "n" }];
const choice = ({ name, hotkey }) => {
  const onclick = (event) => {
    if (event.detail) event.currentTarget.blur();
    relabel([name]);
  };
  return el("button", { onclick }, el("kbd", {}, hotkey ?? "·"), el("span.grow.clipped", {}, name));
};
fill(byId("relabel"), choices.map(choice));
for (const { name, hotkey } of choices) if (hotkey) bind("Label it as", hotkey, name, () => relabel([name]));

bind("Review", "a", "Accept the suggestion", () => entries[index]?.suggestion && relabel(entries[index].suggestion));
bind("Review", "k", "Keep it as it is", () => decide("Keep"));
bind("Review", "u", "Mark it unsure", () => relabel(["unsure"]));
bind("Review", "x", "Exclude it from datasets", () => decide("Exclude", { exclusion: "excluded in review" }));
bind("Review", ["ArrowRight", "."], "Skip it for now", () => step(1), { repeats: true, shown: "→" });
bind("Review", ["ArrowLeft", ","], "Back to a skipped one", () => step(-1), { repeats: true, shown: "←" });
bind("Review", "Enter", "Inspect it, or give it several classes", () =>
  open("inspector", ({ sample }) => ({ name: sample, back: link("review", { queue }) })),
);
bind("Review", "o", "Open its sheet", () => open("sheet", ({ sheet, sample }) => ({ name: sheet, at: sample })));
bind("View", "v", "Next view", () => turn(byId("view")));
bind("View", "h", "Outline what is unusual", () => byId("outline").click());
byId("view").addEventListener("change", ({ target }) => {
  setParams({ view: target.value });
  show();
});
onChange(load);

await caughtUp;
load();
