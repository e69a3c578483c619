// Calls to the server. The key is kept for this tab only.

// A page uses one key for its whole life. Another key may be another tenant's, where the same names mean other people,
// so typing one loads the page afresh, and no request or button of the old page is carried over.
const key = sessionStorage.getItem("key");
const dialog = document.getElementById("unlock");

function askForKey() {
  const field = document.getElementById("key");
  const reason = key ? "That key is unknown or revoked, so the request was not carried out." : "It is kept in this tab, until you close it.";
  document.getElementById("unlock-reason").textContent = reason;
  dialog.onclose = () => {
    // A key is printable ASCII, and a header cannot hold other characters.
    sessionStorage.setItem("key", field.value.replace(/[^ -~]/g, "").trim());
    location.reload();
  };
  if (!dialog.open) dialog.showModal();
}

export async function call(method, path, body) {
  const headers = { ...(key && { Authorization: `Bearer ${key}` }), ...(body && { "Content-Type": "application/json" }) };
  const reply = await fetch(path, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error("Cannot reach the server. Is memfold serve running?");
  });
  if (reply.status === 401) {
    askForKey();
    return new Promise(() => {}); // This promise never settles, because the page is about to reload.
  }
  if (!reply.ok) throw Object.assign(new Error((await reply.json()).detail), { status: reply.status });
  return reply.status === 204 ? null : reply.json();
}

export function get(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value ?? []].flat().map((one) => [name, one]));
  return call("GET", `${path}?${new URLSearchParams(pairs)}`);
}

// A browser resolves "." and ".." even when they are encoded, so such a name would reach another route.
export function segment(name) {
  if (name === "." || name === "..") throw new Error(`A browser cannot address "${name}". Use the command line.`);
  return encodeURIComponent(name);
}
