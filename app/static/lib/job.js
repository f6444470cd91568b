// Showing a background job's progress, with a button that cancels it.

import { get, post } from "./api.js";
import { el, fill } from "./dom.js";

const POLL_MS = 400;

/** Show the job in `box` until it is no longer running, and resolve to its last status. */
export async function watchJob(name, box) {
  const [stage, bar] = [el("span.muted.whole"), el("progress")];
  const cancel = el("button", { onclick: () => post(`jobs/${name}/cancel`) }, "Cancel");
  let status = await get(`jobs/${name}`);
  if (status.state === "running") fill(box, stage, bar, cancel);
  while (status.state === "running") {
    stage.textContent = status.stage;
    Object.assign(bar, { max: status.total || 1, value: status.done });
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    status = await get(`jobs/${name}`).catch(() => status);
  }
  fill(box, status.state === "failed" && el("span.tag.caution", {}, `Failed: ${status.message}`));
  return status;
}
