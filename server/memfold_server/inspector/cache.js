// Recent replies. The page is drawn every few seconds, and asks again only for what may have changed.

import { get, withQuery } from "./api.js";

const replies = new Map();
let lastState;

export function remembered(name, seconds, load) {
  for (const [other, { expires }] of replies) if (expires < Date.now()) replies.delete(other);
  if (!replies.has(name)) {
    const entry = { reply: load(), expires: Infinity };
    replies.set(name, entry);
    entry.reply.then(
      () => (entry.expires = Date.now() + seconds * 1000),
      () => (entry.expires = 0),
    );
  }
  return replies.get(name).reply;
}

export const read = (path, query) => remembered(withQuery(path, query), 15, () => get(path, query));

export const forget = () => replies.clear();

// A run's progress is left out of the comparison, because the memory changes only when the run ends.
export function forgetIfChanged(summary) {
  const state = JSON.stringify({ ...summary, open_run: summary?.open_run?.id });
  if (state !== lastState) forget();
  lastState = state;
}
