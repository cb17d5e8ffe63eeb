// Drawing what the address names, and keeping the address in step with the controls.
import { addressOf, go, readAddress } from "./address.js";
import { byId, count, element, fill } from "./dom.js";
import { draft } from "./draft.js";
import { rulesView } from "./rules.js";
import { browseView, FILTERS, offeredView, productView } from "./views.js";

const VIEWS = {
  browse: browseView,
  product: productView,
  offered: offeredView,
  coverage: () => ({ title: ["Coverage"] }),
  experiments: () => ({ title: ["Experiments"] }),
  rules: rulesView,
};
const SITE = document.title;

function viewOf({ product, view }) {
  if (product) return "product";
  return view !== "product" && Object.hasOwn(VIEWS, view) ? view : "browse";
}

function draw() {
  const state = readAddress();
  const view = viewOf(state);
  const { title, status = "", filters, content = [] } = VIEWS[view](state);
  document.title = [...title, SITE].filter(Boolean).join(" · ");
  for (const part of document.querySelectorAll("[data-views]")) {
    part.hidden = !part.dataset.views.split(" ").includes(view);
  }
  for (const tab of byId("tabs").querySelectorAll("a")) {
    tab.ariaCurrent = tab.dataset.view === view ? "page" : null;
  }
  if (byId("search").value !== (state.q ?? "")) byId("search").value = state.q ?? "";
  byId("category").value = state.category ?? "";
  byId("pending").textContent = draft.added.length + draft.removed.length || "";
  byId("found").textContent = status;
  byId("since").hidden = filters?.show !== "changed";
  fill(byId("filters"), filters && chips(state, filters));
  fill(byId("results"), content);
}

function chips(state, { show, lists }) {
  return Object.entries(FILTERS).map(([name, [label]]) => {
    const href = addressOf({ ...state, show: name, page: null });
    const ariaCurrent = name === show ? "true" : null;
    return element(
      "a.chip",
      { href, ariaCurrent },
      label,
      " ",
      element("span.quiet", count(lists[name].length)),
    );
  });
}

/** A new list replaces the links and buttons, so the keyboard's place is found again by position. */
function drawInPlace() {
  const stops = () => [...byId("results").querySelectorAll("a, button")];
  const place = stops().indexOf(document.activeElement);
  draw();
  stops()[place]?.focus({ preventScroll: true });
}

function narrow(change, replace) {
  go({ ...readAddress(), product: null, page: null, ...change }, replace);
}

// One search is one step of the history, however many keys it took.
let typing = false;
byId("search").addEventListener("input", ({ target }) => {
  narrow({ q: target.value }, typing);
  typing = true;
});
byId("search").addEventListener("change", () => (typing = false));
byId("search").addEventListener("keydown", ({ key: pressed, isComposing }) => {
  if (pressed === "Enter" && !isComposing)
    setTimeout(() => byId("results").querySelector("a")?.focus());
});
byId("category").addEventListener("change", ({ target }) => narrow({ category: target.value }));
byId("pictures")?.addEventListener("change", draw);
addEventListener("redraw", drawInPlace);
addEventListener("popstate", () => {
  typing = false;
  draw();
  if (document.activeElement === document.body) byId("results").focus({ preventScroll: true });
});
// Back returns to where the list was left, and a link starts at the top.
addEventListener("click", (event) => {
  const isPlain = !(event.ctrlKey || event.metaKey || event.shiftKey);
  if (isPlain && event.target.closest("a[href^='#']")) setTimeout(() => scrollTo(0, 0));
});

draw();
byId("search").disabled = false;
