"""Which products may be offered beside which, whatever their score."""

from enum import StrEnum

import numpy as np
import polars as pl

from pipelines.bundles.config import BundleConfig
from pipelines.bundles.fit import Fit
from pipelines.bundles.substitutes import Substitutes


class Verdict(StrEnum):
    """What became of an offer. The first that applies, in this order, is given."""

    RULE = "rule"
    UNAVAILABLE = "unavailable"
    SUBSTITUTE = "substitute"
    WITHHELD = "withheld"
    RESTRICTED = "restricted"
    MISFIT = "misfit"
    """Its title names other device models than the driver's."""
    PRICE = "price"
    OTHER_CATEGORY = "other_category"
    LOW_SCORE = "low_score"
    SHOWN = "shown"
    DUPLICATE = "duplicate"
    """A substitute of a better go-together, named in `rival_id`."""
    OUTRANKED = "outranked"


class Filters:
    """Tests of pairs, given as two arrays of row numbers of `products`."""

    def __init__(self, products: pl.DataFrame, config: BundleConfig) -> None:
        self.substitutes, self._config = Substitutes(products), config
        self._fit = Fit(products)
        self._available = products["available"].fill_null(False).to_numpy()
        self._withheld = products["withheld"].is_not_null().to_numpy()
        self._price = products["price"].to_numpy()
        self._restriction, self._graph = (
            products[name].rank("dense").fill_null(0).to_numpy() for name in ("restricted", "graph")
        )

    def refusals(
        self, driver: np.ndarray, product: np.ndarray, pinned: np.ndarray
    ) -> dict[Verdict, np.ndarray]:
        """For each filter, the pairs that it refuses. A pin passes all but the first two."""
        config, restriction = self._config, self._restriction[product]
        unless_pinned = {
            Verdict.WITHHELD: self._withheld[product],
            Verdict.RESTRICTED: (restriction > 0) & (restriction != self._restriction[driver]),
            Verdict.MISFIT: self._fit.clashes(driver, product),
            Verdict.PRICE: self._price[product] > config.max_price_ratio * self._price[driver],
            Verdict.OTHER_CATEGORY: config.within_category
            & (self._graph[product] != self._graph[driver]),
        }
        return {
            Verdict.UNAVAILABLE: ~self._available[product],
            Verdict.SUBSTITUTE: self.substitutes.test(driver, product, by_type=~pinned),
        } | {verdict: refused & ~pinned for verdict, refused in unless_pinned.items()}

    def allows(self, driver: np.ndarray, product: np.ndarray) -> np.ndarray:
        """The pairs that pass every filter without a pin."""
        refusals = self.refusals(driver, product, np.zeros(len(driver), bool))
        return ~np.any(list(refusals.values()), axis=0)
