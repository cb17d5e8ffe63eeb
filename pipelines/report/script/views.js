// Each view turns the address's state into a tab title, a status line and the list below them.
import { bundle } from "./bundle.js";
import { changeOf, nameOf, products, rowOf, rows, slots, slotsOf, timesOffered } from "./data.js";
import { askBlock } from "./dialogs.js";
import { button, count, counted, element } from "./dom.js";
import { addedFor, dropAdded } from "./draft.js";
import { facts, link, marks, picture, price, shopLink, tag } from "./labels.js";
import { paged } from "./pages.js";
import { find } from "./search.js";

const anySlot = (row, test) => slotsOf(row).some(test);

export const FILTERS = {
  "": ["All", () => true],
  none: ["No bundle", (row) => !slotsOf(row).length],
  predicted: [
    "Only predicted",
    (row) => slotsOf(row).length && !anySlot(row, (at) => slots.source[at] !== "predicted"),
  ],
  restricted: [
    "Restricted",
    (row) =>
      products.restricted[row] || anySlot(row, (at) => products.restricted[slots.product[at]]),
  ],
  pinned: ["Pinned", (row) => anySlot(row, (at) => slots.source[at] === "pinned")],
  blocked: ["Never offered", (row) => products.barred[row] || products.withheld[row]],
  changed: ["Changed", (row) => changeOf.has(row)],
};

const inCategory =
  ({ category }) =>
  (row) =>
    !category || products.category[row] === category;
const matching = ({ q }) => (q?.trim() ? find(q) : rows);

export function browseView(state) {
  const found = matching(state).filter(inCategory(state));
  const show = Object.hasOwn(FILTERS, state.show) ? state.show : "";
  const lists = Object.fromEntries(
    Object.entries(FILTERS).map(([name, [, test]]) => [name, found.filter(test)]),
  );
  return {
    title: [state.q, state.category, show && FILTERS[show][0]],
    status: `${counted(lists[show].length, "product")}, best ${state.q ? "matches" : "sellers"} first`,
    filters: { show, lists },
    content: paged(lists[show], state, bundle),
  };
}

export function productView(state) {
  const row = rowOf(state.product);
  if (row < 0) {
    return {
      title: ["Not found"],
      status: `No product has the id “${state.product}”. Search by title instead.`,
    };
  }
  const drivers = slots.driver
    .filter((_, slot) => slots.product[slot] === row)
    .sort((a, b) => a - b);
  const heading = element("h2", `Offered in ${counted(drivers.length, "bundle")}`);
  return {
    title: [nameOf(row)],
    status: products.product_type[row] ? `Type: ${products.product_type[row]}` : "",
    content: [
      Object.assign(bundle(row, "h2"), { id: "bundle" }),
      element("div.heading", heading, blockEverywhere(row)),
      ...paged(drivers, state, bundle),
    ],
  };
}

export function offeredView(state) {
  const drivers = rows.filter(inCategory(state)).filter((row) => slotsOf(row).length);
  const times = state.category ? new Uint32Array(rows.length) : timesOffered;
  if (state.category) for (const slot of drivers.flatMap(slotsOf)) times[slots.product[slot]]++;
  const offered = matching(state)
    .filter((row) => times[row])
    .sort((a, b) => times[b] - times[a]);
  const line = (row) => {
    const share = (100 * times[row]) / drivers.length;
    const fill = element("i");
    fill.style.width = `${share}%`;
    return element(
      "article.offered",
      element(
        "div.head",
        picture(row),
        element("div", link(row), facts(row, "brand", "category"), marks(row)),
      ),
      element(
        "div.reach",
        element("div.bar", fill),
        `${counted(times[row], "bundle")}, ${share < 0.1 ? "under 0.1" : share.toFixed(1)}%`,
      ),
      element("div.foot", price(row), shopLink(row), blockEverywhere(row)),
    );
  };
  return {
    title: ["Most offered", state.q, state.category],
    status: `${counted(offered.length, "product")} offered in ${count(drivers.length)} bundles, most offered first`,
    content: paged(offered, state, line),
  };
}

function blockEverywhere(row) {
  const rule = addedFor("block", undefined, row);
  if (!rule)
    return (
      products.category[row] !== null &&
      button("Block…", `Block ${nameOf(row)}`, () => askBlock(row))
    );
  return element(
    "span",
    tag("blocked", "to be blocked"),
    " ",
    button("Undo", null, () => dropAdded(rule)),
  );
}
