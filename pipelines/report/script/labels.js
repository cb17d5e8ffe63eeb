// A product's name, facts, marks and picture, wherever it appears.
import { addressOf } from "./address.js";
import { nameOf, products } from "./data.js";
import { byId, counted, element, money } from "./dom.js";

export const productAddress = (row) => addressOf({ product: products.product_id[row] });
export const link = (row) => element("a.name", { href: productAddress(row) }, nameOf(row));
export const tag = (kind, text = kind) => element(`span.tag.${kind}`, text);

export function price(row) {
  return products.price[row] !== null && element("span.price", money(products.price[row]));
}

/** Enough to tell equal titles apart. */
export function facts(row, ...columns) {
  const sold = products.carts[row] !== null && `in ${counted(products.carts[row], "cart")}`;
  const all = [products.product_id[row], ...columns.map((name) => products[name][row]), sold];
  return element("p.facts.quiet", all.filter(Boolean).join(" · "));
}

export function marks(row) {
  const { restricted, barred, withheld, category } = products;
  const all = [
    restricted[row] && tag("restricted", `restricted: ${restricted[row].replaceAll("_", " ")}`),
    barred[row] && tag("blocked", barred[row]),
    withheld[row] && tag("withheld", withheld[row]),
    category[row] === null && tag("withheld", "no longer in the catalog"),
  ];
  return all.some(Boolean) && element("p.marks", all);
}

export function picture(row) {
  if (!byId("pictures")?.checked) return null;
  const src = products.image_url[row];
  const onerror = ({ target }) => target.remove();
  return element("span.picture", src && element("img", { alt: "", loading: "lazy", onerror, src }));
}

export function shopLink(row) {
  const properties = { href: products.url[row], target: "_blank", rel: "noopener noreferrer" };
  return (
    properties.href &&
    element("a.shop", { ...properties, ariaLabel: `${nameOf(row)} in the shop` }, "shop ↗")
  );
}
