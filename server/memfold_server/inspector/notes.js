// Draws notes beside the events that they came from.

import { call, get, segment } from "./api.js";
import { counted, el, hue } from "./dom.js";

const WORDS = /(\p{Script=Han}|[\p{L}\p{N}\p{M}'’]+)/u;
const LONGEST_SHOWN = 4000;
const normal = (word) => word.toLowerCase().replaceAll("’", "'");

// Marks the words of an event's text that its notes kept. A single common word does not count as a match.
function withKeptWords(text, keptText) {
  const kept = keptText.split(WORDS).filter((_, at) => at % 2).map(normal);
  const pairs = new Set(kept.slice(1).map((word, at) => `${kept[at]} ${word}`));
  const alone = new Set(kept.filter((word) => word.length > 4 || kept.length === 1));
  const pieces = text.slice(0, LONGEST_SHOWN).split(WORDS);
  const word = (at) => normal(pieces[at] ?? "");
  const isKept = (at) => alone.has(word(at)) || pairs.has(`${word(at - 2)} ${word(at)}`) || pairs.has(`${word(at)} ${word(at + 2)}`);
  const runs = [];
  pieces.forEach((piece, at) => {
    const marked = at % 2 ? isKept(at) : isKept(at - 1) && (isKept(at + 1) || at + 1 === pieces.length);
    if (runs.at(-1)?.marked === marked) runs.at(-1).text += piece;
    else runs.push({ marked, text: piece });
  });
  const rest = text.length > LONGEST_SHOWN && ` … and ${counted(text.length - LONGEST_SHOWN, "more character")}`;
  return [runs.map((run) => (run.marked ? el("mark", {}, run.text) : run.text)), rest];
}

function reasonList({ statements }) {
  const chip = ([reason, factor]) => el("span", { class: `chip ${factor > 1 ? "up" : "down"}` }, `${reason} ×${factor.toFixed(1)}`);
  const items = statements.map(({ text, reasons }) => el("li", {}, el("span", { dir: "auto" }, text), " ", Object.entries(reasons).map(chip)));
  return el("ul", { class: "reasons" }, items.length ? items : el("li", {}, "Only a greeting, or lines that the memory already had."));
}

export function eventCard(page, event, keptText) {
  const path = () => `${page.path}/events/${segment(event.id)}`;
  const why = async ({ target }) => {
    target.disabled = true;
    card.append(reasonList(await get(`${path()}/reasons`)));
  };
  const pin = async () => {
    await call("PUT", `${path()}/pin`, { pinned: !event.pinned });
    await page.afterRun();
  };
  const erase = async () => {
    if (!confirm(`Erase event ${event.id} from every version? This cannot be undone.`)) return;
    await call("DELETE", path());
    await page.afterRun();
  };
  const card = el(
    "div",
    { class: "event" },
    el("p", { class: "said", dir: "auto" }, withKeptWords(event.text, keptText)),
    el(
      "div",
      { class: "meta" },
      el("span", { class: "id" }, [event.speaker ?? event.role, event.id].filter(Boolean).join(" · ")),
      el("button", { class: "link", onclick: why }, "Why"),
      el("button", { class: "link", onclick: pin }, event.pinned ? "Unpin" : "Pin"),
      el("button", { class: "link danger", onclick: erase }, "Erase"),
    ),
  );
  return card;
}

export function noteCard(note) {
  return el(
    "div",
    { class: "note" },
    el("p", { dir: "auto" }, note.speaker && [el("b", {}, `${note.speaker}:`), " "], note.text),
    el(
      "div",
      { class: "meta" },
      note.topic && el("span", { class: `chip ${hue(note.topic_id)}` }, note.topic),
      el("span", {}, note.kind === "digest" ? `${note.period} digest` : note.kind),
      note.pinned && el("span", { class: "chip up" }, "pinned"),
    ),
  );
}

const SOURCES_SHOWN = 3;

// Loads the sources of these notes, and returns a function that draws a note beside its sources.
export async function withSources(page, notes) {
  const id = [...new Set(notes.flatMap((note) => note.sources.slice(-SOURCES_SHOWN)))];
  const batches = Array.from({ length: Math.ceil(id.length / 25) }, (_, at) => id.slice(25 * at, 25 * at + 25));
  const found = await Promise.all(batches.map((some) => get(`${page.path}/events`, { id: some })));
  const events = new Map(found.flatMap((reply) => reply.events).map((event) => [event.id, event]));
  return (note) => {
    const shown = note.sources.slice(-SOURCES_SHOWN).filter((source) => events.has(source));
    const others = note.sources.length - shown.length;
    const sources = shown.map((source) => eventCard(page, events.get(source), note.text));
    const rest = others > 0 && el("p", { class: "meta" }, `and ${counted(others, "earlier event")}`);
    return el("article", { class: "card pair" }, noteCard(note), el("div", { class: "sources" }, sources, rest));
  };
}
