"""A run's reserves, judged for a bounded number of drivers at a time."""

from collections.abc import Iterator
from datetime import date

import polars as pl

from pipelines.bundles.rules.model import Rules
from pipelines.bundles.selection import judge, shown
from pipelines.tables import BUNDLES, PRODUCTS, RESERVES
from pipelines.warehouse.store import Warehouse

_DRIVERS_AT_ONCE = 125_000


class Scored:
    """A run, with the catalog as it saw it."""

    def __init__(self, warehouse: Warehouse, run_id: str) -> None:
        self._warehouse, self.run = warehouse, warehouse.run(run_id)
        self.products = warehouse.read(PRODUCTS, run_id=[run_id]).sort("graph", "product_id")

    def judged(
        self, categories: list[str], rules: Rules, day: date, driver_id: str | None = None
    ) -> Iterator[pl.DataFrame]:
        """The offers of some categories, or of one driver, with their verdicts."""
        run, wanted = self.run, self.products.filter(pl.col("category").is_in(categories))
        if driver_id:
            wanted = wanted.filter(product_id=driver_id)
        for drivers in wanted.iter_slices(_DRIVERS_AT_ONCE):
            ids, graphs = drivers["product_id"], drivers["graph"].unique().to_list()
            reserves = self._warehouse.read(
                RESERVES, run_id=[run.id], graph=graphs, driver_id=ids.to_list()
            )
            offers = judge(reserves, self.products, rules, run.config.bundles, day)
            # Pins bring offers of other drivers.
            own = offers.filter(pl.col("driver_id").is_in(ids.implode()))
            yield own.with_columns(run_id=pl.lit(run.id))

    def bundles(self, categories: list[str], rules: Rules, day: date) -> pl.DataFrame:
        """Rows of `bundles`."""
        parts = (BUNDLES.conform(shown(offers)) for offers in self.judged(categories, rules, day))
        return pl.concat([BUNDLES.schema.to_frame(), *parts])
