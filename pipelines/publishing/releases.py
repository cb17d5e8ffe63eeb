"""The three reasons to publish: a new run, a change of rules, and a rollback."""

from collections.abc import Callable

import polars as pl

from pipelines.bundles.rules.model import Rules
from pipelines.categories import pick_categories
from pipelines.errors import GateError, UsageError
from pipelines.progress import say
from pipelines.publishing.publish import Changes, Published, publish
from pipelines.stages.context import Context
from pipelines.tables import BUNDLES
from pipelines.warehouse.records import Publish, Release, Run
from pipelines.warehouse.retention import clean_up
from pipelines.warehouse.store import Warehouse

_REMEMBERED_RELEASES = 8


def publish_run(
    context: Context, run: Run, asked: list[str], force: bool, dry_run: bool = False
) -> None:
    """Publish each category that is scored and passes the gate. Then fail, if any did not."""
    warehouse, tracker = context.warehouse, context.tracker
    with context.stage("gate" if dry_run else "publish", run.tracking_id) as figures:
        categories = pick_categories(asked, run.categories)
        scored = {name for graph in warehouse.scored_graphs(run) for name in run.graphs[graph]}
        ready = [category for category in categories if category in scored]
        result = publish(
            context,
            f"build {run.id}",
            lambda latest: _new_releases(
                warehouse, latest, run, ready, run.is_full and not asked, force
            ),
            compare=True,
            force=force,
            forced_inputs=tuple(run.forced),
            dry_run=dry_run,
        )
        if result.report.outcomes:
            warehouse.run_folder(run.id).write("bundle_gate.txt", result.report.text())
            tracker.attach(run.tracking_id, {"bundle_gate.txt": result.report.text()})
        if forced := [*run.forced, *map(str, result.report.forced)]:
            tracker.tag(run.tracking_id, "forced", "\n".join(forced))
        say(*(f"forced: {outcome}" for outcome in result.report.forced))
        if result.categories and not dry_run:
            warehouse.remember(run)
            figures |= _summarise(result, run)
            clean_up(warehouse, run.config.retention_days)
        _require_passed(result, unscored=sorted(set(categories) - scored))
    if not dry_run:
        tracker.finish(run.tracking_id, succeeded=True)


def change_rules(context: Context, action: str, change: Callable[[Rules], Rules]) -> None:
    """Save the rules first: from then on, any publish obeys them, even if this one fails."""
    warehouse = context.warehouse
    with warehouse.root.lock(BUNDLES.name):
        warehouse.save_rules(change(warehouse.rules()))
    _require_passed(
        publish(context, action, lambda latest: {c: latest.releases[c] for c in latest.live})
    )


def roll_back(context: Context, asked: list[str]) -> list[str]:
    """Restore the previous release of the categories asked for, or of those last built."""

    def plan(latest: Publish) -> Changes:
        stacks = latest.releases
        newest = max((stack[-1].since for stack in stacks.values()), default=0)
        last_built = [category for category, stack in stacks.items() if stack[-1].since == newest]
        categories = pick_categories(asked, list(stacks)) if asked else last_built
        changes = {
            name: stacks[name][:-1]
            for name in categories
            if _has_previous(context.warehouse, stacks[name])
        }
        if changes and not asked:  # categories that came with that publish go with it
            arrivals = (name for name in categories if len(stacks[name]) == 1)
            changes |= {name: [Release(run_id=None, since=0)] for name in arrivals}
        if not changes or (asked and len(changes) < len(categories)):
            stuck = ", ".join(sorted(set(categories) - set(changes))) or context.warehouse.uri
            raise UsageError(f"There is no earlier publish of {stuck} to go back to.")
        return changes

    result = publish(context, "rollback", plan)
    _require_passed(result)
    return result.categories


def _has_previous(warehouse: Warehouse, stack: list[Release]) -> bool:
    return len(stack) > 1 and (not stack[-2].run_id or bool(warehouse.find_run(stack[-2].run_id)))


def _new_releases(
    warehouse: Warehouse,
    latest: Publish,
    run: Run,
    ready: list[str],
    whole_catalog: bool,
    force: bool,
) -> Changes:
    """A retry changes nothing, and older data does not replace newer unless it is forced."""
    live = latest.live
    newer = {
        id for id in set(live.values()) if not force and warehouse.run(id).recency > run.recency
    }
    targets: dict[str, str | None] = dict.fromkeys(ready, run.id)
    if whole_catalog and ready:
        targets |= dict.fromkeys(set(live) - set(run.categories))
    if kept := [category for category in targets if live.get(category) in newer]:
        say(
            f"kept the live bundles of {len(kept)} of {len(targets)} categories: "
            "they are from newer data (--force replaces them)"
        )
    if any(live.get(category) == run.id for category in targets):
        say(f"run {run.id} is live already")
    return {
        category: [
            *latest.releases.get(category, []),
            Release(run_id=target, since=latest.number + 1),
        ][-_REMEMBERED_RELEASES:]
        for category, target in targets.items()
        if category not in kept and live.get(category) != target
    }


def _summarise(result: Published, run: Run) -> dict[str, float]:
    bundles = result.bundles
    drivers, observed = (
        bundles["driver_id"].n_unique(),
        bundles.filter(pl.col("source") == "observed"),
    )
    say(
        f"{drivers:,} products have a bundle: {len(bundles):,} go-togethers, "
        f"{len(observed):,} of them observed in carts"
    )
    empty = set(result.categories) - set(bundles["category"].unique())
    if bare := sorted(empty & set(run.categories)):
        say(f"no bundles in {', '.join(bare)}: too few products, types or customers")
    if gone := sorted(empty - set(run.categories)):
        say(f"removed {', '.join(gone)}: no longer in the catalog")
    return {
        "bundles.drivers": drivers,
        "bundles.slots": len(bundles),
        "bundles.observed": len(observed),
    }


def _require_passed(result: Published, unscored: list[str] | None = None) -> None:
    problems = [result.report.complaint()] if result.report.failures else []
    problems += [f"  {category}: not scored" for category in unscored or ()]
    if problems:
        raise GateError(
            "\n".join(["These categories failed, and keep their live bundles:", *problems])
        )
