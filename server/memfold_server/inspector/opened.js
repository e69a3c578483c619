// What the reader has opened on the page, such as a long text or an event's reasons.

import { el } from "./dom.js";

const opened = new Set();

export const isOpen = (name) => opened.has(name);

export const closeAll = () => opened.clear();

export function opener(page, name, label, labelWhenOpen = label) {
  const onclick = () => {
    if (!opened.delete(name)) opened.add(name);
    page.redraw();
  };
  const attributes = { class: "link", "data-key": name, "aria-expanded": String(isOpen(name)), onclick };
  return el("button", attributes, isOpen(name) ? labelWhenOpen : label);
}
