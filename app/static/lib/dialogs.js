import { el } from "./dom.js";
import { groups } from "./keys.js";

function show(selector, ...contents) {
  const form = el("form", { method: "dialog" }, ...contents);
  const dialog = el(selector, {}, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      resolve(dialog.returnValue === "ok" ? Object.fromEntries(new FormData(form)) : null);
      dialog.remove();
    }),
  );
}

function field({ name, label, value = "", options, required = false }) {
  const control = options
    ? el("select", { name }, options.map(([option, text]) => el("option", { value: option }, text ?? option)))
    : el("input", { name, autocomplete: "off", onfocus: ({ target }) => target.select() });
  control.required = required;
  if (value || !options) control.value = value;
  return el("label", {}, label, control);
}

/** Resolves to the fields' values by name, or to null if the user cancels. `options` are [value, text]. */
export function ask(title, action, fields = [], text = "") {
  const buttons = [el("button.primary", { value: "ok" }, action), el("button", { formnovalidate: "" }, "Cancel")];
  return show("dialog", el("h1", {}, title), text && el("p", {}, text), fields.map(field), el("footer", {}, buttons));
}

export function showKeys() {
  const row = ({ shown, description }) => el("div", {}, el("span", {}, el("kbd", {}, shown)), description);
  const sections = [...groups()].reverse().map(([group, bound]) => el("section", {}, el("h2", {}, group), bound.map(row)));
  show("dialog.keys", el("h1", {}, "Keys"), el("div.key-groups", {}, sections), el("footer", {}, el("button", {}, "Close")));
}
