// The Versions tab: the versions that are kept, and what differs between two of them.

import { read } from "./cache.js";
import { rollBack } from "./changes.js";
import { chip, el, empty, quiet, results, select, table } from "./dom.js";
import { counted, moment, number } from "./format.js";
import { noteDetails } from "./note.js";
import { wholeText } from "./text.js";

function changes(page, { lost, gained, reworded, unchanged }) {
  const source = (note) => el("a", { href: page.linkTo({ tab: "events", event: note.sources.at(-1) }) }, "Show its event");
  const single = (note) => el("article", { class: "card" }, wholeText(note.text), noteDetails(note, source(note)));
  const side = (note, spans, tag) => el("div", {}, wholeText(note.text, spans, tag), noteDetails(note));
  const pair = ({ before, after, removed, added }) =>
    el("article", { class: "card pair even" }, side(before, removed, "del"), side(after, added, "ins"));
  const section = (title, items, draw) =>
    items.length > 0 && el("section", { class: title.toLowerCase() }, el("h3", {}, `${title} (${number(items.length)})`), items.map(draw));
  return [
    quiet(`${counted(lost.length, "note")} lost, ${number(gained.length)} gained, ${number(reworded.length)} reworded and ${number(unchanged)} unchanged.`),
    section("Lost", lost, single),
    section("Gained", gained, single),
    section("Reworded", reworded, pair),
  ];
}

async function comparison(page, numbers) {
  const after = numbers.find((version) => version === Number(page.place.after)) ?? numbers[0];
  const older = numbers.filter((version) => version < after);
  if (!older.length) return quiet(`Version ${after} is the oldest kept, so there is nothing to compare it with.`);
  const before = older.find((version) => version === Number(page.place.before)) ?? older[0];
  const onchange = ({ target }) => (location.hash = page.linkTo({ tab: "versions", after, before: target.value }));
  const choice = select({ onchange, "aria-label": "Compare with" }, older.map((version) => [version, `version ${version}`]), before);
  return [el("h2", {}, `Version ${after} against `, choice), results(changes(page, await read(`${page.path}/diff`, { before, after })))];
}

export async function versionsTab(page) {
  const { versions } = await read(`${page.path}/versions`);
  if (!versions.length) return empty("There is no version yet. One is made when a threshold is crossed, or with Compress now.");
  const rows = versions.map((one, at) => [
    one.version,
    el("a", { href: page.linkTo({ tab: "versions", after: one.version }) }, `Version ${one.version}`),
    moment(one.created),
    one.trigger === "rollback" ? `rollback to ${one.parent}` : one.trigger,
    number(one.note_count),
    `${number(one.tokens)} of ${number(one.budget)}`,
    at ? el("button", { class: "link", onclick: () => rollBack(page, one) }, "Roll back") : chip("current", "good"),
  ]);
  return [table(["Version", "Made", "Trigger", "Notes", "Tokens", "State"], rows), await comparison(page, versions.map((one) => one.version))];
}
