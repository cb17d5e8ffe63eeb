"""The `publish` stage: from a run's `reserves` to `bundles`."""

from datetime import date

import pipelines.gates.expectations  # noqa: F401  (slow, and a build imports this while the JVM boots)
from pipelines.bundles.rules.unmatched import unmatched_blocks
from pipelines.categories import pick_categories
from pipelines.errors import UsageError
from pipelines.progress import say
from pipelines.publishing.live import Live
from pipelines.publishing.publish import publish
from pipelines.publishing.releases import new_releases
from pipelines.publishing.summary import figures_of, summary
from pipelines.stages.context import Context
from pipelines.tables import PRODUCTS
from pipelines.warehouse.records import Run
from pipelines.warehouse.retention import clean_up


def publish_run(
    context: Context, run: Run, asked: list[str], force: bool, dry_run: bool = False
) -> None:
    """Publish each category that is scored and passes the gate. Then fail, if any did not."""
    if run.holdout is not None:
        raise UsageError(
            f"Run {run.id} is an evaluation: it was built without the latest carts, so it cannot "
            f"be published. To use its model: gotogether promote --run-id {run.id}, then build."
        )
    warehouse, tracker = context.warehouse, context.tracker
    with context.stage("gate" if dry_run else "publish", run.tracking_id) as figures:
        categories = set(pick_categories(asked, run.categories))
        scored = {name for graph in warehouse.scored_graphs(run) for name in run.graphs[graph]}
        ready, whole_catalog = sorted(categories & scored), run.is_full and not asked
        result = publish(
            warehouse,
            f"build {run.id}",
            lambda latest: new_releases(warehouse, latest, run, ready, whole_catalog, force),
            compare=True,
            force=force,
            forced_inputs=tuple(run.forced),
            dry_run=dry_run,
        )
        if result.report.outcomes:
            files = result.report.files("bundle_gate")
            for name, content in files.items():
                warehouse.run_folder(run.id).write(name, content)
            tracker.attach(run.tracking_id, files)
        if forced := [*run.forced, *map(str, result.report.forced)]:
            tracker.tag(run.tracking_id, "forced", "\n".join(forced))
        say(*(f"forced: {outcome}" for outcome in result.report.forced))
        products = warehouse.read(PRODUCTS, run_id=[run.id])
        say(*(f"warning: {x}" for x in unmatched_blocks(warehouse.rules(), products, date.today())))
        if result.categories and not dry_run:
            warehouse.remember(run)
            figures |= figures_of(result)
            say(*summary(result, run, products, Live(warehouse)))
            clean_up(warehouse, run.config.retention_days)
        result.require_passed(unscored=sorted(categories - scored))
    if not dry_run:
        tracker.finish(run.tracking_id, succeeded=True)
