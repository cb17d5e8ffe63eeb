"""The bundles that a publish would make live, in every arm, and the gate's report on them."""

from dataclasses import replace
from typing import NamedTuple

import polars as pl

from pipelines.bundles.rules.model import Rules
from pipelines.experiments.design import Arm
from pipelines.gates.bundles import Baseline, check_bundles
from pipelines.gates.checks import Outcome, Report
from pipelines.publishing.scored import in_arm, sources
from pipelines.tables import ARM_BUNDLES, BUNDLES
from pipelines.warehouse.records import Publish, Run, by_run
from pipelines.warehouse.store import Warehouse


class Bundles(NamedTuple):
    """Rows of `bundles` and of `arm_bundles`."""

    control: pl.DataFrame
    arms: pl.DataFrame


class Before(NamedTuple):
    """What is live, for the categories that are `arriving` from a new run to be compared with."""

    publish: Publish
    bundles: Bundles
    arriving: set[str]


def select(
    warehouse: Warehouse, record: Publish, rules: Rules, before: Before | None, force: bool
) -> tuple[Bundles, Report]:
    def of_arm(arm: Arm | None) -> tuple[pl.DataFrame, list[Outcome]]:
        baselines = _baselines(warehouse, record, before, arm) if before else {}
        selected, outcomes = [BUNDLES.schema.to_frame()], []
        for scored, categories in sources(warehouse, record, arm):
            config, bundles = scored.run.config, scored.bundles(categories, rules, record.rules_day)
            baseline = baselines.get(scored.run.id)
            outcomes += check_bundles(
                bundles, scored.products, categories, config.bundles, baseline, force
            ).outcomes
            selected.append(bundles)
        return pl.concat(selected), outcomes

    (control, outcomes), arms = of_arm(None), [ARM_BUNDLES.schema.to_frame()]
    for arm in record.arms:
        rows, own = of_arm(arm)
        experiment = pl.lit(record.experiment and record.experiment.name)
        arms.append(
            ARM_BUNDLES.conform(rows.with_columns(experiment=experiment, arm=pl.lit(arm.name)))
        )
        outcomes += (_naming(arm, outcome) for outcome in own)
    return Bundles(control, pl.concat(arms)), Report(outcomes, force)


def _naming(arm: Arm, outcome: Outcome) -> Outcome:
    meaning = f"in arm {arm.name}, {outcome.check.meaning}"
    return outcome._replace(check=replace(outcome.check, meaning=meaning))


def _baselines(
    warehouse: Warehouse, record: Publish, before: Before, arm: Arm | None
) -> dict[str, Baseline]:
    """For each run that is arriving, the live bundles that its own ought to resemble."""
    live = before.bundles.arms.filter(arm=arm.name) if arm else before.bundles.control
    pairs = live.select("category", "driver_id", "product_id")
    old = {id: in_arm(warehouse, warehouse.run(id), arm) for id in by_run(before.publish.live)}
    previous = {name: run for name, id in before.publish.live.items() if (run := old[id])}
    arriving = {name: id for name, id in record.live.items() if name in before.arriving}
    baselines = {}
    for run_id, names in by_run(arriving).items():
        if run := in_arm(warehouse, warehouse.run(run_id), arm):
            alike = [x for x in names if x in previous and _reach(previous[x]) == _reach(run)]
            reranked = {name for name in alike if _is_reranked(previous[name], run)}
            baselines[run_id] = Baseline(
                pairs.filter(pl.col("category").is_in(alike)), reranked, run.config.gates
            )
    return baselines


def _reach(run: Run) -> tuple[int, bool]:
    """Runs that differ in this have other candidates, so their bundles cannot be compared."""
    return run.format_version, run.config.bundles.within_category


def _is_reranked(old: Run, new: Run) -> bool:
    """Bundles are meant to change with the ranking, and when a forced feed is repaired."""
    before, now = old.config, new.config
    return bool(old.forced) or (before.method, before.ranking) != (now.method, now.ranking)
