// The Events tab: a user's history, newest first.

import { Refusal } from "./api.js";
import { el, empty, pager, quiet, results, showRefusal, underHeadings } from "./dom.js";
import { eraseConversation } from "./erasing.js";
import { eventCard } from "./event.js";
import { day } from "./format.js";
import { entriesOf, pageOfEntries } from "./history.js";

const PAGE = 50;
const MINUTE = 60_000;

function instant(date, time, later = 0) {
  if (!date) return null;
  const found = new Date(Date.parse(`${date}T${time}Z`) + later);
  if (Number.isNaN(found.getTime())) throw new Refusal("That is not a date and a time.");
  return found.toISOString();
}

function form(page) {
  const input = (name, type, label, more) => el("input", { name, type, value: page.place[name], "aria-label": label, ...more });
  const limit = (name, title) =>
    el("span", { class: "limit" }, el("span", {}, title), input(name, "date", `${title} date`), input(`${name}_time`, "time", `${title} time of day`));
  return el(
    "form",
    { class: "ask", role: "search", onsubmit: page.submit },
    input("search", "search", "Search the events", { placeholder: "Search the events", dir: "auto" }),
    input("conversation", "search", "Conversation", { placeholder: "Conversation", dir: "auto" }),
    el("div", { class: "limits" }, limit("from", "From"), limit("to", "To"), el("small", {}, "UTC"), el("button", { class: "primary" }, "Search")),
  );
}

async function load(page) {
  const { event, search, conversation, cursor, from, from_time, to, to_time } = page.place;
  if (event) return { entries: [...(await entriesOf(page, [event])).values()] };
  if ((from_time && !from) || (to_time && !to)) throw new Refusal("A time of day needs a date beside it.");
  // The last day or minute is included.
  const [since, until] = [instant(from, from_time ?? "00:00"), instant(to, to_time ?? "23:59", MINUTE)];
  return pageOfEntries(page, { search, conversation, cursor, since, until }, PAGE);
}

async function list(page) {
  const { entries, next } = await load(page);
  const { event, conversation, cursor } = page.place;
  const card = async (entry) => el("article", { class: "card", "data-key": entry.event.id }, await eventCard(page, entry));
  const cards = await Promise.all(entries.map(card));
  const erase = el("button", { class: "danger", onclick: () => eraseConversation(page, conversation) }, "Erase conversation");
  return [
    conversation && entries.length > 0 && el("p", { "data-key": "conversation" }, erase),
    entries.length ? underHeadings(cards, entries.map((entry) => day(entry.event.time))) : empty("No events were found."),
    pager({
      "Newest events": (cursor || event) && page.linkTo({ ...page.place, cursor: null, event: null }),
      "Older events": next && page.linkTo({ ...page.place, cursor: next }),
    }),
  ];
}

export async function eventsTab(page) {
  const legend = quiet("The newest come first. ", el("mark", {}, "Marked words"), " are in the version.");
  return [form(page), legend, results(await list(page).catch(showRefusal))];
}
