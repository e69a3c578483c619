// Quotes events in brief, where something else refers to them.

import { el } from "./dom.js";
import { day } from "./format.js";
import { entriesOf } from "./history.js";
import { wholeText } from "./text.js";

const LONGEST = 300;

export const author = (event) => el("bdi", {}, event.speaker ?? event.role ?? "no speaker");

export function quote(event, label, href) {
  const text = event.text.length > LONGEST ? `${event.text.slice(0, LONGEST).toWellFormed()} …` : event.text;
  const date = href ? el("a", { href }, day(event.time)) : el("span", {}, day(event.time));
  return el("blockquote", {}, el("div", { class: "meta" }, label && el("b", {}, label), author(event), date), wholeText(text));
}

export async function quotesOf(page, label, ids) {
  const entries = [...(await entriesOf(page, ids)).values()];
  return entries.map(({ event }) => quote(event, label, page.linkTo({ tab: "events", event: event.id })));
}
