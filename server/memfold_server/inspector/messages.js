// The two messages at the foot of the window: why the page is out of date, and how the last action ended.

import { el } from "./dom.js";
import { patch } from "./patch.js";

const [problem, notice] = ["problem", "notice"].map((id) => document.getElementById(id));

export const showProblem = (text) => patch(problem, text && el("p", { class: "message failed" }, text));

export const clearNotice = () => notice.replaceChildren();

export function showNotice(text, kind = "") {
  const dismiss = el("button", { class: "link", onclick: clearNotice }, "Dismiss");
  notice.replaceChildren(el("p", { class: `message ${kind}` }, el("span", {}, text), dismiss));
}
