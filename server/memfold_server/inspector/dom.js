// Builds the page's elements. Strings only ever become text nodes, so a memory that holds markup stays text.

import { Refusal } from "./api.js";

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat(Infinity).filter((child) => child != null && child !== false && child !== ""));
  return node;
}

export const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const hue = (topic) => (topic ? `hue-${topic % 8}` : "");

export const chip = (text, tint = "") => el("span", { class: `chip ${tint}` }, text);

export const quiet = (...children) => el("p", { class: "quiet" }, children);

export const empty = (...children) => el("p", { class: "empty" }, children);

// Shows a refusal in the place of what was asked for, so that the form above it can be corrected.
export function showRefusal(error) {
  if (!(error instanceof Refusal)) throw error;
  return el("p", { class: "empty danger" }, error.message);
}

// Each row is [key, ...cells]. On a phone a row becomes a list, in which each cell shows its column's head.
export function table(heads, rows) {
  const head = el("thead", {}, el("tr", {}, heads.map((text) => el("th", { scope: "col" }, text))));
  const row = ([key, ...cells]) => el("tr", { "data-key": key }, cells.map((cell, at) => el("td", { "data-head": heads[at] }, cell)));
  return el("div", { class: "card scroll" }, el("table", {}, head, el("tbody", {}, rows.map(row))));
}

export function select(attributes, labels, chosen) {
  const option = ([value, label]) => el("option", { value, selected: value === chosen }, label);
  return el("select", { ...attributes, value: chosen }, labels.map(option));
}

// Puts a heading before each card whose title differs from that of the card before it.
export const underHeadings = (cards, titles) =>
  cards.map((card, at) => [titles[at] !== titles[at - 1] && el("h3", {}, el("bdi", {}, titles[at])), card]);

// Links to other pages of a list, given as {label: address}. Following one moves to the top of the list.
export function pager(links) {
  const onclick = () => {
    const list = document.querySelector(".results");
    list.focus();
    list.scrollIntoView();
  };
  return el("p", { class: "pager" }, Object.entries(links).map(([label, href]) => href && el("a", { href, onclick }, label)));
}

export const results = (...children) => el("div", { class: "results", "data-key": "results", tabindex: -1 }, children);
