// The address holds all that the page shows: `#ID` for a product, or `#view=…&q=…` for a list.

export function readAddress() {
  const hash = location.hash.slice(1);
  if (!hash || hash.includes("=")) return Object.fromEntries(new URLSearchParams(hash));
  return {
    product: new URLSearchParams(`id=${hash.replace(/[+&]/g, encodeURIComponent)}`).get("id"),
  };
}

export function addressOf(state) {
  const entries = Object.entries(state).filter(([, value]) => value);
  const isProduct = entries.length === 1 && state.product;
  return `#${isProduct ? encodeURIComponent(state.product) : new URLSearchParams(entries)}`;
}

/** With `replace`, Back skips the present address. */
export function go(state, replace = false) {
  history[replace ? "replaceState" : "pushState"](null, "", addressOf(state));
  redraw();
}

export const redraw = () => dispatchEvent(new Event("redraw"));
