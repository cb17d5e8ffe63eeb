import { addressOf } from "./address.js";
import { count, element } from "./dom.js";

const PAGE_SIZE = 25;

/** The page of `items` that the address asks for, and links to its neighbours. */
export function paged(items, state, draw) {
  const last = Math.max(1, Math.ceil(items.length / PAGE_SIZE));
  const page = Math.min(last, Math.max(1, parseInt(state.page) || 1));
  const turn = (to, text) =>
    to >= 1 &&
    to <= last &&
    element("a.button", { href: addressOf({ ...state, page: to > 1 && to }) }, text);
  const where = element("span.quiet", `Page ${count(page)} of ${count(last)}`);
  return [
    ...items.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map((item) => draw(item)),
    last > 1 &&
      element(
        "nav.pager",
        { ariaLabel: "Pages" },
        turn(page - 1, "Previous"),
        where,
        turn(page + 1, "Next"),
      ),
  ];
}
