import "./document.js";
import { ask } from "../lib/dialogs.js";
import { boot, el } from "../lib/dom.js";
import { commit } from "../lib/frame.js";
import { bind } from "../lib/keys.js";
import { showStrip } from "../lib/thumbnails.js";

function fields(current = {}) {
  const isFree = (key) => key === current.hotkey || boot.classes.every(({ hotkey }) => hotkey !== key);
  const free = [...document.querySelector("main").dataset.hotkeys].filter(isFree).map((key) => [key]);
  return [
    { name: "name", label: "Name", value: current.name, required: true },
    { name: "description", label: "What it looks like", value: current.description },
    { name: "hotkey", label: "Key", value: current.hotkey, options: current.name ? [["", "none"], ...free] : free },
  ];
}

async function add() {
  const answer = await ask("Add a class", "Add", fields());
  if (answer) commit("classes", answer, `Add the class ${answer.name}`);
}

async function edit(current) {
  const answer = await ask(`Edit ${current.name}`, "Save", fields(current));
  if (answer) commit("classes/edit", { ...answer, name: current.name, new_name: answer.name }, `Edit ${current.name}`);
}

async function merge({ name }) {
  const options = boot.classes.filter((other) => other.name !== name).map((other) => [other.name]);
  const text = `Samples labelled ${name} will count as the class that you choose.`;
  const answer = await ask(`Merge ${name}`, "Merge", [{ name: "into", label: "Into", options }], text);
  if (answer) commit("classes/merge", { name, into: answer.into }, `Merge ${name}`);
}

bind("This page", "a", "Add a class", add);
for (const row of document.querySelectorAll("[data-class]")) {
  const current = boot.classes.find(({ name }) => name === row.dataset.class);
  row.querySelector("[data-action=edit]").addEventListener("click", () => edit(current));
  row.querySelector("[data-action=merge]").addEventListener("click", () => merge(current));
  const unpin = (sample) => {
    const onclick = () => commit("classes/pin", { name: current.name, sample, pinned: false }, `Unpin ${sample}`);
    return el("button", { onclick, title: "Unpin", "aria-label": `Unpin ${sample}` }, "✕");
  };
  showStrip(row.querySelector(".strip"), current.examples, "polynomial", unpin);
}
