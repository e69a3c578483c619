// Loads events together with their states.

import { read } from "./cache.js";

// The ids go in the URL, and proxies limit its length.
const IDS_IN_A_REQUEST = 25;

// Returns a map from each id to its entry. An id that was erased or never sent is missing from it.
export async function entriesOf(page, ids) {
  const unique = [...new Set(ids)];
  const batches = Map.groupBy(unique, (_, at) => Math.floor(at / IDS_IN_A_REQUEST)).values();
  const replies = await Promise.all([...batches].map((id) => read(`${page.path}/history`, { id })));
  return new Map(replies.flatMap((reply) => reply.entries).map((entry) => [entry.event.id, entry]));
}

// A search reads only a stretch of the history in each request, so filling a page may take several.
export async function pageOfEntries(page, query, size) {
  const entries = [];
  let cursor = query.cursor;
  do {
    const reply = await read(`${page.path}/history`, { ...query, order: "desc", cursor, limit: size - entries.length });
    entries.push(...reply.entries);
    cursor = reply.next;
  } while (cursor && entries.length < size && page.isWanted());
  return { entries, next: cursor };
}
