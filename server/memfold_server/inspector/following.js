// Follows a user's run, and says how it ended.

import { get } from "./api.js";
import { showNotice } from "./messages.js";

let followed = null;

export function follow(page, run) {
  if (followed?.id !== run.id) followed = { id: run.id, user: page.user, version: page.summary.version };
}

function outcome(run, before) {
  if (run.state === "failed") return `The run failed. ${run.error}`;
  if (run.version > before) return `The run made version ${run.version}.`;
  return before ? `The run changed nothing, so version ${before} is still current.` : "The run made no version.";
}

export async function checkRun(page) {
  const [last, open] = [followed, page.summary.open_run];
  if (last?.user === page.user && last.id !== open?.id) {
    const run = (await get(`${page.path}/runs`)).runs.find(({ id }) => id === last.id);
    if (last !== followed || (run && !run.finished)) return;
    followed = null;
    if (run) showNotice(outcome(run, last.version), run.state);
  }
  if (open) follow(page, open);
}
