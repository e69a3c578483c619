// Brings the page up to date by changing only what differs, so that focus, scrolling and half-typed text survive.

const HANDLERS = ["onclick", "onchange", "onsubmit"];
// These are set on the live page: `open` by the reader, and `tabindex` when focus has to move.
const LIVE_ATTRIBUTES = ["open", "tabindex"];

// An element with a `data-key` is reused only for the same key, so a button never comes to act on another event.
const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;

function update(node, wanted) {
  if (node.nodeType === Node.TEXT_NODE) {
    if (node.data !== wanted.data) node.data = wanted.data;
    return;
  }
  const valueChanged = node.getAttribute("value") !== wanted.getAttribute("value");
  for (const name of node.getAttributeNames()) {
    if (!wanted.hasAttribute(name) && !LIVE_ATTRIBUTES.includes(name)) node.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  for (const name of HANDLERS) node[name] = wanted[name];
  updateChildren(node, [...wanted.childNodes]);
  if (valueChanged) node.value = node.getAttribute("value") ?? "";
}

function updateChildren(parent, wanted) {
  const unused = Map.groupBy(parent.childNodes, identity);
  const children = wanted.map((child) => {
    const reused = unused.get(identity(child))?.shift();
    if (reused) update(reused, child);
    return reused ?? child;
  });
  for (const node of [...unused.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = child.nextSibling;
    else parent.insertBefore(child, next);
  }
}

// Where focus may go, best first: the focused element, then the neighbours of each thing that holds it.
const placesForFocus = (node, root) =>
  node === root ? [root] : [node, node.nextElementSibling, node.previousElementSibling, ...placesForFocus(node.parentElement, root)];

export function patch(root, ...wanted) {
  const places = root.contains(document.activeElement) ? placesForFocus(document.activeElement, root) : [];
  updateChildren(root, wanted.flat(Infinity).filter(Boolean));
  const place = places.find((node) => node?.isConnected);
  if (!place || place === document.activeElement) return;
  if (place.tabIndex < 0) place.tabIndex = -1;
  place.focus({ preventScroll: true });
}
