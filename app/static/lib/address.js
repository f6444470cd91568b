// Every view and filter lives in the URL.

export const FILTERS = [
  "sample", "state", "class", "observation", "sheet", "station", "band", "annotator",
  "since", "until", "excluded", "rechecked",
];

/** All that defines a list of samples: which, as of when, and in what order. */
export const LIST = [...FILTERS, "as_of", "order", "like"];

export const param = (name) => new URLSearchParams(location.search).get(name);

/** The values that the current URL has for these names, as lists. */
export function params(names) {
  const query = new URLSearchParams(location.search);
  return Object.fromEntries(names.filter((name) => query.has(name)).map((name) => [name, query.getAll(name)]));
}

/** Lists repeat their name, and empty values are left out. */
export function link(page, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  const search = new URLSearchParams(pairs.filter(([, value]) => (value ?? "") !== "")).toString();
  return search ? `${page}?${search}` : page;
}

export function setParams(changes, { push = false } = {}) {
  const all = params([...new URLSearchParams(location.search).keys()]);
  history[push ? "pushState" : "replaceState"](null, "", link(location.pathname, { ...all, ...changes }));
}
