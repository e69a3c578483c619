// The actions that change a memory without erasing anything.

import { Refusal, call, get, segment } from "./api.js";
import { el, quiet } from "./dom.js";
import { follow } from "./following.js";
import { counted } from "./format.js";
import { ask } from "./question.js";
import { direction } from "./text.js";

const rollbackWarning = ({ summary }) =>
  summary.rolled_back_to &&
  el("p", { class: "banner" }, `This undoes the rollback to version ${summary.rolled_back_to}, because the next run makes a new version from all the events.`);

function askIfRolledBack(page, verb, action) {
  if (!page.summary.rolled_back_to) return action();
  return ask({ title: "Undo the rollback?", body: rollbackWarning(page), verb }, action);
}

export const compress = (page) =>
  askIfRolledBack(page, "Compress now", async () => {
    follow(page, await call("POST", `${page.path}/compress?create=false`, {}));
    page.changed("A run was asked for.");
  });

export const pin = (page, event) =>
  askIfRolledBack(page, event.pinned ? "Unpin" : "Pin", async () => {
    await call("PUT", `${page.path}/events/${segment(event.id)}/pin`, { pinned: !event.pinned });
    page.changed(event.pinned ? "The event is no longer pinned." : "The event is pinned.");
  });

export function rollBack(page, { version, budget }) {
  const body = [
    el("p", {}, `A copy of version ${version} becomes current, with its budget of ${counted(budget, "token")}. Later events show as new.`),
    el("p", {}, "The rollback does not last: a new event, a pin, a correction or Compress now lets a run replace it."),
  ];
  ask({ title: `Roll back to version ${version}?`, body, verb: "Roll back" }, async () => {
    await call("POST", `${page.path}/rollback`, { version });
    page.changed(`A copy of version ${version} is current.`);
  });
}

export function correct(page, event) {
  // The id is chosen once, so that trying again after a failure cannot store the correction twice.
  const id = `correction-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`;
  const body = [
    quiet("This text takes the place of the whole event, so keep what is still true. The old event stays stored, but leaves the prompt."),
    el("textarea", { name: "text", rows: 6, required: true, autofocus: true, dir: direction(event.text), "aria-label": "Corrected text" }, event.text),
    el("label", {}, el("input", { type: "checkbox", name: "today" }), " The fact has changed since, so date it today"),
    rollbackWarning(page),
  ];
  ask({ title: "Correct this event", body, verb: "Save the correction" }, async ({ text, today }) => {
    if (text === event.text) throw new Refusal("The text is unchanged.");
    // Sending an event would create an erased user again.
    if (!(await get(`${page.path}/events`, { id: event.id })).events.length) throw new Refusal("The event has been erased.");
    const correction = { ...event, id, text, time: today ? null : event.time, replaces: [event.id] };
    const receipt = await call("POST", `${page.path}/events`, { events: [correction] });
    if (receipt.conflicts.length) throw new Refusal("Your earlier wording was saved. Close this, and correct that event.");
    if (receipt.erased) throw new Refusal("The server refused the correction, because it repeats something that was erased.");
    page.changed("The correction is saved.");
  });
}
