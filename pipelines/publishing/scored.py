"""A run's reserves, judged for a bounded number of drivers at a time."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import lru_cache

import polars as pl

from pipelines.bundles.empty import why_empty
from pipelines.bundles.rules.model import Rules
from pipelines.bundles.selection import judge, shown
from pipelines.experiments.design import Arm
from pipelines.tables import BUNDLES, PRODUCTS, RESERVES
from pipelines.warehouse.records import Publish, Run
from pipelines.warehouse.store import Warehouse

_DRIVERS_AT_ONCE = 125_000


class Scored:
    """A run, with the catalog as it saw it. An arm that it has not scored gets the control's."""

    def __init__(self, warehouse: Warehouse, run_id: str, arm: Arm | None = None) -> None:
        run = warehouse.run(run_id)
        self._warehouse, self.run = warehouse, in_arm(warehouse, run, arm) or run
        self.products = warehouse.read(PRODUCTS, run_id=[run_id]).sort("graph", "product_id")
        self.moved = pl.Series(dtype=pl.String)
        """Products whose bundles come from a newer run, in which they have another category."""

    def drivers(self, categories: list[str], only: Sequence[str] | None = None) -> pl.DataFrame:
        id = pl.col("product_id")
        return self.products.select("graph", "category", "product_id").filter(
            pl.col("category").is_in(categories),
            ~id.is_in(self.moved.implode()),
            only is None or id.is_in(list(only)),
        )

    def judged(
        self, categories: list[str], rules: Rules, day: date, only: Sequence[str] | None = None
    ) -> Iterator[pl.DataFrame]:
        """The offers of some categories, or `only` of some drivers, with their verdicts."""
        for drivers in self.drivers(categories, only).iter_slices(_DRIVERS_AT_ONCE):
            yield self._judge(drivers, rules, day)

    def bundles(self, categories: list[str], rules: Rules, day: date) -> pl.DataFrame:
        """Rows of `bundles`."""
        parts = (BUNDLES.conform(shown(offers)) for offers in self.judged(categories, rules, day))
        return pl.concat([BUNDLES.schema.to_frame(), *parts])

    def reasons(
        self, categories: list[str], rules: Rules, day: date, only: Sequence[str] | None = None
    ) -> Iterator[pl.DataFrame]:
        """The `product_id` and `reason` of the drivers that get no bundle."""
        for drivers in self.drivers(categories, only).iter_slices(_DRIVERS_AT_ONCE):
            offers = self._judge(drivers, rules, day)
            yield why_empty(drivers["product_id"], offers, self.products, self.run.config.bundles)

    def _judge(self, drivers: pl.DataFrame, rules: Rules, day: date) -> pl.DataFrame:
        run, ids, graphs = self.run, drivers["product_id"], drivers["graph"].unique().to_list()
        reserves = self._warehouse.read(
            RESERVES, run_id=[run.reserves_id], graph=graphs, driver_id=ids.to_list()
        )
        offers = judge(reserves, self.products, rules, run.config.bundles, day)
        own = pl.col("driver_id").is_in(ids.implode())  # pins bring offers of other drivers
        return offers.filter(own).with_columns(run_id=pl.lit(run.id))


def in_arm(warehouse: Warehouse, run: Run, arm: Arm | None) -> Run | None:
    """The run under an arm's settings, or None if it lacks the reserves for them."""
    variant = run.under(arm) if arm else run
    is_scored = not variant.variant or (
        warehouse.scored_graphs(run) <= warehouse.scored_graphs(variant)
    )
    return variant if is_scored else None


def sources(
    warehouse: Warehouse, publish: Publish, arm: Arm | None = None
) -> Iterator[tuple[Scored, list[str]]]:
    """What a publish selects from, newest first: each live run, with the categories it serves.

    Categories are built at different times, so an older run is told what a newer one knows: which
    products may no longer be offered, and which have moved to one of the newer run's categories.
    """
    groups: dict[tuple[str, str], list[str]] = {}
    for category, run_id in sorted(publish.live.items()):
        groups.setdefault((run_id, publish.catalogs.get(category, run_id)), []).append(category)
    catalog = lru_cache(1)(lambda run_id: warehouse.read(PRODUCTS, run_id=[run_id]))
    taken = pl.Series(dtype=pl.String)
    for run_id, catalog_id in sorted(groups, key=lambda x: warehouse.run(x[0]).recency)[::-1]:
        categories, scored = groups[run_id, catalog_id], Scored(warehouse, run_id, arm)
        scored.moved = taken
        taken = pl.concat([taken, scored.drivers(categories)["product_id"]])
        if catalog_id != run_id:
            scored.products = brought_up_to_date(scored.products, catalog(catalog_id))
        yield scored, categories


def brought_up_to_date(products: pl.DataFrame, catalog: pl.DataFrame) -> pl.DataFrame:
    """`products`, with what a newer catalog says may be offered. One that is gone may not."""
    status = catalog.select("product_id", "available", "withheld", "restricted")
    joined = products.join(status, "product_id", "left", suffix="_now", maintain_order="left")
    return joined.with_columns(
        available=pl.col("available_now").fill_null(False),
        withheld=pl.coalesce("withheld_now", "withheld"),
        restricted=pl.coalesce("restricted_now", "restricted"),
    ).select(products.columns)
