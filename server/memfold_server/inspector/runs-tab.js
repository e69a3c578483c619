// The Runs tab: the latest runs, with their costs and problems.

import { get } from "./api.js";
import { chip, el, empty, table } from "./dom.js";
import { counted, moment } from "./format.js";

function problems({ error, llm_error, cost }) {
  const counts = [cost.notes_refused, cost.replies_refused].flatMap(Object.entries);
  const refused = counts.map(([reason, count]) => `${count} ${reason}`).join(", ");
  return [error, llm_error, refused && `Refused: ${refused}`].filter(Boolean).join(" ");
}

function row(run) {
  const { seconds, llm_calls, llm_input_tokens, llm_output_tokens } = run.cost;
  return [
    run.id,
    moment(run.created),
    run.trigger,
    chip(run.state, { done: "good", failed: "bad" }[run.state]),
    run.version ?? "–",
    `${seconds.toFixed(1)} s`,
    llm_calls ? `${counted(llm_calls, "call")}, ${counted(llm_input_tokens + llm_output_tokens, "token")}` : "–",
    el("span", { class: "wrap" }, problems(run) || "–"),
  ];
}

export async function runsTab(page) {
  const { runs } = await get(`${page.path}/runs`);
  if (!runs.length) return empty("There has been no run yet.");
  return table(["Started", "Trigger", "State", "Version", "Time", "LLM", "Problems"], runs.map(row));
}
