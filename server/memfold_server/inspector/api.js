// Calls to the server. The key is kept for this tab only.

const dialog = document.getElementById("unlock");
let asking;

function askForKey(wasRefused) {
  asking ??= new Promise((resolve) => {
    const field = document.getElementById("key");
    const reason = wasRefused ? "That key is unknown or revoked." : "It is kept in this tab, until you close it.";
    document.getElementById("unlock-reason").textContent = reason;
    dialog.onclose = () => {
      // A header can hold nothing else, and neither does a key.
      sessionStorage.setItem("key", field.value.replace(/[^ -~]/g, "").trim());
      field.value = "";
      asking = null;
      resolve();
    };
    dialog.showModal();
  });
  return asking;
}

export async function call(method, path, body) {
  const key = sessionStorage.getItem("key");
  const headers = { ...(key && { Authorization: `Bearer ${key}` }), ...(body && { "Content-Type": "application/json" }) };
  const reply = await fetch(path, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error("Cannot reach the server. Is memfold serve running?");
  });
  if (reply.status === 401) {
    if (key === sessionStorage.getItem("key")) await askForKey(Boolean(key));
    return call(method, path, body);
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
