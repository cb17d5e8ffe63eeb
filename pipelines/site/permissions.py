"""Whether a cart may be offered a product that is in none of its products' reserves."""

import numpy as np
import polars as pl

from pipelines.bundles.config import BundleConfig
from pipelines.bundles.filters import Filters, Verdict
from pipelines.bundles.rules.model import Rule, Rules, objections
from pipelines.site.snapshot import Terms


class Permissions:
    """Such an offer must be allowed on the page of one product in the cart, and must neither
    break a rule nor be for another device model on the page of any.

    Rules that do not depend on the driver are applied once. The others take a few milliseconds,
    and are applied only to carts that they name.
    """

    def __init__(self, products: pl.DataFrame, terms: Terms) -> None:
        config = BundleConfig(**terms.model_dump(include={"max_price_ratio", "within_category"}))
        self._products, self._day, self._filters = products, terms.day, Filters(products, config)
        sheet = [*terms.rules.active("block", terms.day), *terms.rules.active("match", terms.day)]
        general = Rules(blocks=terms.rules.blocks, sheet=[x for x in sheet if _is_general(x)])
        self._particular = [rule for rule in sheet if not _is_general(rule)]

        rows = np.arange(len(products))
        themselves = pl.DataFrame({"driver": rows, "product": rows})
        refusals = self._filters.refusals(rows, rows, np.zeros(len(rows), bool))
        self.on_offer = objections(themselves, products, general, terms.day).is_null().to_numpy()
        self.on_offer = self.on_offer & ~refusals[Verdict.UNAVAILABLE] & ~refusals[Verdict.WITHHELD]
        """The products that some cart may be offered."""
        self._is_restricted = products["restricted"].is_not_null().to_numpy()
        self._has_page = (products["slots"] > 0).to_numpy()
        self._is_named = _named_drivers(products, self._particular)

    def allows(self, cart: np.ndarray, products: np.ndarray) -> np.ndarray:
        """For each of `products`, which are on offer. An empty cart gets no restricted goods."""
        if not len(cart):
            return ~self._is_restricted[products]
        shape = len(products), len(cart)
        drivers, offered = np.tile(cart, len(products)), products.repeat(len(cart))
        refusals = self._filters.refusals(drivers, offered, np.zeros(len(drivers), bool))
        passes = self._has_page[drivers] & ~np.logical_or.reduce(list(refusals.values()))
        is_vetoed = refusals[Verdict.MISFIT].copy()
        if (named := self._is_named[drivers]).any():
            is_vetoed[named] |= self._breaks_a_rule(drivers[named], offered[named])
        return passes.reshape(shape).any(axis=1) & ~is_vetoed.reshape(shape).any(axis=1)

    def _breaks_a_rule(self, drivers: np.ndarray, offered: np.ndarray) -> np.ndarray:
        rows = np.union1d(drivers, offered)
        products = self._products[rows]
        ids = {None, *products["product_id"], *products["parent_id"]}
        rules = Rules(sheet=[rule for rule in self._particular if rule.driver_id in ids])
        pairs = pl.DataFrame(
            {"driver": rows.searchsorted(drivers), "product": rows.searchsorted(offered)}
        )
        return objections(pairs, products, rules, self._day).is_not_null().to_numpy()


def _is_general(rule: Rule) -> bool:
    return rule.action == "block" and not (rule.driver_id or rule.category)


def _named_drivers(products: pl.DataFrame, rules: list[Rule]) -> np.ndarray:
    """The products on whose pages one of `rules` may apply."""
    ids = [rule.driver_id for rule in rules if rule.driver_id]
    categories = [rule.category for rule in rules if not rule.driver_id]
    names = pl.Series(categories, dtype=pl.String).str.to_lowercase().implode()
    is_named = pl.any_horizontal(
        pl.col("product_id", "parent_id").is_in(ids),
        pl.col("category").str.to_lowercase().is_in(names),
        pl.lit(None in categories),
    )
    return products.select(is_named.fill_null(False)).to_series().to_numpy()
