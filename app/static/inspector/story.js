// The side panel: what needs attention about a sample, and its history and notes.

import { byId, el, fill, utc } from "../lib/dom.js";

function event({ change, labels, annotator, labelled_at, original_name, note }) {
  const how = [change.kind === "import" && "imported", change.kind === "undo" && "restored by undo", change.view && `${change.view} view`];
  const byline = [annotator ?? change.author, utc(labelled_at ?? change.at), ...how].filter(Boolean).join(" · ");
  return el(
    "li",
    {},
    note ? `“${note}”` : el("b", {}, labels.join(", ")),
    el("span.muted", {}, byline),
    original_name && el("span.muted", {}, `labelled on the plot named ${original_name}`),
  );
}

/** `settle(labels)` is called when the user sides with one annotator of a disputed sample. */
export function showStory({ sample, hints, history }, settle) {
  const opinions = sample.state === "disputed" ? history.find(({ labels }) => labels).opinions : [];
  const choice = ({ annotator, labels }) => el("button", { onclick: () => settle(labels) }, `${annotator}: ${labels.join(", ")}`);
  const attention = fill(
    byId("attention"),
    sample.state === "disputed" && [el("h2", {}, "≠ Disputed: choose one, or label it"), ...opinions.map(choice)],
    sample.excluded && el("p", {}, el("b", {}, "⊘ Excluded: "), sample.excluded),
    !sample.verified && el("p", {}, "The station's name is unverified: it may carry Adder's swap."),
    sample.missing_share === 1 && el("p", {}, "All of its data are missing."),
    hints.map(({ fault, comment }) => el("p", {}, el("b", {}, `⚑ Fault log: ${fault}`), comment && ` ${comment}`)),
  );
  attention.hidden = !attention.hasChildNodes();
  fill(byId("events"), history.length ? history.map(event) : el("li.muted", {}, "Nothing yet."));
}
