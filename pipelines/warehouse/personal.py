"""Writing the table `personal`, and erasing customers from it."""

import math
from collections.abc import Iterable
from pathlib import Path

import polars as pl
import pyarrow.compute as pc
from filelock import FileLock

from pipelines.personal.table import PERSONAL
from pipelines.warehouse.forgotten import Forgotten
from pipelines.warehouse.store import Warehouse

# A writer such as Spark's OPTIMIZE would put each file's least and greatest id in the log.
_NO_STATISTICS = {"delta.dataSkippingNumIndexedCols": "0"}


class PersonalTable:
    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse, self._folder = warehouse, warehouse.root / PERSONAL.name

    def lock(self) -> FileLock:
        """Held by whatever writes customer ids into the warehouse, or erases them."""
        return self._warehouse.root.lock(PERSONAL.name)

    def stamp(self) -> list[str]:
        """Changes with every commit, and reads no table."""
        return (self._folder / "_delta_log").names()

    def replace(self, parts: Iterable[pl.DataFrame], retention_days: float) -> None:
        """In one commit, and without anyone who was forgotten while the rows were being made."""
        with self.lock():
            forgotten = Forgotten.of(self._warehouse)
            kept = (rows.filter(~forgotten.among(rows["customer_id"])) for rows in parts)
            self._warehouse.replace(PERSONAL, kept)
            delta = self._warehouse.delta(PERSONAL)
            if delta and not _NO_STATISTICS.items() <= delta.metadata().configuration.items():
                delta.alter.set_table_properties(_NO_STATISTICS)
            self._vacuum(math.floor(24 * retention_days))

    def erase(self, customer_ids: list[str]) -> int:
        """Rewrite the parts that hold them, and delete all older files. Says how many had rows."""
        with self.lock():
            if not (delta := self._warehouse.delta(PERSONAL)):
                self._folder.remove()  # what a first run left, if it was killed before its commit
                return 0
            theirs = pc.field("customer_id").isin(customer_ids)
            found = delta.to_pyarrow_dataset().to_table(["customer_id", "part"], theirs)
            if parts := found["part"].unique().to_pylist():
                stays = ~pl.col("customer_id").is_in(customer_ids).fill_null(False)
                rows = (self._warehouse.read(PERSONAL, part=[x]).filter(stays) for x in parts)
                self._warehouse.replace(PERSONAL, rows, part=parts)
            self._vacuum(hours=0)
            for draft in Path(self._folder.uri).glob("*/.part-*"):  # of a write that was killed
                draft.unlink()
        return len(found["customer_id"].unique())

    def _vacuum(self, hours: int) -> None:
        if delta := self._warehouse.delta(PERSONAL):
            delta.vacuum(hours, dry_run=False, enforce_retention_duration=False, full=True)
