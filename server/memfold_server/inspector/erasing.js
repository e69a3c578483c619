// Erases an event, a conversation or a user, after showing what will go.

import { call, get, segment } from "./api.js";
import { el, quiet } from "./dom.js";
import { counted } from "./format.js";
import { ask } from "./question.js";
import { quote } from "./quotes.js";

const FOR_GOOD = "Erasure reaches every version, and cannot be undone.";
const QUOTED = 3;

const quotes = (events) => events.map((event) => quote(event));

export async function eraseEvent(page, event) {
  const pathOf = ({ id }) => `${page.path}/events/${segment(id)}`;
  const { events: replies } = await get(`${pathOf(event)}/replies`);
  if (!page.isShown()) return;
  const offer = replies.length > 0 && [
    el("label", {}, el("input", { type: "checkbox", name: "replies" }), ` Also erase ${counted(replies.length, "reply", "replies")}, which may repeat it`),
    quotes(replies),
  ];
  ask({ title: "Erase this event?", body: [quote(event), offer, quiet(FOR_GOOD)], verb: "Erase", danger: true }, async (chosen) => {
    // The event goes last. If a request fails, the event is still there to find its replies by.
    const events = [...(chosen.replies ? replies : []), event];
    for (const one of events) await call("DELETE", pathOf(one));
    page.changed(`Erased ${counted(events.length, "event")}.`);
  });
}

export async function eraseConversation(page, conversation) {
  const path = `${page.path}/conversations/${segment(conversation)}`;
  const { events, next } = await get(`${page.path}/events`, { conversation, limit: 100 });
  if (!page.isShown()) return;
  const size = el("p", {}, el("bdi", {}, conversation), ` has ${next ? "over " : ""}${counted(events.length, "event")}, and begins:`);
  const body = [size, quotes(events.slice(0, QUOTED)), quiet(FOR_GOOD)];
  ask({ title: "Erase this whole conversation?", body, verb: "Erase", danger: true }, async () => {
    await call("DELETE", path);
    page.changed("Erased the conversation.");
  });
}

export async function eraseUser(page) {
  const { events } = await get(`${page.path}/events`, { order: "desc", limit: QUOTED });
  if (!page.isShown()) return;
  const size = el("p", {}, el("bdi", {}, page.user), ` has ${counted(page.summary.events, "event")}.`, events.length > 0 && " The newest are:");
  ask({ title: "Erase this user?", body: [size, quotes(events), quiet(FOR_GOOD)], verb: "Erase", danger: true }, async () => {
    await call("DELETE", page.path);
    page.changed("Erased the user.");
  });
}
