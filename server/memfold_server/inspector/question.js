// Asks before an action. The question stays open until the action has worked, so a failure cannot pass unseen.

import { Refusal } from "./api.js";
import { el } from "./dom.js";

const dialog = document.getElementById("question");

// A request that got no answer may still have reached the server. Every action is safe to repeat.
export const failureOf = (error) =>
  error instanceof Refusal ? error.message : `${error.message} This may not have been carried out, so try again.`;

// The browser gives the focus back to the button that asked, but an update may have removed that button meanwhile.
function close() {
  dialog.close();
  const main = document.getElementById("main");
  if (!main.contains(document.activeElement)) (main.querySelector(".results") ?? main).focus({ preventScroll: true });
}

// `action` is called with the values of the fields in `body`.
export function ask({ title, body, verb, danger = false }, action) {
  const failure = el("p", { class: "danger", role: "alert" });
  const onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    [form.ariaBusy, failure.textContent] = ["true", ""];
    try {
      await action(Object.fromEntries(new FormData(form)));
      if (form.isConnected) close();
    } catch (error) {
      [form.ariaBusy, failure.textContent] = [null, failureOf(error)];
      if (!form.isConnected) throw error; // The reader closed the question, so the page reports it.
    }
  };
  const cancel = el("button", { type: "button", autofocus: true, onclick: close }, "Cancel");
  const buttons = el("div", { class: "buttons" }, cancel, el("button", { class: danger ? "primary danger" : "primary" }, verb));
  const form = el("form", { onsubmit }, el("h2", { id: "question-title" }, title), body, failure, buttons);
  dialog.replaceChildren(form);
  dialog.showModal();
}

dialog.onclose = () => dialog.open || dialog.replaceChildren();
addEventListener("hashchange", () => dialog.close());
