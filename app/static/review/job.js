// The button that starts the scorer, and its progress. The page reloads when there are new scores.

import { get, post } from "../lib/api.js";
import { byId } from "../lib/dom.js";
import { watchJob } from "../lib/job.js";

const button = byId("score");

async function follow() {
  button.hidden = true;
  const { state } = await watchJob("score", byId("job"));
  if (state === "done") location.reload();
  button.hidden = false;
}

if (button) {
  button.addEventListener("click", () => post("review/score").then(follow));
  get("jobs/score").then(({ state }) => {
    if (state === "running") follow();
    else if (state === "failed") watchJob("score", byId("job"));
  });
}
