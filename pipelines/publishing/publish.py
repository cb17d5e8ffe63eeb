"""The one way into `bundles`: lock, read the rules, select, check, and commit once."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import NamedTuple

import polars as pl
from pyspark.sql import SparkSession

from pipelines.bundles.rules.model import Rules
from pipelines.errors import GateError
from pipelines.gates.bundles import check_bundles
from pipelines.gates.checks import Report
from pipelines.publishing.releases import Changes, previous_releases
from pipelines.publishing.scored import Scored
from pipelines.tables import BUNDLES
from pipelines.warehouse import spark_io
from pipelines.warehouse.records import Publish, by_run
from pipelines.warehouse.store import PUBLISH_KEY, Warehouse


class Published(NamedTuple):
    """The categories that passed the gate, with their bundles."""

    categories: list[str]
    bundles: pl.DataFrame
    report: Report

    def require_passed(self, unscored: Sequence[str] = ()) -> None:
        problems = [self.report.complaint()] if self.report.failures else []
        if problems := problems + [f"  {category}: not scored" for category in unscored]:
            heading = "These categories failed, and keep their live bundles:"
            raise GateError("\n".join([heading, *problems]))


def publish(
    warehouse: Warehouse,
    spark: SparkSession | None,
    action: str,
    plan: Callable[[Publish], Changes],
    *,
    compare: bool = False,
    force: bool = False,
    forced_inputs: tuple[str, ...] = (),
) -> Published:
    """Make the changes that `plan` derives from the latest publish, in the categories that pass.

    `compare` also judges the new bundles against the live ones. Without `spark` it is a dry run.
    """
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


def change_rules(
    warehouse: Warehouse, spark: SparkSession, action: str, change: Callable[[Rules], Rules]
) -> None:
    """Save the rules first: from then on, any publish obeys them, even if this one fails."""
    with warehouse.root.lock(BUNDLES.name):
        warehouse.save_rules(change(warehouse.rules()))
    result = publish(warehouse, spark, action, lambda now: {c: now.releases[c] for c in now.live})
    result.require_passed()


def roll_back(warehouse: Warehouse, spark: SparkSession, asked: list[str]) -> list[str]:
    result = publish(warehouse, spark, "rollback", lambda x: previous_releases(warehouse, x, asked))
    result.require_passed()
    return result.categories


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
        config = run.config
        outcomes += check_bundles(
            bundles,
            scored.products,
            categories,
            live,
            reranked,
            config.bundles,
            config.gates,
            force,
        ).outcomes
        selected.append(bundles)
    return pl.concat(selected), Report(outcomes, force)
