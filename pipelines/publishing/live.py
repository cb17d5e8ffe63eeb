"""What the site shows now, and what it was selected from."""

from collections.abc import Iterator, Sequence
from copy import copy
from datetime import date
from functools import cached_property
from typing import Self

import polars as pl

from pipelines.bundles.rules.model import Rules
from pipelines.bundles.selection import shown
from pipelines.errors import UsageError
from pipelines.experiments.design import Arm
from pipelines.publishing.scored import Scored, brought_up_to_date, in_arm, sources
from pipelines.tables import BUNDLES, PRODUCTS, TEXT
from pipelines.warehouse.records import Run, by_run
from pipelines.warehouse.store import Warehouse

OFFERS = pl.Schema(BUNDLES.schema | dict.fromkeys(("verdict", "rule", "rival_id", "label"), TEXT))
_REASONS = pl.Schema({"product_id": TEXT, "reason": TEXT})


class Live:
    """One publish. Its parts agree even if another lands while they are read."""

    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        if not (latest := next(warehouse.publishes(), None)):
            raise UsageError(f"{warehouse.uri} has no bundles yet. Run `gotogether build` first.")
        self.version, self.publish = latest
        self.day, self.rules = self.publish.rules_day, warehouse.rules()
        self.synthetic = bool((identity := warehouse.identity()) and identity.synthetic)
        self.arm: Arm | None = None

    def in_arm(self, name: str | None) -> Self:
        """The same publish, as the customers in an arm of its experiment see it."""
        if not name:
            return self
        if not self.publish.experiment:
            raise UsageError(f"There is no arm {name}, since no experiment is running.")
        other = copy(self)
        other.arm = self.publish.experiment.arm(name)
        vars(other).pop("runs", None)
        return other

    def waiting_arms(self) -> list[str]:
        """Those for which no live run has reserves. Until a build, they pause the experiment."""
        runs = list(map(self.warehouse.run, by_run(self.publish.live)))
        return [
            arm.name
            for arm in self.publish.arms
            if not any(in_arm(self.warehouse, run, arm) for run in runs)
        ]

    def bundles(self, **where: list[str]) -> pl.DataFrame:
        """The table's rows, or what they should be if rules were saved and their publish killed."""
        rows = self.warehouse.read(BUNDLES, self.version, **where)
        if self.arm or self._is_behind_the_rules(rows):
            kept = (pl.col(column).is_in(values) for column, values in where.items())
            rows = BUNDLES.conform(shown(self.offers())).filter(True, *kept)
        return rows.sort("category", "driver_id", "rank")

    @cached_property
    def runs(self) -> dict[str, Run]:
        """The live runs by id, oldest first."""
        runs = sorted(map(self.warehouse.run, by_run(self.publish.live)), key=lambda x: x.recency)
        return {run.id: in_arm(self.warehouse, run, self.arm) or run for run in runs}

    @cached_property
    def products(self) -> pl.DataFrame:
        """Each product once, as its category's live run saw it, or else as the newest did."""
        runs = list(self.runs)
        rows = self.warehouse.read(PRODUCTS, run_id=runs)
        if len(runs) > 1:
            own_run = pl.col("category").replace_strict(self.publish.live, default="")
            order = pl.col("run_id") == own_run, pl.col("run_id").cast(pl.Enum(runs))
            newest = rows.filter(run_id=runs[-1])
            rows = brought_up_to_date(rows.sort(order).unique("product_id", keep="last"), newest)
        return rows.sort("product_id")

    def offers(
        self, rules: Rules | None = None, driver_id: str | Sequence[str] | None = None
    ) -> pl.DataFrame:
        """The live reserves with their verdicts: as published, or else today under `rules`."""
        only = [driver_id] if isinstance(driver_id, str) else driver_id
        judged = (
            offers
            for scored, categories, day in self._sources()
            for offers in scored.judged(
                categories, rules or self.rules, date.today() if rules else day, only
            )
        )
        return pl.concat([*judged, OFFERS.to_frame()], how="diagonal_relaxed")

    def reasons(self, only: Sequence[str] | None = None) -> pl.DataFrame:
        """The `product_id` of every product without a bundle, or `only` of some, and a `reason`."""
        bare = self.products.filter(only is None or pl.col("product_id").is_in(list(only))).join(
            self.bundles().select(product_id="driver_id"), "product_id", "anti"
        )
        judged = (
            reasons
            for scored, categories, day in self._sources()
            for reasons in scored.reasons(categories, self.rules, day, bare["product_id"].to_list())
        )
        unjudged = (
            pl.when(pl.col("category").is_in(list(self.publish.live)))
            .then(pl.lit("it has come since its category was last built"))
            .otherwise(pl.lit("its category is not built"))
        )
        return (
            bare.join(pl.concat([*judged, _REASONS.to_frame()]), "product_id", "left")
            .select("product_id", reason=pl.coalesce("reason", unjudged))
            .sort("product_id")
        )

    def cart_model(self) -> dict[str, bytes]:
        """That of the newest live run that has one. Every run learns from the whole store."""
        return next(filter(None, map(self.warehouse.cart_model, reversed(self.runs))), {})

    def dates(self, run_id: str) -> str:
        """The days of the carts behind a live run's evidence, or nothing if they have no dates."""
        days = self.runs[run_id].inputs.rows_per_day
        return f"{min(days)} to {max(days)}" if days else ""

    def _sources(self) -> Iterator[tuple[Scored, list[str], date]]:
        """Each run, with its categories and the day whose rules they were selected under."""
        if self.arm and self.arm.is_off:
            return
        days = dict.fromkeys(self.publish.live, self.day)
        if not self.publish.day:  # format 1 selected only the categories that a publish named
            for version, publish in reversed(list(self.warehouse.publishes())):
                if version <= self.version:
                    days |= dict.fromkeys(publish.categories, publish.rules_day)
        for scored, categories in sources(self.warehouse, self.publish, self.arm):
            for day in sorted({days[name] for name in categories}):
                yield scored, [name for name in categories if days[name] == day], day

    def _is_behind_the_rules(self, rows: pl.DataFrame) -> bool:
        if self.publish.rules_digest not in (None, self.rules.digest()):
            return True
        blocked = [id for block in self.rules.blocks for id in block.variants]
        return rows["product_id"].is_in(blocked).any()  # all that format 1 lets us tell
