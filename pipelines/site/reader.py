"""Bundles looked up in a site's own process, from arrays in memory."""

from collections.abc import Container, Iterable
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from pipelines.bundles.substitutes import Substitutes, fill_slots
from pipelines.errors import UsageError
from pipelines.publishing.live import Live
from pipelines.site.export import KINDS, allowed
from pipelines.tables import row_numbers
from pipelines.warehouse.store import Warehouse

_SOURCES = ("pinned", "observed", "predicted")
_PINNED = _SOURCES.index("pinned")
_OFFER = ("driver_id", "product_id", "rank", "score", "source")
_FIRST_LOOK = 32
_PIN_STRENGTH = 1e15
"""Above any sum of scores, and low enough for a float to tell consecutive pins apart."""


class GoTogether(NamedTuple):
    """`source` says how the product is tied to `driver_id`, the driver that scores it highest."""

    product_id: str
    score: float
    source: str
    driver_id: str


class Reader:
    """One publish, with its reserves. It never changes, so threads can share it."""

    def __init__(self, offers: pl.DataFrame, products: pl.DataFrame) -> None:
        """`offers` are the allowed ones, best first by driver. `products` are in order of id."""
        self._ids: list[str] = products["product_id"].to_list()
        self._rows = {id: row for row, id in enumerate(self._ids)}
        self._substitutes = Substitutes(products)
        offers = offers.select(
            "score",
            is_shown=pl.col("rank").is_not_null(),
            source=pl.col("source").cast(pl.Enum(_SOURCES)).to_physical(),
            driver=row_numbers(products, offers["driver_id"]),
            product=row_numbers(products, offers["product_id"]),
        ).sort("driver", maintain_order=True)
        self._score, is_shown, self._source, self._driver, self._product = (
            column.to_numpy() for column in offers
        )
        self._starts = self._driver.searchsorted(np.arange(len(products) + 1))
        self._sizes = np.bincount(self._driver[is_shown], minlength=len(products))
        self._full_size = int(self._sizes.max(initial=0))

    @classmethod
    def from_warehouse(cls, location: str | Path) -> Self:
        live = Live(Warehouse(str(location)))
        return cls(allowed(live.offers()), live.products)

    @classmethod
    def from_export(cls, file: str | Path) -> Self:
        """Open what `gotogether export --reserves --out FILE.parquet` wrote."""
        if Path(file).suffix.lower() != ".parquet" or "priority" not in pl.read_parquet_schema(
            file
        ):
            raise UsageError(
                f"{file} is not a Parquet export with reserves. "
                "Write one: gotogether export --reserves --out bundles.parquet"
            )
        kinds = [*KINDS, *(f"driver_{kind}" for kind in KINDS)]
        with Path(file).open("rb") as opened:  # one handle, in case the next export replaces it
            rows = pl.read_parquet(opened, columns=[*_OFFER, *kinds])
        return cls(rows, _products_of(rows))

    def bundle(self, product_id: str, exclude: Container[str] = ()) -> list[GoTogether]:
        """The product's bundle, refilled from its reserves where ids are excluded."""
        drivers = self._known([product_id])
        return self._select(drivers, exclude, self._sizes[drivers].sum())

    def complete(
        self, cart: Iterable[str], exclude: Container[str] = (), size: int | None = None
    ) -> list[GoTogether]:
        """What to offer a cart, without its products or their substitutes.

        A score is the extra adds that one product in the cart brings, so scores are summed over
        the cart. Pins lead, the latest product's first.
        """
        return self._select(self._known(cart), exclude, self._full_size if size is None else size)

    def _known(self, ids: Iterable[str]) -> np.ndarray:
        """The row of each id that is known, once, from last to first."""
        latest_first = dict.fromkeys(list(ids)[::-1])
        if isinstance(ids, str) or not all(isinstance(id, str) for id in latest_first):
            raise TypeError(f"Expected a list of product ids as text, not {ids!r}.")
        rows = [self._rows[id] for id in latest_first if id in self._rows]
        return np.array(rows, np.int64)

    def _select(self, drivers: np.ndarray, exclude: Container[str], size: int) -> list[GoTogether]:
        if isinstance(exclude, str) or not isinstance(exclude, Container):
            raise TypeError(f"exclude takes a set or a list of product ids, not {exclude!r}.")
        offers, totals = self._ranked(drivers)
        places = self._diverse(offers, drivers, exclude, size)
        return [self._describe(offers[place], totals[place]) for place in places]

    def _ranked(self, drivers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each product on offer, best first: its strongest offer, and its total score."""
        starts = self._starts[drivers]
        counts = self._starts[drivers + 1] - starts
        order = np.arange(counts.sum())
        offers = order + np.repeat(starts - counts.cumsum() + counts, counts)
        product, score = self._product[offers], self._score[offers]
        is_pin = self._source[offers] == _PINNED
        strength = np.where(is_pin, _PIN_STRENGTH - order, score)
        by_product = np.lexsort((-strength, product))
        firsts = np.flatnonzero(np.diff(product[by_product], prepend=-1))
        strongest, totals = by_product[firsts], np.add.reduceat(score[by_product], firsts)
        best = np.argsort(-np.where(is_pin[strongest], strength[strongest], totals), kind="stable")
        return offers[strongest[best]], totals[best]

    def _diverse(
        self, offers: np.ndarray, cart: np.ndarray, exclude: Container[str], size: int
    ) -> np.ndarray:
        """The places of the offers that fill the slots. The first few nearly always do."""
        best, substitutes = offers[:_FIRST_LOOK], self._substitutes
        while True:
            product, pinned = self._product[best], self._source[best] == _PINNED
            by_type = ~pinned[:, None] | (self._driver[best, None] != cart)
            is_open = ~substitutes.test(product[:, None], cart, by_type).any(axis=1)
            is_open &= np.array([self._ids[row] not in exclude for row in product.tolist()], bool)
            rows = is_open.nonzero()[0]
            ranks, _ = fill_slots(np.zeros_like(best), product, pinned, rows, substitutes, size)
            if len(places := (ranks > 0).nonzero()[0]) == size or len(best) == len(offers):
                return places
            best = offers[: 4 * len(best)]

    def _describe(self, offer: int, total: float) -> GoTogether:
        product, driver = self._ids[self._product[offer]], self._ids[self._driver[offer]]
        return GoTogether(product, float(total), _SOURCES[self._source[offer]], driver)


def _products_of(rows: pl.DataFrame) -> pl.DataFrame:
    """Every product that an export mentions, with those of its substitutes that it mentions too."""
    drivers = rows.select(product_id="driver_id", **{kind: f"driver_{kind}" for kind in KINDS})
    sides = (drivers, rows.select(drivers.columns))
    products = pl.concat(side.filter(pl.col("product_id").is_first_distinct()) for side in sides)
    products = products.unique("product_id", keep="first").sort("product_id")
    is_mentioned = pl.element().is_in(products["product_id"].implode())
    return products.with_columns(pl.col("substitutes").list.filter(is_mentioned))
