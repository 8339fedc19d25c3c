// Makes a part of the page like a fresh copy, and keeps its elements, so that focus, folds and a cursor stay put.

/** `busy` says which fields have something typed that the copy does not know of yet. */
export function morph(shown, fresh, busy) {
  const free = [...shown.childNodes];
  const pairs = [...fresh.childNodes].map((node) => {
    const place = free.findIndex((old) => old.nodeName === node.nodeName && old.id === node.id);
    return [place < 0 ? null : free.splice(place, 1)[0], node];
  });
  for (const old of free) old.remove();
  pairs.forEach(([old, node], place) => {
    if (shown.childNodes[place] !== (old ?? node)) shown.insertBefore(old ?? node, shown.childNodes[place] ?? null);
    if (old) update(old, node, busy);
  });
}

function update(old, node, busy) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== node.data) old.data = node.data;
    return;
  }
  if ("keep" in old.dataset || (old.matches("select") && busy(old))) return;
  const [value, checked] = [node.value, node.checked];
  if (old.matches("details")) node.open = old.open || (node.open && !("troubled" in old.dataset));
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of node.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  if (!old.matches("textarea")) morph(old, node, busy);
  if (!old.matches("input:not([type=file]), select, textarea") || busy(old)) return;
  if (old.value !== value) old.value = value;
  if (old.type === "checkbox") old.checked = checked;
}
