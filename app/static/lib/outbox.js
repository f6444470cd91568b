// Changes wait in localStorage until the server has them on disk. They go out one at a time and in order,
// and each carries a request id, so sending one again after a lost answer does no harm.

import { ApiError, get, post } from "./api.js";
import { boot } from "./dom.js";

const PREFIX = `lofar-curator:outbox:${boot.workspace}:`;
const WATCH_MS = 4000;
const RETRY_MS = 1000;

const randomId = () => [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("");
const client = (sessionStorage["lofar-curator:client"] ??= randomId());

/** "status": the queue or the connection changed. "changed": what the page shows may be out of date. */
export const events = new EventTarget();
const emit = (name) => events.dispatchEvent(new Event(name));

/** The ApiError that is holding changes up, if any. */
export let trouble = null;

export const annotator = () => localStorage["lofar-curator:name"] || boot.user;
export const setAnnotator = (name) => (localStorage["lofar-curator:name"] = name);

function stored() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  return keys.sort().map((key) => JSON.parse(localStorage[key]));
}

export const waiting = () => stored().filter((item) => !item.refusal);

/** Refused changes stay until the user has decided what to do with them. */
export const refused = () => stored().filter((item) => item.refusal);

const listeners = new Map();
let lastChange = boot.lastChange;
let flushing = null;

/** Resolves to the server's answer once the change is saved, or to null if it was refused. */
export function send(path, body, description) {
  const order = Math.max(Date.now(), (stored().at(-1)?.order ?? 0) + 1);
  const id = randomId();
  const request = { annotator: annotator(), client, ...body, request_id: id };
  const item = { key: `${PREFIX}${order}:${id}`, order, path, body: request, description };
  localStorage[item.key] = JSON.stringify(item);
  emit("status");
  flush();
  return new Promise((resolve) => listeners.set(item.key, resolve));
}

export function discard(item) {
  localStorage.removeItem(item.key);
  emit("status");
}

/** Send a change that met a conflict again, this time over whatever is there. */
export async function insist(item) {
  const sent = send(item.path, { ...item.body, seen: null }, item.description);
  discard(item);
  await sent;
  emit("changed");
}

/** Resolves when all that was waiting has been tried. */
export function flush() {
  const alone = (work) => navigator.locks?.request(PREFIX, work) ?? work(); // Tabs share the queue.
  flushing = (flushing ?? Promise.resolve()).then(() => alone(deliver));
  return flushing;
}

async function deliver() {
  for (let item; (item = waiting()[0]); ) {
    let answer = null;
    try {
      answer = await post(item.path, item.body);
      localStorage.removeItem(item.key);
      if (answer.change?.id === lastChange + 1 && listeners.has(item.key)) lastChange += 1;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.passing) return report(error);
      const refusal = { message: error.message, conflict: error.status === 409 && Boolean(item.body.seen) };
      localStorage[item.key] = JSON.stringify({ ...item, refusal });
    }
    report(null);
    listeners.get(item.key)?.(answer);
    listeners.delete(item.key);
    if (!answer) emit("changed");
  }
  for (const [key, resolve] of listeners) {
    if (key in localStorage && !JSON.parse(localStorage[key]).refusal) continue;
    listeners.delete(key); // Another tab has delivered it.
    resolve(key in localStorage ? null : { change: null });
  }
}

export function report(error) {
  trouble = error;
  emit("status");
}

async function watch() {
  if (waiting().length) await flush();
  try {
    if (!waiting().length && !document.hidden) {
      const { last_change: newest, data_version } = await get("status", {}, { timeout: 10_000 });
      boot.dataVersion = data_version;
      const outdated = trouble !== null || newest > lastChange;
      lastChange = Math.max(lastChange, newest);
      report(null);
      if (outdated) emit("changed");
    }
  } catch (error) {
    report(error);
  }
  setTimeout(watch, trouble ? RETRY_MS : WATCH_MS);
}

setTimeout(watch, WATCH_MS);
addEventListener("storage", () => emit("status"));
