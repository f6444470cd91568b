// One table of keys for each page. A button with data-press="k" does what the key k does.

const bindings = new Map();
let prefix = "";

/**
 * `keys` are KeyboardEvent.key values, such as "n", "Shift+ArrowUp" or the chord "g h".
 * Only a key with `repeats` acts again while it is held down.
 */
export function bind(group, keys, description, action, { repeats = false, shown } = {}) {
  const binding = { group, description, action, repeats, shown: shown ?? [keys].flat()[0] };
  for (const key of [keys].flat()) bindings.set(key, binding);
}

/** The described bindings, by group. */
export function groups() {
  const found = new Map();
  for (const binding of new Set(bindings.values())) {
    if (binding.description) found.set(binding.group, [...(found.get(binding.group) ?? []), binding]);
  }
  return found;
}

function belongsToControl(event) {
  const { target, key } = event;
  if (document.querySelector("dialog[open]")) return true;
  if (target.matches("input:not([type=checkbox]), textarea, select")) {
    if (key === "Escape") target.blur();
    return true;
  }
  return target.matches("button, a, input, summary") && (key === "Enter" || key === " ");
}

addEventListener("keydown", (event) => {
  const typesCharacter = event.getModifierState("AltGraph");
  if (((event.ctrlKey || event.metaKey || event.altKey) && !typesCharacter) || event.key === "Shift") return;
  if (belongsToControl(event)) return;
  const key = prefix + (event.shiftKey && event.key.length > 1 ? "Shift+" : "") + event.key;
  prefix = key === "g" ? "g " : "";
  const binding = bindings.get(key);
  if (!binding) return;
  event.preventDefault();
  if (binding.repeats || !event.repeat) binding.action(key);
});

addEventListener("click", (event) => {
  const button = event.target.closest("button[data-press]");
  if (!button) return;
  if (event.detail) button.blur(); // After a mouse click, Enter and Space go back to the page.
  bindings.get(button.dataset.press)?.action(button.dataset.press);
});

let usingMouse = false;
addEventListener("pointerdown", () => (usingMouse = true));
addEventListener("keydown", () => (usingMouse = false));
addEventListener("change", ({ target }) => {
  if (usingMouse && target.matches("select, [type=checkbox]") && !target.closest("dialog")) target.blur();
});
