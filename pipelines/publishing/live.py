"""What the site shows now, and what it was selected from."""

from datetime import date
from functools import cached_property

import polars as pl

from pipelines.bundles.rules.model import Rules
from pipelines.errors import UsageError
from pipelines.publishing.scored import Scored
from pipelines.tables import BUNDLES, PRODUCTS, TEXT
from pipelines.warehouse.records import by_run
from pipelines.warehouse.store import Warehouse

OFFERS = pl.Schema(BUNDLES.schema | dict.fromkeys(("verdict", "rule", "rival_id"), TEXT))


class Live:
    """One publish. Its parts agree even if another lands while they are read."""

    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        if not (latest := next(warehouse.publishes(), None)):
            raise UsageError(f"{warehouse.uri} has no bundles yet. Run `gotogether build` first.")
        self.version, self.publish = latest
        self.day = self.publish.time.astimezone().date()
        self.synthetic = bool((identity := warehouse.identity()) and identity.synthetic)

    def bundles(self, **where: list[str]) -> pl.DataFrame:
        rows = self.warehouse.read(BUNDLES, self.version, **where)
        return rows.sort("category", "driver_id", "rank")

    @cached_property
    def products(self) -> pl.DataFrame:
        """Each product once, as its category's live run saw it, or else as the newest did."""
        runs = sorted(by_run(self.publish.live), key=lambda id: self.warehouse.run(id).recency)
        rows = self.warehouse.read(PRODUCTS, run_id=runs)
        if len(runs) > 1:
            own_run = pl.col("category").replace_strict(self.publish.live, default="")
            order = pl.col("run_id") == own_run, pl.col("run_id").cast(pl.Enum(runs))
            rows = rows.sort(order).unique("product_id", keep="last")
        return rows.sort("product_id")

    def offers(self, rules: Rules | None = None, driver_id: str | None = None) -> pl.DataFrame:
        """The live reserves with their verdicts: as published, or else today under `rules`."""
        live = self.publish.live
        if driver_id:
            category = self.products.filter(product_id=driver_id)["category"].item()
            live = {name: run_id for name, run_id in live.items() if name == category}
        rules, day = (rules, date.today()) if rules else (self.warehouse.rules(), self.day)
        judged = (
            offers
            for run_id, categories in by_run(live).items()
            for offers in Scored(self.warehouse, run_id).judged(categories, rules, day, driver_id)
        )
        return pl.concat([*judged, OFFERS.to_frame()], how="diagonal_relaxed")
