"""Removing old runs and old table versions."""

import math
from datetime import datetime, timedelta

from deltalake import DeltaTable

from pipelines.tables import ARM_BUNDLES, BUNDLES, RUN_TABLES
from pipelines.warehouse.records import VARIANT_MARK, now
from pipelines.warehouse.store import Warehouse


def mark_started(warehouse: Warehouse, run_id: str) -> None:
    """Date a run before it writes anything, so that it is cleaned up even if it never ends."""
    warehouse.run_folder(run_id).write("started", now().isoformat())


def clean_up(warehouse: Warehouse, days: float) -> list[str]:
    """Remove the runs started over `days` ago that are neither live nor previous, and name them.

    The data files of a removed run or a replaced version go `days` later, when no reader has them.
    """
    with warehouse.root.lock(BUNDLES.name):
        latest = warehouse.latest_publish()
        spared = {release.run_id for stack in latest.releases.values() for release in stack[-2:]}
        spared.update(latest.catalogs.values())
        oldest = now() - timedelta(days=days)
        expired = [
            run_id
            for run_id in warehouse.run_ids()
            if run_id not in spared and _started(warehouse, run_id) < oldest
        ]
        for run_id in expired:  # first, so that nothing takes a half-removed run for a whole one
            (warehouse.run_folder(run_id) / "run.json").remove()
        for table in (*RUN_TABLES, BUNDLES, ARM_BUNDLES):
            with warehouse.root.lock(table.name):
                if not (delta := warehouse.delta(table)):
                    continue
                if table in RUN_TABLES:
                    _delete_runs(delta, expired)
                hours = math.floor(24 * days)
                delta.vacuum(hours, dry_run=False, enforce_retention_duration=False, full=True)
        for run_id in expired:
            warehouse.run_folder(run_id).remove()
    return expired


def _delete_runs(delta: DeltaTable, run_ids: list[str]) -> None:
    """With the reserves of their arms."""
    stored = {partition["run_id"] for partition in delta.partitions()}
    if ids := sorted(id for id in stored if id.partition(VARIANT_MARK)[0] in run_ids):
        delta.delete(f"run_id IN ({', '.join(map(repr, ids))})")


def _started(warehouse: Warehouse, run_id: str) -> datetime:
    content = warehouse.run_folder(run_id).read("started")
    return datetime.fromisoformat(content.decode()) if content else now()
