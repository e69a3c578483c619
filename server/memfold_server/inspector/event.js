// Draws one event with its state, what it replaced or was replaced by, and its buttons.

import { correct, pin } from "./changes.js";
import { chip, el, showRefusal } from "./dom.js";
import { eraseEvent } from "./erasing.js";
import { clock, day } from "./format.js";
import { isOpen, opener } from "./opened.js";
import { author, quotesOf } from "./quotes.js";
import { reasonsFor } from "./reasons.js";
import { foldedText } from "./text.js";

const STATES = {
  in_version: ["in the version", "good"],
  new: ["new, in the prompt", "good"],
  new_not_fitting: ["new, no room in the prompt", "warn"],
  recall_only: ["recall only", ""],
  replaced: ["replaced", "warn"],
  forgotten: ["forgotten on request", "warn"],
  set_aside: ["set aside", "bad"],
  unprocessed: ["not processed yet", ""],
};

function details(page, { event, state, summarised, pin_left_out }) {
  const { conversation } = event;
  return el(
    "div",
    { class: "meta about" },
    chip(...STATES[state]),
    summarised && chip("summarised", "good"),
    event.pinned && (pin_left_out ? chip("pinned, but does not fit", "bad") : chip("pinned", state === "replaced" ? "" : "good")),
    author(event),
    el("time", { datetime: event.time }, `${day(event.time)}, ${clock(event.time)}`),
    conversation && el("a", { class: "name", href: page.linkTo({ tab: "events", conversation }), title: "Show this conversation" }, el("bdi", {}, conversation)),
    el("bdi", { class: "name", title: event.id }, event.id),
  );
}

// One event can stand beside several notes. `within` tells its cards apart, so that each opens by itself.
export async function eventCard(page, entry, within = "") {
  const { event, state, marks, replaced_by } = entry;
  const name = `${within} ${event.id}`;
  const button = (label, action, kind = "") => el("button", { class: `link ${kind}`, "data-key": action.name, onclick: () => action(page, event) }, label);
  const buttons = el(
    "div",
    { class: "actions" },
    opener(page, `why ${name}`, "Why"),
    (event.pinned || state !== "replaced") && button(event.pinned ? "Unpin" : "Pin", pin),
    state !== "replaced" && button("Correct", correct),
    button("Erase", eraseEvent, "danger"),
  );
  return el(
    "div",
    { class: `event ${state}`, "data-key": event.id },
    el("div", { class: "said", "data-key": "said" }, foldedText(page, `text ${name}`, event.text, marks)),
    await quotesOf(page, "Replaced by", replaced_by),
    await quotesOf(page, "Replaces", event.replaces),
    el("footer", {}, details(page, entry), buttons),
    isOpen(`why ${name}`) && (await reasonsFor(page, event).catch(showRefusal)),
  );
}
