// What every page has: the top bar, undo, and the banners that say what is not saved.

import { ApiError } from "./api.js";
import { ask, showKeys } from "./dialogs.js";
import { byId, count, el, fill, toast } from "./dom.js";
import { bind } from "./keys.js";
import * as outbox from "./outbox.js";

function troubleBanner(error, unsaved) {
  const cause = error.status === 0 || error.status === 502 ? "The connection to the server is lost" : `Cannot save: ${error.message}`;
  const kept = unsaved ? `${count(unsaved, "change")} will be sent when it is back, even if you reload.` : "Trying again.";
  return el("div.banner", {}, el("b", {}, `${cause.replace(/\.$/, "")}.`), kept);
}

function refusalBanner(item) {
  const { conflict, message } = item.refusal;
  return el(
    "div.banner.bad",
    {},
    el("b.whole", {}, conflict ? "Conflict" : "Not saved"),
    el("span.grow", {}, `${item.description}: ${message}`),
    conflict && el("button", { onclick: () => outbox.insist(item) }, "Use mine"),
    el("button", { onclick: () => outbox.discard(item) }, conflict ? "Keep theirs" : "Dismiss"),
  );
}

let bannersShown = "";

function showStatus() {
  const [unsaved, refused] = [outbox.waiting().length, outbox.refused()];
  const stuck = refused.length + (outbox.trouble ? unsaved : 0);
  byId("save-state").textContent = stuck ? `! ${stuck} not saved` : unsaved ? "Saving…" : "✓ Saved";
  byId("save-state").classList.toggle("unsaved", stuck + unsaved > 0);
  // Redrawing an unchanged banner would take the focus from its buttons.
  const banners = JSON.stringify([outbox.trouble && [outbox.trouble.message, unsaved], refused.map((item) => item.key)]);
  if (banners === bannersShown) return;
  bannersShown = banners;
  fill(byId("banners"), outbox.trouble && troubleBanner(outbox.trouble, unsaved), refused.slice(0, 3).map(refusalBanner));
}

async function rename() {
  const name = { name: "name", label: "Your labels are recorded under this name", value: outbox.annotator(), required: true };
  const answer = await ask("Who is labelling?", "Use this name", [name]);
  if (answer?.name.trim()) outbox.setAnnotator(answer.name.trim().slice(0, 100));
  byId("who").textContent = outbox.annotator();
}

function switchTheme() {
  const { dataset } = document.documentElement;
  localStorage["lofar-curator:theme"] = dataset.theme = dataset.theme === "dark" ? "light" : "dark";
  dispatchEvent(new Event("themechange"));
}

/** Run `refresh` whenever the workspace may have changed under the page, after an undo for instance. */
export function onChange(refresh) {
  outbox.events.addEventListener("changed", refresh);
}

/** Send a change whose effect the page does not predict, say what it did, and refresh. */
export async function commit(path, body, description) {
  const answer = await outbox.send(path, body, description);
  if (!answer) return false;
  const message = answer.change?.summary ?? "Nothing changed";
  toast(message);
  outbox.events.dispatchEvent(new CustomEvent("changed", { detail: { message } }));
  return true;
}

for (const screen of document.querySelectorAll("[data-go]")) {
  bind("Go to", `g ${screen.dataset.go}`, screen.textContent, () => screen.click());
}
bind("Everywhere", "z", "Undo your last change", () => commit("undo", {}, "Undo"));
bind("Everywhere", "@", "Change your name", rename);
bind("Everywhere", "?", "Show these keys", showKeys);
byId("who").textContent = outbox.annotator();
byId("who").addEventListener("click", rename);
byId("theme").addEventListener("click", switchTheme);
outbox.events.addEventListener("status", showStatus);
addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof ApiError)) return;
  event.preventDefault();
  if (event.reason.status === 0 || event.reason.status === 401) outbox.report(event.reason);
  else toast(event.reason.message);
});
showStatus();

/** Resolves once the changes that an earlier page left unsent have gone, to whether there were any. */
export const caughtUp = outbox.waiting().length ? outbox.flush().then(() => !outbox.waiting().length) : Promise.resolve(false);
