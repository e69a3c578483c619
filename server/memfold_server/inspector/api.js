// Calls to the server.

import { demandKey, key } from "./key.js";

// memfold understood the request and refused it, so sending it again would not help.
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export async function call(method, path, body, seconds = 60) {
  const headers = { ...(key && { Authorization: `Bearer ${key}` }), ...(body && { "Content-Type": "application/json" }) };
  const signal = AbortSignal.timeout(seconds * 1000);
  const reply = await fetch(path, { method, headers, body: body && JSON.stringify(body), cache: "no-store", signal }).catch(() => {
    throw new Error(signal.aborted ? `The server did not answer within ${seconds} seconds.` : "The server cannot be reached.");
  });
  if (reply.status === 204) return null;
  if (reply.status === 401) {
    demandKey();
    return new Promise(() => {}); // This promise never settles, because the page is about to reload.
  }
  // A proxy in front of the server answers with a page of its own while the server is down.
  const content = await reply.json().catch(() => null);
  if (reply.ok && content) return content;
  if (!content?.code) throw new Error(`The server cannot be reached: the reply (HTTP ${reply.status}) was not memfold's.`);
  throw reply.status < 500 ? new Refusal(content.detail, reply.status) : new Error(content.detail);
}

// Empty values are left out, and a list repeats its name.
export function withQuery(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value || []].flat().map((one) => [name, one]));
  return `${path}?${new URLSearchParams(pairs)}`;
}

export const get = (path, query) => call("GET", withQuery(path, query));

// A browser resolves "." and ".." even when they are encoded, so such a name would reach another route.
export function segment(name) {
  if (name === "." || name === "..") throw new Refusal(`A browser cannot address "${name}". Use the command line.`);
  return encodeURIComponent(name);
}
