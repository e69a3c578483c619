// Says what became of each statement in an event, and why.

import { segment } from "./api.js";
import { read } from "./cache.js";
import { chip, el, quiet } from "./dom.js";
import { quotesOf } from "./quotes.js";
import { wholeText } from "./text.js";

const VERDICTS = {
  kept: ["kept", "good"],
  summarised: ["summarised", "good"],
  repeat: ["told elsewhere", "good"],
  replaced: ["replaced", "warn"],
  forgotten: ["forgotten", "warn"],
  left_out: ["left out", ""],
  set_aside: ["set aside", "bad"],
  unprocessed: ["not processed yet", ""],
};

function factors(reasons) {
  const list = (title, test) => {
    const names = Object.keys(reasons).filter((name) => test(reasons[name]));
    return names.length > 0 && el("span", {}, `${title}: ${names.join(", ")}.`);
  };
  return el("p", { class: "meta" }, list("In its favour", (factor) => factor > 1), list("Against it", (factor) => factor < 1));
}

async function statement(page, { text, verdict, explanation, note, because_of, reasons }) {
  return el(
    "li",
    {},
    wholeText(text),
    el("p", { class: "verdict" }, chip(...VERDICTS[verdict]), " ", explanation),
    note && verdict !== "kept" && el("blockquote", {}, wholeText(note.text)),
    await quotesOf(page, null, because_of),
    factors(reasons),
  );
}

export async function reasonsFor(page, event) {
  const { statements, state, complete } = await read(`${page.path}/events/${segment(event.id)}/reasons`);
  const nothing = state === "unprocessed" ? "This event is not processed yet." : "A run finds no statement to weigh in this event.";
  return el(
    "div",
    { class: "reasons", "data-key": "reasons" },
    statements.length ? el("ul", {}, await Promise.all(statements.map((one) => statement(page, one)))) : quiet(nothing),
    !complete && quiet("The event is so long that only its first statements are listed."),
  );
}
