// The list of users, and the search above it.

import { addressOf, place } from "./address.js";
import { get } from "./api.js";
import { remembered } from "./cache.js";
import { el } from "./dom.js";
import { number } from "./format.js";
import { patch } from "./patch.js";

export const find = document.getElementById("find");
const list = document.getElementById("users");

function item({ user, events }) {
  const attributes = { href: addressOf({ user }), title: user, "aria-current": user === place().user && "page" };
  return el("li", { "data-key": user }, el("a", attributes, el("bdi", {}, user), events != null && el("small", {}, number(events))));
}

// Returns the users that it lists. A key for one user, named by `only`, cannot list the others.
export async function drawUsers(only) {
  const search = find.value.trim();
  find.hidden = Boolean(only);
  const { users, next } = only ? { users: [{ user: only }] } : await remembered(`users ${search}`, 5, () => get("v1/users", { search, limit: 50 }));
  const hint = next ? "Type to find the others." : search && !users.length && "No user has that in their name.";
  if (search === find.value.trim()) patch(list, users.map(item), hint && el("li", { class: "quiet" }, hint));
  return users;
}
