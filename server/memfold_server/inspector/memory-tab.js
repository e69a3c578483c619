// The Memory tab: what a prompt gets now, part by part.

import { read } from "./cache.js";
import { tokenChart, topicMap } from "./charts.js";
import { el, empty, pager, quiet, results, underHeadings } from "./dom.js";
import { counted, day, number } from "./format.js";
import { notesWithSources, promptText } from "./note.js";

const PAGE = 40;
const PARTS = {
  standing: ["Standing", "Pins, rules and lasting preferences."],
  summaries: ["Topic summaries", "An LLM wrote each item from the events beside it."],
  body: ["Body", "Everything else that is worth its tokens."],
  recent: ["Recent", "The last turns, and the events since the version."],
};

const partOf = (note) => (note.item && note.part === "body" ? "summaries" : note.part);

const FILTERS = [
  ["", "All", () => true],
  ...Object.entries(PARTS).map(([part, [title]]) => [part, title, (note) => partOf(note) === part]),
  ["outdated", "Outdated", (note) => note.replaced_by.length > 0],
];

function charts(page, topics, versions) {
  const room = document.getElementById("main").clientWidth;
  const width = (innerWidth > 1020 ? (room - 60) / 2 : room - 32) - 32;
  const map = topics.length
    ? topicMap(topics, width, Number(page.place.topic), (topic) => page.linkTo({ topic }))
    : empty("No events are alike enough to make a topic.");
  const legend = ["history", "memory", "budget"].map((name) => el("span", { class: `key ${name}` }, name));
  return el(
    "div",
    { class: "columns charts" },
    el("section", { class: "card" }, el("h2", {}, "Topics"), map),
    el("section", { class: "card" }, el("h2", {}, "Tokens by version"), tokenChart(versions.toReversed(), width), el("p", { class: "legend" }, legend)),
  );
}

function filters(page, notes, topic) {
  const link = ([part, title, test]) => {
    const count = notes.filter(test).length;
    const current = part === (page.place.part ?? "");
    const attributes = { href: page.linkTo({ topic: topic?.id, part }), "data-key": title, "aria-current": current && "true" };
    return (count > 0 || current) && el("a", attributes, title, " ", el("small", {}, number(count)));
  };
  const chosen = topic && el("span", {}, "On ", el("bdi", {}, topic.label), ". ", el("a", { href: page.linkTo({}) }, "Show every topic"));
  return el("nav", { class: "filters", "aria-label": "Parts of the memory" }, FILTERS.map(link), chosen);
}

async function sections(page, notes) {
  const cards = await notesWithSources(page, notes);
  const heading = (note) => (note.item ? (note.speaker ?? "Other items") : day(note.time));
  return [...Map.groupBy(notes.keys(), (at) => partOf(notes[at]))].map(([part, places]) =>
    el(
      "section",
      { class: `part ${part}`, "data-key": part },
      el("h2", {}, PARTS[part][0], " ", el("small", {}, PARTS[part][1])),
      underHeadings(places.map((at) => cards[at]), places.map((at) => heading(notes[at]))),
    ),
  );
}

async function list(page, notes) {
  const pages = Math.ceil(notes.length / PAGE);
  const at = Math.min(pages, Math.max(1, parseInt(page.place.page) || 1));
  const linkTo = (other) => other >= 1 && other <= pages && page.linkTo({ ...page.place, page: other });
  const shown = await sections(page, notes.slice((at - 1) * PAGE, at * PAGE));
  return [shown, pager({ "Previous notes": linkTo(at - 1), "Next notes": linkTo(at + 1) })];
}

export async function memoryTab(page) {
  const [context, { versions }] = await Promise.all([read(`${page.path}/context`), read(`${page.path}/versions`)]);
  const topics = versions.length ? (await read(`${page.path}/versions/${versions[0].version}`)).topics : [];
  const topic = topics.find(({ id }) => id === Number(page.place.topic));
  const ofTopic = context.notes.filter((note) => !topic || note.topic_id === topic.id);
  const [, , test] = FILTERS.find(([part]) => part === page.place.part) ?? FILTERS[0];
  const notes = ofTopic.filter(test);
  const { omitted } = context;
  const left = omitted.notes + omitted.events > 0 && ` The prompt has no room for ${counted(omitted.notes, "note")} and ${counted(omitted.events, "new event")}.`;
  return [
    versions.length > 0 && charts(page, topics, versions),
    filters(page, ofTopic, topic),
    quiet("Each note stands beside its events. ", el("mark", {}, "Marked words"), " are in the version, in this note or another.", left),
    results(notes.length ? await list(page, notes) : empty("The prompt gets no such notes.")),
    promptText(context.text),
  ];
}
