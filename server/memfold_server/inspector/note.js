// Draws notes beside the events that they came from.

import { chip, el, hue } from "./dom.js";
import { eventCard } from "./event.js";
import { entriesOf } from "./history.js";
import { isOpen, opener } from "./opened.js";
import { quotesOf } from "./quotes.js";
import { foldedText } from "./text.js";

const SOURCES_SHOWN = 2;
const KINDS = { verbatim: "word for word", extract: "extract", summary: "summary item" };

// A note has no id. Its newest source stays the same when a run rewords it, so its card keeps the focus.
const nameOf = (note) => `note ${note.sources.at(-1)}`;

const shownSources = (note) => (isOpen(nameOf(note)) ? note.sources : note.sources.slice(-SOURCES_SHOWN));

export const noteDetails = (note, ...more) =>
  el(
    "div",
    { class: "meta" },
    note.speaker && el("b", {}, el("bdi", {}, note.speaker)),
    note.topic && chip(el("bdi", {}, note.topic), `topic ${hue(note.topic_id)}`),
    el("span", {}, KINDS[note.kind] ?? `${note.period} digest`),
    note.replaced_by.length > 0 && chip("outdated", "warn"),
    note.score > 0 && el("span", {}, `score ${note.score.toFixed(2)}`),
    more,
  );

async function pair(page, note, entries) {
  const name = nameOf(note);
  const sources = shownSources(note).filter((id) => entries.has(id));
  const cards = await Promise.all(sources.map((id) => eventCard(page, entries.get(id), `${name} ${note.text.slice(0, 40)}`)));
  const all = note.sources.length > SOURCES_SHOWN && opener(page, name, `Show all ${note.sources.length} sources`, "Show fewer sources");
  const changes = await quotesOf(page, "Changed by", note.replaced_by);
  return el(
    "article",
    { class: "card pair", "data-key": name },
    el("div", { class: "note" }, foldedText(page, `text ${name}`, note.text), noteDetails(note), changes),
    el("div", { class: "sources" }, all, cards),
  );
}

export async function notesWithSources(page, notes) {
  const entries = await entriesOf(page, notes.flatMap(shownSources));
  return Promise.all(notes.map((note) => pair(page, note, entries)));
}

export const promptText = (text) =>
  el("details", { class: "card" }, el("summary", {}, "The text that the model gets"), el("pre", {}, text));
