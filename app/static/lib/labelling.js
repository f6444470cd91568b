// The label keys and their panel, the same on every screen that labels.

import { get } from "./api.js";
import { ask } from "./dialogs.js";
import { boot, byId, count, el, fill } from "./dom.js";
import { Examples } from "./examples.js";
import { commit } from "./frame.js";
import { bind } from "./keys.js";
import * as outbox from "./outbox.js";

const STATES = [
  ["normal", "n", "Normal"],
  ["unsure", "u", "Unsure"],
  ["unlabelled", "Backspace", "Clear the label"],
];

/** What the server will make of a label, so that it can be shown at once. */
function predict(sample, labels, mode) {
  if (mode === "fill" && sample.state !== "unlabelled") return {};
  if (STATES.some(([state]) => state === labels[0])) return { state: labels[0], labels: [] };
  if (mode === "remove" && !sample.labels.length) return {};
  const kept = mode === "set" ? [] : sample.labels.filter((name) => !labels.includes(name));
  const classes = (mode === "remove" ? kept : [...kept, ...labels]).sort();
  return { state: classes.length ? "anomalous" : "unlabelled", labels: classes };
}

/** Note on each sample the newest change at the time of reading, and lay our unsent labels over it. */
export function stamped({ samples, seen }) {
  const unsent = outbox.waiting().filter(({ path, body }) => path === "labels" && body.samples);
  for (const sample of samples) {
    const ours = unsent.filter(({ body }) => body.samples.includes(sample.sample));
    for (const { body } of ours) Object.assign(sample, predict(sample, body.labels, body.mode));
    Object.assign(sample, { seen, queued: ours.length > 0 });
  }
  return samples;
}

/** Take newer facts about a sample, unless they were read before a label of ours was saved. */
export function absorb(sample, newer) {
  if (newer && !sample.pending && newer.seen >= Math.max(sample.seen, sample.written ?? 0)) Object.assign(sample, newer);
}

export const oldestSeen = (samples) => Math.min(...samples.map((sample) => sample.seen));

export class Labelling {
  #buttons = new Map();

  /**
   * `targets()` gives the samples that a key acts on, and `redraw()` shows them again.
   * `after(word)` runs once a key has acted, and `intercept(word)` may take a key over by returning true.
   */
  constructor({ targets, redraw, after, intercept }) {
    Object.assign(this, { targets, redraw, after, intercept });
    this.examples = new Examples(byId("examples"));
    for (const { name, hotkey } of boot.classes) if (hotkey) bind("Label", hotkey, name, () => this.#choose(name));
    for (const [state, key, text] of STATES) bind("Label", key, text, () => this.#choose(state), { shown: key === "Backspace" ? "⌫" : key });
    bind("Label", "x", "Exclude, or lift an exclusion", () => this.#exclude());
    fill(
      byId("label-keys"),
      boot.classes.map(({ name, hotkey }) => this.#button(name, hotkey, name)),
      el("hr"),
      STATES.map(([state, key, text]) => this.#button(state, key === "Backspace" ? "⌫" : key, text)),
      el("button", { "data-press": "x" }, el("kbd", {}, "x"), "Exclude…"),
    );
  }

  /** Show which labels the targets share, and how many of `all` have each. */
  refresh(heading, all = []) {
    const targets = this.targets();
    byId("label-target").textContent = heading;
    for (const [word, button] of this.#buttons) {
      const has = (sample) => sample.state === word || sample.labels.includes(word);
      const pressed = word !== "unlabelled" && targets.length > 0 && targets.every(has);
      button.ariaPressed = pressed;
      button.lastChild.title = all.length ? "On this page" : "";
      button.lastChild.textContent = word === "unlabelled" ? "" : all.filter(has).length || (pressed ? "✓" : "");
    }
  }

  /** Label samples, at once on the page and then on disk. Resolves to whether it was saved. */
  async apply(samples, labels, mode = "set") {
    if (!samples.length) return true;
    const body = { samples: samples.map((each) => each.sample), labels, mode, seen: oldestSeen(samples), view: byId("view")?.value };
    const which = samples.length === 1 ? samples[0].sample : count(samples.length, "sample");
    const sent = outbox.send("labels", body, `${mode === "remove" ? "Remove " : ""}${labels.join(", ")} on ${which}`);
    for (const sample of samples) Object.assign(sample, predict(sample, labels, mode), { pending: (sample.pending ?? 0) + 1 });
    this.redraw();
    const answer = await sent;
    for (const sample of samples) Object.assign(sample, { pending: sample.pending - 1, written: answer?.change?.id ?? sample.written });
    this.redraw();
    return answer !== null;
  }

  #button(word, key, text) {
    const onclick = (event) => {
      if (event.detail) event.currentTarget.blur();
      this.#choose(word);
    };
    const show = () => this.examples.show(word);
    const parts = [el("kbd", {}, key ?? "·"), el("span.grow.clipped", {}, text), el("span.muted")];
    this.#buttons.set(word, el("button", { onclick, onpointerenter: show, onfocus: show }, parts));
    return this.#buttons.get(word);
  }

  #choose(word) {
    const targets = this.targets();
    if (this.intercept?.(word) || !targets.length) return;
    const isClass = boot.classes.some(({ name }) => name === word);
    const mode = !isClass ? "set" : targets.every((sample) => sample.labels.includes(word)) ? "remove" : "add";
    this.apply(targets, [word], mode);
    this.examples.show(word);
    this.after?.(word);
  }

  async #exclude() {
    const targets = this.targets();
    if (!targets.length) return;
    const distinct = (field) => [...new Set(targets.map((sample) => sample[field]))];
    const scopes = { sample: distinct("sample"), station: distinct("station"), observation: distinct("observation") };
    const named = (scope) => (scopes[scope].length === 1 ? scopes[scope][0] : count(scopes[scope].length, scope));
    if (targets.every((sample) => sample.excluded)) return this.#lift(Object.values(scopes).flat());
    const options = [["sample", named("sample")], ["station", `${named("station")}, in every observation`], ["observation", `All of ${named("observation")}`]];
    const fields = [{ name: "reason", label: "Reason", required: true }, { name: "scope", label: "What", options }];
    const answer = await ask("Exclude", "Exclude", fields, "Excluded samples stay out of datasets. Nothing is deleted.");
    if (answer) commit("exclusions", { names: scopes[answer.scope], reason: answer.reason }, `Exclude ${named(answer.scope)}`);
  }

  async #lift(covering) {
    const standing = (await get("exclusions")).filter(({ target }) => covering.includes(target));
    const text = standing.slice(0, 5).map(({ target, reason }) => `${target}: ${reason}`).join("; ");
    if (await ask(`Lift ${count(standing.length, "exclusion")}?`, "Lift", [], text)) {
      commit("exclusions", { names: standing.map(({ target }) => target), lift: true }, "Lift exclusions");
    }
  }
}
