"""The one way into `bundles`: lock, read the rules, select, check, and commit once.

Every publish selects all live categories again, under today's rules and the newest catalog, and
rewrites those that come out differently. So no category lags behind a block or the stock.
The arms of an experiment go with the control: a category is published in all of them or in none.
"""

from collections.abc import Callable, Collection, Sequence
from datetime import date
from typing import NamedTuple

import polars as pl

from pipelines.bundles.rules.model import Rules
from pipelines.errors import GateError
from pipelines.experiments.design import CONTROL, Experiment
from pipelines.gates.checks import Report
from pipelines.publishing.releases import Changes, newest_catalogs, previous_releases, unchanged
from pipelines.publishing.selecting import Before, Bundles, select
from pipelines.tables import ARM_BUNDLES, BUNDLES
from pipelines.warehouse.experiments import StoredExperiment
from pipelines.warehouse.records import Publish
from pipelines.warehouse.store import PUBLISH_KEY, Warehouse


class Published(NamedTuple):
    categories: list[str]
    """Those that were planned and passed the gate."""
    bundles: pl.DataFrame
    """Of every live category, as the publish left them."""
    report: Report
    swept: list[str] = []
    """Other categories whose bundles changed with it."""
    arms: pl.DataFrame = ARM_BUNDLES.schema.to_frame()
    """As `bundles`, for the other arms of an experiment."""

    def require_passed(self, unscored: Sequence[str] = ()) -> None:
        problems = [self.report.complaint()] if self.report.failures else []
        if problems := problems + [f"  {category}: not scored" for category in unscored]:
            heading = "These categories failed, and keep their live bundles:"
            raise GateError("\n".join([heading, *problems]))


def publish(
    warehouse: Warehouse,
    action: str,
    plan: Callable[[Publish], Changes],
    *,
    compare: bool = False,
    force: bool = False,
    forced_inputs: tuple[str, ...] = (),
    dry_run: bool = False,
    experiment: Callable[[Publish], Experiment | None] = lambda latest: latest.experiment,
) -> Published:
    """Make the changes that `plan` derives from the latest publish, in the categories that pass.

    `compare` also judges their new bundles against the live ones. A change of `experiment` is made
    only if every category passes.
    """
    with warehouse.root.lock(BUNDLES.name):
        latest, rules = warehouse.latest_publish(), warehouse.rules()
        if not (changes := plan(latest)):
            return Published([], BUNDLES.schema.to_frame(), Report([], force))
        live = Bundles(warehouse.read(BUNDLES), warehouse.read(ARM_BUNDLES))
        record = _following(warehouse, latest, changes, rules)
        record.experiment = experiment(latest)
        before = Before(latest, live, set(changes)) if compare else None
        new, report = select(warehouse, record, rules, before, force)
        broken = report.failed_subjects()
        if broken & set(changes):
            # A catalog that would empty a category's new bundles must not empty its old ones.
            held = {x.subject for x in report.failures if x.check.name == "coverage"}
            changes = {name: x for name, x in changes.items() if name not in broken}
            if not changes or record.experiment != latest.experiment:
                return Published([], live.control, report)
            record = _following(warehouse, latest, changes, rules, held)
            new, second_report = select(warehouse, record, rules, None, force)
            broken = second_report.failed_subjects()
        differing = _differing(live.control, new.control) | _differing(live.arms, new.arms)
        swept = sorted(differing - set(changes) - broken)
        if not dry_run:
            record.action, record.categories = action, sorted([*changes, *swept])
            record.forced = [*forced_inputs, *map(str, report.forced)]
            _commit(warehouse, record, live, new, report)
    return Published(sorted(changes), new.control, report, swept, new.arms)


def change_rules(warehouse: Warehouse, action: str, change: Callable[[Rules], Rules]) -> Published:
    """Save the rules first: from then on everything obeys them, even if this publish fails."""
    with warehouse.root.lock(BUNDLES.name):
        warehouse.save_rules(change(warehouse.rules()))
        result = publish(warehouse, action, unchanged)
    result.require_passed()
    return result


def roll_back(warehouse: Warehouse, asked: list[str]) -> list[str]:
    result = publish(warehouse, "rollback", lambda now: previous_releases(warehouse, now, asked))
    result.require_passed()
    return result.categories


def _following(
    warehouse: Warehouse,
    latest: Publish,
    changes: Changes,
    rules: Rules,
    held: Collection[str] = (),
) -> Publish:
    record = Publish(
        number=latest.number + 1,
        releases=latest.releases | changes,
        day=date.today(),
        rules_digest=rules.digest(),
        experiment=latest.experiment,
    )
    record.catalogs = newest_catalogs(warehouse, latest, record.live, held)
    return record


def _differing(live: pl.DataFrame, bundles: pl.DataFrame) -> set[str]:
    checksum = pl.struct(pl.all()).hash().bitwise_xor().alias("checksum")
    old, new = (set(rows.group_by("category").agg(checksum).rows()) for rows in (live, bundles))
    return {category for category, _ in old ^ new}


def _commit(
    warehouse: Warehouse, record: Publish, live: Bundles, new: Bundles, report: Report
) -> None:
    """The commit to `bundles` is the last, so that a publish that is killed is made again."""
    warehouse.upgrade()
    warehouse.root.write(f"publishes/{record.number}.txt", report.text())
    control, arms = (rows.filter(pl.col("category").is_in(record.categories)) for rows in new)
    if record.experiment:
        labelled = ARM_BUNDLES.conform(control.with_columns(arm=pl.lit(CONTROL)))
        StoredExperiment(warehouse, record.experiment.name).add_sources(pl.concat([labelled, arms]))
    if record.experiment or len(live.arms):
        warehouse.replace(ARM_BUNDLES, arms, category=record.categories)
    note = PUBLISH_KEY + record.model_dump_json()
    warehouse.replace(BUNDLES, control, note, category=record.categories)
