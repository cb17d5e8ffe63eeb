"""The `publish` stage: from a run's `reserves` to `bundles`."""

import polars as pl

from pipelines.categories import pick_categories
from pipelines.progress import say
from pipelines.publishing.publish import Published, publish
from pipelines.publishing.releases import new_releases
from pipelines.stages.context import Context
from pipelines.warehouse.records import Run
from pipelines.warehouse.retention import clean_up


def publish_run(
    context: Context, run: Run, asked: list[str], force: bool, dry_run: bool = False
) -> None:
    """Publish each category that is scored and passes the gate. Then fail, if any did not."""
    warehouse, tracker = context.warehouse, context.tracker
    with context.stage("gate" if dry_run else "publish", run.tracking_id) as figures:
        categories = set(pick_categories(asked, run.categories))
        scored = {name for graph in warehouse.scored_graphs(run) for name in run.graphs[graph]}
        ready, whole_catalog = sorted(categories & scored), run.is_full and not asked
        result = publish(
            warehouse,
            None if dry_run else context.spark,
            f"build {run.id}",
            lambda latest: new_releases(warehouse, latest, run, ready, whole_catalog, force),
            compare=True,
            force=force,
            forced_inputs=tuple(run.forced),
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
        result.require_passed(unscored=sorted(categories - scored))
    if not dry_run:
        tracker.finish(run.tracking_id, succeeded=True)


def _summarise(result: Published, run: Run) -> dict[str, float]:
    bundles = result.bundles
    drivers, slots = bundles["driver_id"].n_unique(), len(bundles)
    observed = len(bundles.filter(pl.col("source") == "observed"))
    say(
        f"{drivers:,} products have a bundle: {slots:,} go-togethers, "
        f"{observed:,} of them observed in carts"
    )
    empty = set(result.categories) - set(bundles["category"].unique())
    if bare := sorted(empty & set(run.categories)):
        say(f"no bundles in {', '.join(bare)}: too few products, types or customers")
    if gone := sorted(empty - set(run.categories)):
        say(f"removed {', '.join(gone)}: no longer in the catalog")
    return {"bundles.drivers": drivers, "bundles.slots": slots, "bundles.observed": observed}
