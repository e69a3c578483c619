// The top of a user's page: their name, their sizes, and what an operator must know before acting.

import { compress } from "./changes.js";
import { el } from "./dom.js";
import { eraseUser } from "./erasing.js";
import { counted, number } from "./format.js";
import { quotesOf } from "./quotes.js";

const PINS_QUOTED = 3;

function header(page) {
  const buttons = [
    el("button", { onclick: () => compress(page) }, "Compress now"),
    el("button", { class: "danger", onclick: () => eraseUser(page) }, "Erase user"),
  ];
  return el("header", {}, el("h1", {}, el("bdi", {}, page.user)), el("div", { class: "buttons" }, buttons));
}

function figures({ events, source_tokens, context_tokens, context_budget, version, version_tokens, target_tokens, new_events }) {
  const figure = (id, name, value, detail) => el("div", { class: "card" }, el("dt", {}, name), el("dd", {}, el("b", { id }, value), el("small", {}, detail)));
  const cut = source_tokens ? Math.max(0, Math.round(100 - (100 * context_tokens) / source_tokens)) : 0;
  return el(
    "dl",
    { class: "figures" },
    figure("history-size", "History", number(source_tokens), `tokens, in ${counted(events, "event")}`),
    figure("prompt-size", "The prompt gets", number(context_tokens), `tokens, of at most ${number(context_budget)}`),
    figure("cut", "Cut", `${cut}%`, `the target is ${counted(target_tokens, "token")}`),
    figure("version", "Version", version ?? "–", version ? `${counted(version_tokens, "token")}; ${counted(new_events, "event")} since` : "none yet"),
  );
}

function runBanner({ state, events_done, events_total, error }) {
  const progress = events_total > 0 && ` It has read ${number(events_done)} of ${counted(events_total, "event")}.`;
  const text = [state === "queued" ? "A run is waiting for a worker." : "A run is under way.", progress, error && ` Its last attempt failed. ${error}`];
  return el("p", { class: "banner running", "data-key": "run" }, text);
}

const rollbackBanner = (version) =>
  el("p", { class: "banner rollback", "data-key": "rollback" }, `This is a rollback to version ${version}. A new event, a pin, a correction or Compress now undoes it.`);

async function pinBanner(page, ids) {
  const text = `The prompt does not get ${counted(ids.length, "pinned event")} in full.`;
  return el("div", { class: "banner pins" }, el("p", {}, text), await quotesOf(page, null, ids.slice(0, PINS_QUOTED)));
}

export async function overview(page) {
  const { open_run, rolled_back_to, pins_left_out } = page.summary;
  const banners = [
    open_run && runBanner(open_run),
    rolled_back_to && rollbackBanner(rolled_back_to),
    pins_left_out.length > 0 && (await pinBanner(page, pins_left_out)),
  ];
  return [header(page), figures(page.summary), el("div", { "data-key": "banners" }, banners)];
}
