"""The one way into `bundles`: lock, read the rules, select, check, and commit once."""

from collections.abc import Callable
from datetime import date
from typing import NamedTuple

import polars as pl

from pipelines.gates.bundles import check_bundles
from pipelines.gates.checks import Report
from pipelines.publishing.scored import Scored
from pipelines.stages.context import Context
from pipelines.tables import BUNDLES
from pipelines.warehouse import spark_io
from pipelines.warehouse.records import Publish, Release, by_run
from pipelines.warehouse.store import PUBLISH_KEY, Warehouse

Changes = dict[str, list[Release]]
"""The new releases of each category that a publish rewrites."""


class Published(NamedTuple):
    """The categories that passed the gate, with their bundles."""

    categories: list[str]
    bundles: pl.DataFrame
    report: Report


def publish(
    context: Context,
    action: str,
    plan: Callable[[Publish], Changes],
    *,
    compare: bool = False,
    force: bool = False,
    forced_inputs: tuple[str, ...] = (),
    dry_run: bool = False,
) -> Published:
    """Make the changes that `plan` derives from the latest publish, in the categories that pass.

    `compare` also judges the new bundles against the live ones.
    """
    warehouse = context.warehouse
    spark = None if dry_run else context.spark  # started first, to keep the lock short
    with warehouse.root.lock(BUNDLES.name):
        latest = warehouse.latest_publish()
        changes = plan(latest)
        bundles, report = _select(warehouse, Publish(releases=changes).live, latest, compare, force)
        passed = sorted(set(changes) - {outcome.subject for outcome in report.failures})
        bundles = bundles.filter(pl.col("category").is_in(passed))
        if spark and passed:
            record = Publish(
                number=latest.number + 1,
                action=action,
                categories=passed,
                forced=[*forced_inputs, *map(str, report.forced)],
                releases=latest.releases | {category: changes[category] for category in passed},
            )
            warehouse.root.write(f"publishes/{record.number}.txt", report.text())
            note = PUBLISH_KEY + record.model_dump_json()
            spark_io.replace(spark, warehouse, BUNDLES, bundles, note, category=passed)
    return Published(passed, bundles, report)


def _select(
    warehouse: Warehouse, runs: dict[str, str], latest: Publish, compare: bool, force: bool
) -> tuple[pl.DataFrame, Report]:
    rules, selected, outcomes = warehouse.rules(), [BUNDLES.schema.to_frame()], []
    for run_id, categories in by_run(runs).items():
        scored = Scored(warehouse, run_id)
        run, bundles = scored.run, scored.bundles(categories, rules, date.today())
        live = warehouse.read(BUNDLES, category=categories if compare else [])
        reranked = {
            category
            for live_id, live_categories in by_run(latest.live).items()
            if any(
                warehouse.run(live_id).settings[key] != run.settings[key]
                for key in ("method", "ranking")
            )
            for category in live_categories
        }
        outcomes += check_bundles(
            bundles, scored.products, categories, live, reranked, run.config, force
        ).outcomes
        selected.append(bundles)
    return pl.concat(selected), Report(outcomes, force)
