import { form, readRecipe, showRecipe } from "../datasets/recipe.js";
import { link, param, setParams } from "../lib/address.js";
import { get, post } from "../lib/api.js";
import { byId, el, fill, number, utc } from "../lib/dom.js";
import "../lib/frame.js";
import { watchJob } from "../lib/job.js";
import { bind } from "../lib/keys.js";
import * as outbox from "../lib/outbox.js";
import { showStrip } from "../lib/thumbnails.js";

/** Columns from `numbersFrom` on are aligned as numbers. */
function table(header, rows, numbersFrom = Infinity, selector = "table") {
  const line = (tag, cells) => el("tr", {}, cells.map((cell, index) => el(index >= numbersFrom ? `${tag}.number` : tag, {}, cell)));
  return el(selector, {}, line("th", header), rows.map((cells) => line("td", cells)));
}

function twins(labels) {
  const names = Object.keys(labels);
  const lines = names.map((name) => el("div", {}, `${name}: `, el("b", {}, labels[name])));
  const decide = el("a.button", { href: link("gallery", { sample: names }) }, "Decide");
  return el("div.twins", {}, showStrip(el("div.strip"), names, "polynomial"), el("div.grow", {}, lines), decide);
}

function showOutcome({ headline, table: [header, ...rows], left_out, left_out_names, warnings, conflicts }) {
  const reasons = Object.entries(left_out).map(([reason, total]) => {
    const shown = left_out_names[reason];
    return [reason, number(total), el("a", { href: link("gallery", { sample: shown }) }, total > shown.length ? `see the first ${shown.length}` : "see them")];
  });
  byId("headline").textContent = headline;
  fill(
    byId("outcome"),
    warnings.map((warning) => el("p.caution", {}, `⚠ ${warning}`)),
    conflicts.length && [el("h2", {}, "The same data under different labels"), ...conflicts.map(twins)],
    reasons.length && table(["left out", "samples", ""], reasons, 1, "table.reasons"),
    table(header, rows, 1),
  );
}

async function follow() {
  const status = await watchJob("build", byId("job"));
  if (status.state === "done") showOutcome(JSON.parse(status.message));
  await showVersions();
}

async function start(dryRun) {
  if (!form.reportValidity()) return;
  await outbox.flush();
  await post("datasets", { recipe: readRecipe(), fresh_split: form.elements.fresh_split.checked, dry_run: dryRun, annotator: outbox.annotator() });
  byId("headline").textContent = dryRun ? "Previewing…" : "Building…";
  fill(byId("outcome"));
  await follow();
  if (!byId("outcome").hasChildNodes()) byId("headline").textContent = "Nothing was written";
}

async function showVersions() {
  const versions = await get("datasets");
  const download = (version, part, text) => el("a", { href: link("api/datasets/download", { version, part }), download: "" }, text);
  const rows = versions.map(({ title, created, author, samples, digest, recipe, megabytes }, index) => {
    const earlier = versions.slice(index + 1).find((other) => other.recipe.name === recipe.name) ?? versions.find((other) => other.title !== title);
    const files = megabytes === null ? "file is gone" : [download(title, "data", `HDF5, ${number(Math.ceil(megabytes))} MB`), download(title, "datasheet", "data sheet"), download(title, "examples", "examples")];
    const compareButton = earlier && el("button", { onclick: () => compare(earlier.title, title, versions) }, "Compare");
    const useButton = el("button", { onclick: () => showRecipe(recipe) }, "Use its recipe");
    return [el("b", {}, title), `${utc(created)}, ${author}`, recipe.layout, el("code", { title: digest }, digest.slice(0, 8)), number(samples), files, [useButton, compareButton]];
  });
  fill(byId("versions"), rows.length ? table(["Version", "Built (UTC)", "Layout", "Digest", "Samples", "Download", ""], rows, 4) : el("p.muted.note", {}, "None has been built yet."));
  if (param("before") && param("after")) compare(param("before"), param("after"), versions);
}

async function compare(before, after, versions) {
  setParams({ before, after });
  const { totals, differences, recipe_changes } = await get("datasets/diff", { before, after });
  const pickers = [before, after].map((chosen) => {
    const onchange = () => compare(pickers[0].value, pickers[1].value, versions);
    return Object.assign(el("select", { onchange, "aria-label": "Version" }, versions.map(({ title }) => el("option", {}, title))), { value: chosen });
  });
  const summary = Object.entries(totals).map(([change, total]) => `${number(total)} ${change}`).join(", ") || "the same samples, labels and splits";
  const rows = differences.map((each) => [el("a", { href: link("inspector", { name: each.sample }) }, each.sample), each.change, each.before, each.after]);
  const heading = el("header", {}, el("h1", {}, "From"), pickers[0], "to", pickers[1], el("span.muted", {}, summary));
  fill(byId("comparison"), heading, recipe_changes.map((change) => el("p.muted.note", {}, change)), rows.length && el("div", {}, table(["Sample", "Change", "Before", "After"], rows))).hidden = false;
}

bind("Datasets", "p", "Preview", () => start(true));
bind("Datasets", "b", "Build", () => start(false));
bind("Datasets", "/", "Go to the recipe", () => byId("name").focus());
showVersions();
follow();
