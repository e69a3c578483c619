// Builds the page's elements. Strings only ever become text nodes, so a memory that holds markup stays text.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

export const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const number = (value) => value.toLocaleString("en");

export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export const moment = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

// An event shows under its own day, whatever the reader's time zone.
export const day = (time) => new Date(time.slice(0, 10)).toLocaleDateString("en-GB", { dateStyle: "long", timeZone: "UTC" });

export const hue = (topic) => (topic ? `hue-${topic % 8}` : "");

export const empty = (text) => el("p", { class: "empty" }, text);

export function table(heads, rows) {
  const head = el("thead", {}, el("tr", {}, heads.map((text) => el("th", { scope: "col" }, text))));
  const body = el("tbody", {}, rows.map((cells) => el("tr", {}, cells.map((cell) => el("td", {}, cell)))));
  return el("div", { class: "card scroll" }, el("table", {}, head, body));
}

export function underDays(items, timeOf, draw) {
  let last;
  return items.map((item) => {
    const title = day(timeOf(item));
    const heading = title !== last && el("h3", {}, title);
    last = title;
    return [heading, draw(item)];
  });
}

// A list that loads its next page when asked. `load(cursor)` gives [nodes, next cursor].
export async function paged(load, cursor = null) {
  const [nodes, next] = await load(cursor);
  const onclick = async ({ target }) => {
    target.disabled = true;
    target.replaceWith(await paged(load, next));
  };
  return el("div", {}, nodes, next != null && el("button", { class: "more", onclick }, "Show more"));
}
