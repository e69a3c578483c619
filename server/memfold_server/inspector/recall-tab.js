// The Recall tab: what a query would bring back. It is a dry run, so it does not change what later runs keep.

import { call } from "./api.js";
import { remembered } from "./cache.js";
import { el, empty, quiet, results, select, showRefusal } from "./dom.js";
import { counted } from "./format.js";
import { notesWithSources, promptText } from "./note.js";

const SCOPES = Object.entries({ all: "Events and summaries", events: "Events only", notes: "Notes only" });

async function answer(page, request) {
  const name = JSON.stringify([page.path, request]);
  const { notes, tokens, text } = await remembered(name, 600, () => call("POST", `${page.path}/recall`, request));
  if (!notes.length) return empty("Nothing matches well enough, or fits the budget.");
  return [quiet(`${counted(notes.length, "note")}, best first, in ${counted(tokens, "token")}.`), promptText(text), await notesWithSources(page, notes)];
}

export async function recallTab(page) {
  const { query, scope = "all", budget = "1000" } = page.place;
  const form = el(
    "form",
    { class: "ask", onsubmit: page.submit },
    el("input", { name: "query", type: "search", value: query, required: true, dir: "auto", placeholder: "Ask what the app would ask", "aria-label": "Query" }),
    select({ name: "scope", "aria-label": "Scope" }, SCOPES, scope),
    el("label", {}, el("input", { name: "budget", type: "number", min: 1, value: budget, required: true }), " tokens"),
    el("button", { class: "primary" }, "Recall"),
  );
  const found = query && (await answer(page, { query, scope, budget: Number(budget), dry_run: true }).catch(showRefusal));
  return [form, quiet("This is a dry run, so it does not change what the memory keeps."), results(found)];
}
