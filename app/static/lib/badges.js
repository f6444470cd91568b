import { boot, el } from "./dom.js";

const SIGNS = { normal: "✓", unsure: "?", disputed: "≠", unlabelled: "" };
const hotkeys = new Map(boot.classes.map(({ name, hotkey }) => [name, hotkey]));

function badge(kind, short, long) {
  return el(`span.badge.${kind}`, {}, el("span.short", {}, short), el("span.long", {}, long));
}

export const words = (sample) => (sample.labels.length ? sample.labels.join(", ") : sample.state);

/** A sample's label. Small tiles show a sign or the class's key, and larger ones the word. */
export function badges(sample, { sayUnlabelled = false } = {}) {
  const sign = SIGNS[sample.state];
  return el(
    sample.labels.length > 2 ? "span.badges.crowded" : "span.badges",
    {},
    sample.excluded && badge("excluded", "⊘", "⊘ excluded"),
    sample.labels.map((name) => badge("anomalous", hotkeys.get(name) ?? name.slice(0, 2), name)),
    (sign || (sayUnlabelled && sample.state === "unlabelled")) && badge(sample.state, sign, `${sign} ${sample.state}`),
  );
}
