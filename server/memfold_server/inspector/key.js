// The API key, which is kept for this tab only.

// A page uses one key for its whole life. Another key may be another tenant's, where the same names mean other people,
// so typing one loads the page afresh, and no request or button of the old page is carried over.
export const key = sessionStorage.getItem("key");

const [dialog, field, reason, cancel] = ["unlock", "key", "unlock-reason", "keep-key"].map((id) => document.getElementById(id));
const KEPT = "The key is kept in this tab, until you close it.";

function open(text) {
  reason.textContent = text;
  if (!dialog.open) dialog.showModal();
}

// The server refused the key, so the page cannot go on without another.
export function demandKey() {
  cancel.hidden = true;
  dialog.onclose = () => location.reload();
  open(key ? "That key is unknown or revoked, so the request was not carried out." : `This server needs one. ${KEPT}`);
}

document.getElementById("change-key").onclick = () => open(`${KEPT} Leave the field empty to forget the present key.`);
cancel.onclick = () => dialog.close();
field.form.onsubmit = (event) => {
  event.preventDefault();
  // A key is printable ASCII, and a header cannot hold other characters.
  sessionStorage.setItem("key", field.value.replace(/[^ -~]/g, "").trim());
  location.reload();
};
