// Draws each tab of a user's page. `page` has the user's API path, their versions, and functions to link and redraw.

import { call, get } from "./api.js";
import { counted, el, empty, moment, number, paged, table, underDays } from "./dom.js";
import { eventCard, noteCard, withSources } from "./notes.js";

const PAGE = 40;
const NO_VERSION = "No version yet. One is made when a threshold is crossed, or with Compress now.";

async function notes(page) {
  if (!page.current) return empty(NO_VERSION);
  const topic = page.current.topics.find(({ id }) => id === page.topic);
  const shown = page.current.notes.filter((note) => !topic || note.topic_id === topic.id);
  const list = await paged(async (start) => {
    const end = (start ?? 0) + PAGE;
    const some = shown.slice(end - PAGE, end);
    return [underDays(some, (note) => note.time, await withSources(page, some)), end < shown.length ? end : null];
  });
  const filter = topic && [` On ${topic.label}. `, el("a", { href: page.link({ topic: null }) }, "Show all")];
  const legend = ["Each note stands beside its events. ", el("mark", {}, "Marked words"), " were kept; the rest was dropped."];
  return [el("p", { class: "quiet" }, legend, filter), list];
}

function events(page) {
  const citing = Map.groupBy(
    (page.current?.notes ?? []).flatMap((note) => note.sources.map((source) => ({ source, note }))),
    ({ source }) => source,
  );
  const draw = (event) => {
    const kept = (citing.get(event.id) ?? []).map(({ note }) => note.text).join("\n");
    const state = el("span", { class: `chip ${kept ? "up" : ""}` }, kept ? "in the version" : "recall only");
    const card = eventCard(page, event, kept);
    card.querySelector(".meta").prepend(state);
    return el("article", { class: "card" }, card);
  };
  return paged(async (cursor) => {
    const reply = await get(`${page.path}/events`, { cursor, limit: 100 });
    return [reply.events.length ? underDays(reply.events, (event) => event.time, draw) : empty("No events."), reply.next];
  });
}

async function difference(page, after) {
  const older = page.versions.filter(({ version }) => version < after).map(({ version }) => version);
  if (!older.length) return el("p", { class: "quiet" }, `Version ${after} is the oldest kept, so there is nothing to compare.`);
  const before = older.includes(page.before) ? page.before : older[0];
  const diff = await get(`${page.path}/diff`, { before, after });
  const onchange = ({ target }) => (location.href = page.link({ before: target.value }));
  const options = older.map((value) => el("option", { value, selected: value === before }, `version ${value}`));
  const side = (name, list) =>
    el("section", { class: name.toLowerCase() }, el("h3", {}, `${name} (${list.length})`), list.map((note) => el("article", { class: "card" }, noteCard(note))));
  return [
    el("h2", {}, `Version ${after} against `, el("select", { onchange, "aria-label": "Compare with" }, options)),
    el("p", { class: "quiet" }, `${counted(diff.unchanged, "note")} unchanged.`),
    el("div", { class: "columns" }, side("Removed", diff.removed), side("Added", diff.added)),
  ];
}

async function versions(page) {
  if (!page.current) return empty(NO_VERSION);
  const rollBack = (version) => async () => {
    if (!confirm(`Make a copy of version ${version} current?`)) return;
    await call("POST", `${page.path}/rollback`, { version });
    await page.redraw();
  };
  const rows = page.versions.map((v, at) => [
    el("a", { href: page.link({ after: v.version, before: null }) }, `Version ${v.version}`),
    moment(v.created),
    v.trigger === "rollback" ? `rollback to ${v.parent}` : v.trigger,
    number(v.note_count),
    `${number(v.tokens)} of ${number(v.budget)}`,
    at ? el("button", { class: "link", onclick: rollBack(v.version) }, "Roll back") : el("span", { class: "chip up" }, "current"),
  ]);
  const after = page.versions.some(({ version }) => version === page.after) ? page.after : page.current.version;
  return [table(["Version", "Made", "Trigger", "Notes", "Tokens", ""], rows), await difference(page, after)];
}

async function runs(page) {
  const reply = await get(`${page.path}/runs`);
  const refused = ({ notes_refused, replies_refused }) =>
    Object.entries({ ...notes_refused, ...replies_refused }).map(([reason, count]) => `${count} ${reason}`).join(", ");
  const rows = reply.runs.map(({ cost, ...run }) => [
    moment(run.created),
    run.trigger,
    el("span", { class: `chip ${{ done: "up", failed: "down" }[run.state] ?? ""}` }, run.state),
    run.version ?? "–",
    `${cost.seconds.toFixed(1)} s`,
    cost.llm_calls ? `${counted(cost.llm_calls, "call")}, ${counted(cost.llm_input_tokens + cost.llm_output_tokens, "token")}` : "–",
    el("span", { class: "wrap" }, [run.error, run.llm_error, refused(cost) && `Refused: ${refused(cost)}`].filter(Boolean).join(" ") || "–"),
  ]);
  return rows.length ? table(["Started", "Trigger", "State", "Version", "Time", "LLM", "Problems"], rows) : empty("No runs yet.");
}

function recall(page) {
  const results = el("div", { "aria-live": "polite" });
  const onsubmit = async (event) => {
    event.preventDefault();
    const { query, budget, scope } = Object.fromEntries(new FormData(event.target));
    const reply = await call("POST", `${page.path}/recall`, { query, scope, budget: Number(budget) });
    const summary = el("p", { class: "quiet" }, `${counted(reply.notes.length, "note")}, best first, in ${counted(reply.tokens, "token")}.`);
    const prompt = el("details", { class: "card" }, el("summary", {}, "As it goes into a prompt"), el("pre", {}, reply.text));
    results.replaceChildren(el("div", {}, summary, prompt, underDays(reply.notes, (note) => note.time, await withSources(page, reply.notes))));
  };
  const scopes = { all: "Notes and events", notes: "Notes only", events: "Events only" };
  const form = el(
    "form",
    { class: "ask", onsubmit },
    el("input", { name: "query", type: "search", required: true, placeholder: "Ask what the app would ask", "aria-label": "Query" }),
    el("select", { name: "scope", "aria-label": "Scope" }, Object.entries(scopes).map(([value, text]) => el("option", { value }, text))),
    el("label", {}, el("input", { name: "budget", type: "number", min: 1, value: 300, required: true }), " tokens"),
    el("button", { class: "primary" }, "Recall"),
  );
  return [form, results];
}

export const TABS = { notes, events, versions, runs, recall };
