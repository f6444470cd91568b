// The recipe's form. A recipe made elsewhere can say more than the form shows, and that is kept.

import { byId, el, fill } from "../lib/dom.js";

export const form = byId("recipe");
const classPickers = [...form.querySelectorAll("[data-class]")];
const inputs = (name) => form.querySelectorAll(`[name=${name}]`);
let unshown = {};

const isSet = (value) => value !== null && (typeof value !== "object" || Object.keys(value).length > 0);
const withoutUnset = (fields) => Object.fromEntries(Object.entries(fields).filter(([, value]) => isSet(value)));

export function readRecipe() {
  const fields = new FormData(form);
  const ruled = (rule) => classPickers.filter(({ value }) => value === rule);
  const classes = (rule) => [...(unshown[rule] ?? []), ...ruled(rule).map(({ dataset }) => dataset.class)];
  const merges = ruled("merge").map((picker) => [picker.dataset.class, picker.selectedOptions[0].dataset.into]);
  return {
    ...unshown,
    name: fields.get("title"),
    layout: fields.get("layout"),
    size: fields.getAll("size").map(Number),
    view: fields.get("view") || null,
    splits: fields.getAll("splits").map(Number),
    seed: Number(fields.get("seed")),
    normal_train: fields.has("normal_train"),
    test_rates: fields.has("road_rates") ? "road" : (unshown.test_rates ?? {}),
    drop: classes("drop"),
    fold: classes("fold"),
    merge: { ...unshown.merge, ...Object.fromEntries(merges) },
  };
}

/** Choose a class's rule in its picker. False if the form has no such class, or no such rule for it. */
function pick(name, isWanted) {
  const option = [...(classPickers.find(({ dataset }) => dataset.class === name)?.options ?? [])].find(isWanted);
  if (option) option.selected = option.closest("details").open = true;
  return Boolean(option);
}

export function showRecipe(recipe) {
  form.reset();
  const values = { title: [recipe.name], layout: [recipe.layout], size: recipe.size, view: [recipe.view ?? ""], splits: recipe.splits, seed: [recipe.seed] };
  for (const [name, list] of Object.entries(values)) inputs(name).forEach((input, index) => (input.value = list[index]));
  form.elements.normal_train.checked = recipe.normal_train;
  form.elements.road_rates.checked = recipe.test_rates === "road";
  const unpicked = (rule) => recipe[rule].filter((name) => !pick(name, ({ value }) => value === rule));
  keep({
    filter: withoutUnset(recipe.filter),
    include: recipe.include,
    clip: recipe.view === "clip" ? recipe.clip : null,
    test_rates: recipe.test_rates === "road" ? null : recipe.test_rates,
    drop: unpicked("drop"),
    fold: unpicked("fold"),
    merge: Object.fromEntries(Object.entries(recipe.merge).filter(([name, into]) => !pick(name, ({ dataset }) => dataset.into === into))),
  });
}

function inWords(value) {
  if (Array.isArray(value)) return value.join(", ");
  return typeof value === "object" ? Object.entries(value).map(([name, each]) => `${name} = ${inWords(each)}`).join("; ") : String(value);
}

function keep(fields) {
  unshown = withoutUnset(fields);
  const lines = Object.entries(unshown).map(([name, value]) => el("div.clipped", { title: inWords(value) }, el("b", {}, `${name}: `), inWords(value)));
  fill(byId("unshown"), el("div.muted", {}, "This recipe also has"), lines).hidden = !lines.length;
}

form.addEventListener("reset", () => keep({}));
form.addEventListener("submit", (event) => event.preventDefault());
if (form.dataset.latest) showRecipe(JSON.parse(form.dataset.latest));
