"""The one way into `bundles`: lock, read the rules, select, check, and commit once.

Every publish selects all live categories again, under today's rules and the newest catalog, and
rewrites those that come out differently. So no category lags behind a block or the stock.
"""

from collections.abc import Callable, Collection, Sequence
from datetime import date
from typing import NamedTuple

import polars as pl

from pipelines.bundles.rules.model import Rules
from pipelines.errors import GateError
from pipelines.gates.bundles import Baseline, check_bundles
from pipelines.gates.checks import Report
from pipelines.publishing.releases import Changes, newest_catalogs, previous_releases
from pipelines.publishing.scored import sources
from pipelines.tables import BUNDLES
from pipelines.warehouse.records import Publish, Run, by_run
from pipelines.warehouse.store import PUBLISH_KEY, Warehouse


class Published(NamedTuple):
    categories: list[str]
    """Those that were planned and passed the gate."""
    bundles: pl.DataFrame
    """Of every live category, as the publish left them."""
    report: Report
    swept: list[str] = []
    """Other categories whose bundles changed with it."""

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
) -> Published:
    """Make the changes that `plan` derives from the latest publish, in the categories that pass.

    `compare` also judges their new bundles against the live ones.
    """
    with warehouse.root.lock(BUNDLES.name):
        latest, rules = warehouse.latest_publish(), warehouse.rules()
        if not (changes := plan(latest)):
            return Published([], BUNDLES.schema.to_frame(), Report([], force))
        live, record = warehouse.read(BUNDLES), _following(warehouse, latest, changes, rules)
        baselines = _baselines(warehouse, latest, record, changes, live) if compare else {}
        bundles, report = _select(warehouse, record, rules, baselines, force)
        broken = report.failed_subjects()
        if broken & set(changes):
            # A catalog that would empty a category's new bundles must not empty its old ones.
            held = {x.subject for x in report.failures if x.check.name == "coverage"}
            if not (changes := {name: x for name, x in changes.items() if name not in broken}):
                return Published([], live, report)
            record = _following(warehouse, latest, changes, rules, held)
            bundles, second_report = _select(warehouse, record, rules, {}, force)
            broken = second_report.failed_subjects()
        swept = sorted(_differing(live, bundles) - set(changes) - broken)
        if not dry_run:
            record.action, record.categories = action, sorted([*changes, *swept])
            record.forced = [*forced_inputs, *map(str, report.forced)]
            _commit(warehouse, record, bundles, report)
    return Published(sorted(changes), bundles, report, swept)


def change_rules(warehouse: Warehouse, action: str, change: Callable[[Rules], Rules]) -> Published:
    """Save the rules first: from then on everything obeys them, even if this publish fails."""
    with warehouse.root.lock(BUNDLES.name):
        warehouse.save_rules(change(warehouse.rules()))
        result = publish(warehouse, action, lambda now: {c: now.releases[c] for c in now.live})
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
    )
    record.catalogs = newest_catalogs(warehouse, latest, record.live, held)
    return record


def _select(
    warehouse: Warehouse, record: Publish, rules: Rules, baselines: dict[str, Baseline], force: bool
) -> tuple[pl.DataFrame, Report]:
    """`baselines` holds, by run, what its bundles are compared with."""
    selected, outcomes = [BUNDLES.schema.to_frame()], []
    for scored, categories in sources(warehouse, record):
        config, bundles = scored.run.config, scored.bundles(categories, rules, record.rules_day)
        baseline = baselines.get(scored.run.id)
        outcomes += check_bundles(
            bundles, scored.products, categories, config.bundles, baseline, force
        ).outcomes
        selected.append(bundles)
    return pl.concat(selected), Report(outcomes, force)


def _baselines(
    warehouse: Warehouse, latest: Publish, record: Publish, changes: Changes, live: pl.DataFrame
) -> dict[str, Baseline]:
    """For each run that is arriving, the live bundles that its own ought to resemble."""
    old = {run_id: warehouse.run(run_id) for run_id in by_run(latest.live)}
    baselines = {}
    for run_id, names in by_run({c: id for c, id in record.live.items() if c in changes}).items():
        run, before = (
            warehouse.run(run_id),
            {c: old[latest.live[c]] for c in names if c in latest.live},
        )
        alike = [name for name in before if _reach(before[name]) == _reach(run)]
        reranked = {name for name in alike if _is_reranked(before[name], run)}
        pairs = live.select("category", "driver_id", "product_id")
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


def _differing(live: pl.DataFrame, bundles: pl.DataFrame) -> set[str]:
    checksum = pl.struct(pl.all()).hash().bitwise_xor().alias("checksum")
    old, new = (set(rows.group_by("category").agg(checksum).rows()) for rows in (live, bundles))
    return {category for category, _ in old ^ new}


def _commit(warehouse: Warehouse, record: Publish, bundles: pl.DataFrame, report: Report) -> None:
    warehouse.upgrade()
    warehouse.root.write(f"publishes/{record.number}.txt", report.text())
    rows = bundles.filter(pl.col("category").is_in(record.categories))
    note = PUBLISH_KEY + record.model_dump_json()
    warehouse.replace(BUNDLES, rows, note, category=record.categories)
