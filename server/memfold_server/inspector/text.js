// Draws a user's text in its own direction, with parts of it marked.

import { el } from "./dom.js";
import { isOpen, opener } from "./opened.js";

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;
const EXCERPT = 600;

// Most words decide. The browser's own guess goes by the first letter, which may be that of a foreign name.
export function direction(text) {
  const words = text.slice(0, EXCERPT).match(/[\p{L}\p{M}]+/gu) ?? [];
  return 2 * words.filter((word) => RIGHT_TO_LEFT.test(word)).length > words.length ? "rtl" : "ltr";
}

// The server counts spans in code points, and a JavaScript string counts an emoji as two.
function marked(text, spans, tag, start, end) {
  const points = Array.from(text.slice(0, 2 * end + 2));
  const between = (from, to) => points.slice(Math.max(from, start), Math.min(to, end)).join("");
  const pieces = spans.map(([from, to], at) => [between(spans[at - 1]?.[1] ?? 0, from), between(from, to) && el(tag, {}, between(from, to))]);
  return [start > 0 && "… ", pieces, between(spans.at(-1)?.[1] ?? 0, end), points.length > end && " …"];
}

export const wholeText = (text, spans = [], tag = "mark") =>
  el("p", { class: "text", dir: direction(text) }, marked(text, spans, tag, 0, text.length));

// A long text is cut to the stretch where its marks begin, with a button that opens all of it.
export function foldedText(page, name, text, spans = []) {
  if (text.length <= 1.5 * EXCERPT) return wholeText(text, spans);
  const start = spans[0]?.[0] > EXCERPT / 2 ? spans[0][0] - 60 : 0;
  const shown = isOpen(name)
    ? wholeText(text, spans)
    : el("p", { class: "text", dir: direction(text) }, marked(text, spans, "mark", start, start + EXCERPT));
  return [shown, opener(page, name, "Show the whole text", "Show less")];
}
