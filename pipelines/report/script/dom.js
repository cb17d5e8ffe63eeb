// A shop's text reaches the page only through `element`, as text nodes and properties.

export const byId = (id) => document.getElementById(id);
export const count = new Intl.NumberFormat("en").format;
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const money = new Intl.NumberFormat("en", {
  minimumFractionDigits: 2,
  maximumFractionDigits: 2,
}).format;

/** `element("p.quiet", {properties}, ...children)`. Children that are null or false are left out. */
export function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  if (children[0]?.constructor === Object) Object.assign(node, children.shift());
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat().filter((child) => child || child === 0));
  return node;
}

export function button(text, ariaLabel, onclick) {
  return element("button", { type: "button", ariaLabel, onclick }, text);
}
