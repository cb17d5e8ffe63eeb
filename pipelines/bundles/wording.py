"""Products, evidence and verdicts in a merchandiser's words."""

from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

from pipelines.errors import UsageError

Row = Mapping[str, Any]

_ORIGINS = {
    "similar": "goes with similar products",
    "two_hop": "close to one of this product's own go-togethers",
    "brand": "goes with others of this type",
    "type": "goes with others of this type",
    "article": "goes with others of this type that have like titles",
    "titles": "the titles match, or their words often share a cart",
    "taste": "suits the taste of those who buy such products",
    "best_seller": "a best seller",
}
_WITHHELD = {
    "free": "free of charge",
    "add_on": "added to carts automatically",
    "stopped_selling": "no longer selling",
    "out_of_season": "out of season",
    "returned": "mostly returned",
}


def printable(text: str) -> str:
    """Control characters in a user's text never reach a terminal."""
    return "".join(c if c.isprintable() else " " for c in text)


def label(product: Row) -> str:
    title, id = product["title"], product["product_id"]
    return printable(f"{title} [{id}]" if title else id)


def priced(product: Row) -> str:
    return label(product) + (f", {product['price']:,.2f}" if product["price"] else "")


def search(products: pl.DataFrame, query: str) -> pl.DataFrame:
    """The product with this id or title, or else those with all its words, shortest first."""
    title, words = pl.col("title").str.to_lowercase(), query.lower().split()
    has_words = pl.all_horizontal(
        bool(words), *(title.str.contains(word, literal=True) for word in words)
    )
    for test in (pl.col("product_id") == query.strip(), title == " ".join(words), has_words):
        if len(found := products.filter(test)):
            return found.sort(title.str.len_chars(), "product_id")
    raise UsageError(f"No product has the id {query!r}, or those words in its title.")


def find_one(products: pl.DataFrame, query: str) -> Row:
    found = search(products, query)
    if len(found) > 1:
        options = "".join(f"\n  {label(row)}" for row in found.head(10).iter_rows(named=True))
        raise UsageError(f"{len(found):,} products match {query!r}. Give one by its id:{options}")
    return found.row(0, named=True)


def withheld(kind: str) -> str:
    return f"withheld as {_WITHHELD.get(kind, printable(kind))}"


def restricted(kind: str) -> str:
    return f"restricted as {printable(kind).replace('_', ' ')}, and offered only beside that kind"


def evidence(
    offer: Row, name: Callable[[str], str], driver: Row | None = None, dates: str = ""
) -> str:
    """Why the pair was offered. Only a pair that was observed is said to be bought together.

    A brand is cited only if the `driver` is given and has one. `dates` are those of the carts.
    """
    if offer["source"] == "pinned":
        return f"pinned by {offer.get('rule') or 'a rule'}"
    lifts = f", {offer['lift']:,.1f} times chance" if offer["lift"] else ""
    if offer.get("habit_lift"):
        lifts += f", {offer['habit_lift']:,.1f} times what the same customers' other carts predict"
    period = f" ({dates})" if dates else ""
    if offer["source"] == "observed":
        return f"together in {_counts(offer)}{lifts}{period}"
    if offer["origin"] == "co_cart":
        return f"predicted: seen in {_counts(offer)}, which does not rule out chance{period}"
    return f"predicted: {_prediction(offer, name, driver)}{lifts}{period}"


def _counts(offer: Row) -> str:
    carts, customers = offer["carts"] or 0, offer["customers"] or 0
    return f"{carts:,} cart{'s' * (carts != 1)} of {customers:,} customer{'s' * (customers != 1)}"


def _prediction(offer: Row, name: Callable[[str], str], driver: Row | None) -> str:
    if offer["origin"] == "similar" and offer["via_id"]:
        return f"borrowed from the similar {name(offer['via_id'])}"
    if offer["origin"] == "brand" and driver and driver.get("brand"):
        return "goes with others of this brand and type"
    return _ORIGINS[offer["origin"]]


def verdict(offer: Row, name: Callable[[str], str]) -> str:
    """What became of an offer."""
    match offer["verdict"]:
        case "shown":
            return f"shown at rank {offer['rank']}"
        case "rule":
            return f"dropped by {offer['rule']}"
        case "withheld":
            return f"dropped because it is {withheld(offer['label'])}"
        case "restricted":
            return f"dropped because it is {restricted(offer['label'])}"
        case "duplicate":
            rival = name(offer["rival_id"])
            return f"dropped by the diversity filter: {rival} ranks higher, and stands in for it"
    return {
        "unavailable": "dropped because it is unavailable",
        "substitute": "dropped by the substitute filter: it is the driver's variant or substitute",
        "misfit": "dropped because its title names other models than the driver's",
        "other_category": "dropped because it is in another category (bundles.within_category)",
        "price": "dropped by the price filter (bundles.max_price_ratio)",
        "low_score": "dropped by the score floor (bundles.min_score)",
        "outranked": "a reserve: others rank higher",
    }[offer["verdict"]]


class Names:
    """Looks products up by id."""

    def __init__(self, products: pl.DataFrame) -> None:
        self._products = products
        self._rows = {id: row for row, id in enumerate(products["product_id"].to_list())}

    def row(self, product_id: str) -> Row:
        """A product that has left the catalog has only its id."""
        if product_id in self._rows:
            return self._products.row(self._rows[product_id], named=True)
        return {"product_id": product_id, "title": None, "price": None}

    def __call__(self, product_id: str) -> str:
        return label(self.row(product_id))
