// Every node is built here, and a string only ever becomes a text node.

export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    // The policy forbids a style attribute, but not setting its properties.
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return put(node, children);
}

/** Replaces a node's children. Lists are flattened, and false, null and undefined are left out. */
export function put(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return node;
}

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (label, click, attributes = {}) => html("button", { type: "button", click, ...attributes }, label);

export const heading = (...titles) => html("thead", {}, html("tr", {}, titles.map((one) => html("th", { scope: "col" }, one))));

/** The service's messages put commands between backticks. */
export const prose = (message) => message.split("`").map((part, at) => (at % 2 ? html("code", {}, part) : part));

export function save(name, blob) {
  const href = URL.createObjectURL(blob);
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Without the byte order mark, Excel misreads names that are not ASCII. */
export const csvButton = (label, name, csv) => button(label, () => save(name, new Blob(["\ufeff", csv], { type: "text/csv" })));
