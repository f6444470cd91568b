// Pages that the server draws whole. A button with data-send makes a change, and the page is then read again.

import { toast } from "../lib/dom.js";
import { caughtUp, commit, onChange } from "../lib/frame.js";
import { bind } from "../lib/keys.js";

const scroller = document.querySelector(".document");

function reload(message = "") {
  sessionStorage["lofar-curator:resume"] = JSON.stringify({ message, top: scroller.scrollTop });
  location.reload();
}

const resumed = JSON.parse(sessionStorage["lofar-curator:resume"] ?? "{}");
sessionStorage.removeItem("lofar-curator:resume");
scroller.scrollTop = resumed.top ?? 0;
if (resumed.message) toast(resumed.message);

for (const anchor of document.querySelectorAll("[data-key]")) {
  bind("This page", anchor.dataset.key, anchor.dataset.does, () => anchor.click());
}
for (const button of document.querySelectorAll("[data-send]")) {
  button.addEventListener("click", () => commit(button.dataset.send, JSON.parse(button.dataset.body), button.textContent));
}
// Other people's changes do not reload the page, or a button could move from under the pointer.
onChange(({ detail }) => detail && reload(detail.message));
if (await caughtUp) reload();
