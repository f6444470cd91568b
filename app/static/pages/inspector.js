import { Stage } from "../inspector/stage.js";
import { showStory } from "../inspector/story.js";
import { Trail } from "../inspector/trail.js";
import { link, param, setParams } from "../lib/address.js";
import { get } from "../lib/api.js";
import { badges } from "../lib/badges.js";
import { ask } from "../lib/dialogs.js";
import { boot, byId, fill, number, toast } from "../lib/dom.js";
import { caughtUp, commit, onChange } from "../lib/frame.js";
import { bind } from "../lib/keys.js";
import { Labelling, absorb, stamped } from "../lib/labelling.js";

const STORY_DELAY_MS = 60;

const stage = new Stage();
const trail = new Trail();
let storyTimer;

const labelling = new Labelling({
  targets: () => (trail.at() ? [trail.at()] : []),
  redraw,
  after: (word) => ["normal", "unsure"].includes(word) && step(1),
  intercept() {
    const unseen = !trail.at() || !stage.shows(trail.at());
    if (unseen) toast("Wait for the picture");
    return unseen;
  },
});

function showLabel() {
  fill(byId("label"), badges(trail.at(), { sayUnlabelled: true })).classList.toggle("pending", Boolean(trail.at().pending || trail.at().queued));
  labelling.refresh("Label");
}

function redraw() {
  showLabel();
  clearTimeout(storyTimer);
  if (!trail.at().pending) storyTimer = setTimeout(readStory, STORY_DELAY_MS); // Not while racing through.
}

async function readStory() {
  const sample = trail.at();
  const detail = await get("sample", { name: sample.sample });
  if (sample !== trail.at() || sample.pending) return;
  absorb(sample, stamped({ samples: [detail.sample], seen: detail.seen })[0]);
  showLabel();
  showStory(detail, (labels) => labelling.apply([sample], labels));
}

async function show() {
  const sample = trail.at();
  setParams({ name: sample.sample });
  document.title = `${sample.sample} · lofar-curator`;
  byId("name").textContent = sample.sample;
  byId("position").textContent = `${number(trail.index + 1)} of ${number(trail.total)}`;
  byId("previous").disabled = trail.index === 0;
  byId("next").disabled = trail.index === trail.total - 1;
  fill(byId("attention")).hidden = true;
  fill(byId("events"));
  redraw();
  await stage.show(sample);
  for (const ahead of [1, 2, 3, -1]) if (trail.at(ahead)) stage.prefetch(trail.at(ahead));
}

function step(steps) {
  if (trail.move(steps)) show();
  else if (trail.index === trail.total - 1 && steps > 0) toast("That was the last of this list");
}

async function note() {
  const { sample } = trail.at();
  const answer = await ask(`Note on ${sample}`, "Add the note", [{ name: "text", label: "Note", required: true }]);
  if (answer) commit("notes", { sample, text: answer.text }, `Note “${answer.text}” on ${sample}`);
}

async function pin() {
  const { sample, labels } = trail.at();
  const field = { name: "name", label: "Class", value: labels[0], options: boot.classes.map(({ name }) => [name]) };
  const answer = await ask("Pin as an example", "Pin", [field], "Examples show beside the samples while anyone labels.");
  if (!answer || !(await commit("classes/pin", { ...answer, sample }, `Pin ${sample}`))) return;
  const { examples } = boot.classes.find(({ name }) => name === answer.name);
  if (!examples.includes(sample)) examples.push(sample);
  labelling.examples.show(answer.name);
  labelling.examples.draw();
}

const sheetLink = () => link("sheet", { name: trail.at().sheet, at: trail.at().sample, view: param("view") });

function back() {
  if (!/^[a-z]+(\?|$)/.test(param("back") ?? "")) return trail.at() && location.assign(sheetLink()); // Only our own pages.
  const address = new URL(param("back"), location.href);
  address.searchParams.set("at", param("name"));
  location.assign(address);
}

const bindOnceLoaded = (keys, description, action, options) => bind("Inspector", keys, description, () => trail.at() && action(), options);

bindOnceLoaded(["ArrowRight", ".", "j", "Enter"], "Next sample", () => step(1), { repeats: true, shown: "→" });
bindOnceLoaded(["ArrowLeft", ",", "k"], "Previous sample", () => step(-1), { repeats: true, shown: "←" });
bindOnceLoaded("N", "Write a note", note);
bindOnceLoaded("P", "Pin as a class example", pin);
bindOnceLoaded("F", "Find similar samples", () =>
  location.assign(boot.scored ? link("gallery", { like: trail.at().sample, view: param("view") }) : "review"),
);
bindOnceLoaded("o", "Open its sheet", () => location.assign(sheetLink()));
bind("Inspector", "Escape", "Back to the list", back, { shown: "Esc" });

async function start() {
  await trail.start(param("name"));
  show();
}

onChange(() => (trail.at() ? trail.refresh().then(show) : start()));
await caughtUp;
start();
