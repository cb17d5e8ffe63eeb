"""The allowed offers of every driver, as arrays."""

from typing import NamedTuple

import numpy as np
import polars as pl

from pipelines.tables import row_numbers

SOURCES = ("pinned", "observed", "predicted")
_PIN_STRENGTH = 1e15
"""Above any sum of scores, and low enough for a float to tell consecutive pins apart."""


class Pooled(NamedTuple):
    """The offers of several drivers, with an entry for each product, in order of product."""

    product: np.ndarray
    total: np.ndarray
    strongest: np.ndarray
    """Its pin or its best offer, as a place in `Offers`."""
    lead: np.ndarray
    """0, or for a pin a number above every score, which is highest for the latest driver's."""


class Offers:
    """Each array has an entry per offer. Drivers and products are row numbers of `products`."""

    def __init__(self, offers: pl.DataFrame, products: pl.DataFrame) -> None:
        offers = offers.select(
            "score",
            source=pl.col("source").cast(pl.Enum(SOURCES)).to_physical(),
            is_pin=pl.col("source") == "pinned",
            driver=row_numbers(products, offers["driver_id"]),
            product=row_numbers(products, offers["product_id"]),
            is_shown=pl.col("rank").is_not_null(),
        ).sort("driver", maintain_order=True)
        self.score, self.source, self.is_pin, self.driver, self.product, is_shown = (
            column.to_numpy() for column in offers
        )
        drivers, self._shown = np.arange(len(products) + 1), np.flatnonzero(is_shown)
        self._starts = self.driver.searchsorted(drivers)
        self._shown_starts = self._shown.searchsorted(self._starts)

    def of(self, driver: int) -> np.ndarray:
        """The places of a driver's offers, best first."""
        return np.arange(self._starts[driver], self._starts[driver + 1])

    def shown(self, driver: int) -> list[int]:
        """The places of its published bundle."""
        return self._shown[self._shown_starts[driver] : self._shown_starts[driver + 1]].tolist()

    def pooled(self, cart: np.ndarray) -> Pooled:
        latest_first = cart[::-1]
        starts = self._starts[latest_first]
        counts = self._starts[latest_first + 1] - starts
        order = np.arange(counts.sum())
        offers = order + np.repeat(starts - counts.cumsum() + counts, counts)
        product, score = self.product[offers], self.score[offers]
        lead = self.is_pin[offers] * (_PIN_STRENGTH - order)
        by_product = np.lexsort((-score, -lead, product))
        firsts = np.flatnonzero(np.diff(product[by_product], prepend=-1))
        best, totals = by_product[firsts], np.add.reduceat(score[by_product], firsts)
        return Pooled(product[best], totals, offers[best], lead[best])
