// One bundle: its driver, its go-togethers, and what has changed.
import { changeOf, nameOf, products, sizes, slots, slotsOf } from "./data.js";
import { askBlock, askPin } from "./dialogs.js";
import { button, element, money } from "./dom.js";
import { addedFor, draft, dropAdded, pinsOf } from "./draft.js";
import { facts, link, marks, picture, price, shopLink, tag } from "./labels.js";

/** The go-togethers come before any button, so that the first is one Tab from the driver. */
export function bundle(driver, heading = "h3") {
  const shown = slotsOf(driver).map((slot) => slots.product[slot]);
  const toPin = pinsOf(driver, draft.added).map((id) => products.product_id.indexOf(id));
  const cards = [
    ...toPin.filter((row) => row >= 0 && !shown.includes(row)).map((row) => card(driver, row)),
    ...slotsOf(driver).map((slot) => card(driver, slots.product[slot], evidence(slot))),
  ];
  const about = [
    element(heading, link(driver)),
    facts(driver, "brand", "category"),
    price(driver),
    marks(driver),
  ];
  const pin =
    products.category[driver] in sizes &&
    button("Pin…", `Pin to ${nameOf(driver)}`, () => askPin(driver));
  return element(
    "article.bundle",
    element("div.driver", picture(driver), element("div", about)),
    element(
      "div.offers",
      !shown.length &&
        element("p.empty", `No bundle: ${products.why_none[driver] ?? "it has left the catalog"}.`),
      cards.length > 0 && element("ol", cards),
      changeOf.has(driver) && change(changeOf.get(driver)),
    ),
    element("div.actions", pin, shopLink(driver), total([driver, ...shown])),
  );
}

function evidence(slot) {
  const source = slots.source[slot];
  const sentence = slots.sentences[slots.evidence[slot]].replace(RegExp(`^${source}:? `), "");
  return element("p.evidence.quiet", tag(source), " ", sentence);
}

function card(driver, row, why) {
  const [block, pin] = ["block", "pin"].map((action) => addedFor(action, driver, row));
  const rule = block ?? pin;
  const action = rule
    ? button("Undo", `Undo the ${rule.action} of ${nameOf(row)}`, () => dropAdded(rule))
    : products.category[row] !== null &&
      button("Block…", `Block ${nameOf(row)}`, () => askBlock(row, driver));
  const elsewhere = products.category[row] !== products.category[driver] && products.category[row];
  const where = [elsewhere, products.product_id[row]].filter(Boolean).join(" · ");
  const pending =
    rule &&
    element("p.marks", block ? tag("blocked", "to be blocked") : tag("pinned", "to be pinned"));
  return element(
    `li.card${rule ? `.to-${rule.action}` : ""}`,
    element("div.head", picture(row), link(row), shopLink(row)),
    why,
    marks(row),
    pending,
    element("div.foot", price(row), element("span.facts.quiet", { title: where }, where), action),
  );
}

function total(all) {
  const known = all.map((row) => products.price[row]).filter((value) => value !== null);
  if (all.length === 1 || !known.length) return null;
  const which =
    known.length < all.length ? `the ${known.length} with a price` : `all ${all.length}`;
  return element(
    "span.total.quiet",
    element("span.price", money(known.reduce((a, b) => a + b))),
    ` for ${which}`,
  );
}

function change({ removed, added }) {
  const line =
    (mark) =>
    ([row, cause]) =>
      element("li", element(mark, link(row)), " ", cause);
  const lines = [...removed.map(line("del")), ...added.map(line("ins"))];
  return element(
    "ul.change.quiet",
    lines.length ? lines : element("li", "Reordered since the last publish."),
  );
}
