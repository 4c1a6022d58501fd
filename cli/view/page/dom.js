// Users' text only ever becomes a text node or a field's value here, and never markup.

const { document } = globalThis;

export const byId = (id) => document.getElementById(id);

/** Appends a new element with these properties, and returns it. */
export function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

/** With three significant digits. */
export function short(number) {
  if (!Number.isFinite(number)) return "–";
  return Math.abs(number) >= 1000 ? number.toFixed(0) : number.toPrecision(3);
}

export function tell(message) {
  byId("message").textContent = message;
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
