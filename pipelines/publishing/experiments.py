"""Starting and stopping an experiment. Each is one publish."""

import polars as pl

from pipelines.config import merge, nested
from pipelines.errors import GateError, UsageError
from pipelines.experiments.design import Arm, Experiment
from pipelines.publishing.publish import Published, publish
from pipelines.publishing.releases import Changes, replaced_runs, unchanged
from pipelines.publishing.scored import in_arm
from pipelines.tables import BUNDLES, PRODUCTS, RESERVES
from pipelines.warehouse.experiments import StoredExperiment
from pipelines.warehouse.records import Publish, Run, now
from pipelines.warehouse.retention import mark_started
from pipelines.warehouse.store import Warehouse


def require_free(warehouse: Warehouse, name: str) -> None:
    if running := warehouse.latest_publish().experiment:
        raise UsageError(
            f"Experiment {running.name} is running, and only one can. "
            f"End it first: gotogether experiment stop {running.name}"
        )
    if StoredExperiment(warehouse, name).find():
        raise UsageError(
            f"There has been an experiment {name}. Give this one another name, so that customers "
            "are split afresh and the two logs cannot mix."
        )


def start(warehouse: Warehouse, experiment: Experiment) -> Published:
    with warehouse.root.lock(BUNDLES.name):
        require_free(warehouse, experiment.name)
        action = f"start {experiment.name}"
        result = publish(warehouse, action, unchanged, experiment=lambda _: experiment)
    _require_passed(result, "The experiment has not started.")
    return result


def stop(warehouse: Warehouse, name: str, keep: str | None) -> Arm | None:
    """Returns the arm that takes the control's place, if one does."""
    stored = StoredExperiment(warehouse, name)
    with warehouse.root.lock(BUNDLES.name):
        if (experiment := stored.experiment()).stopped:
            raise UsageError(f"Experiment {name} was stopped on {experiment.stopped:%Y-%m-%d}.")
        if (arm := experiment.arm(keep) if keep else None) and arm.is_off:
            raise UsageError(
                "The arm off cannot be kept: it has no bundles to publish. "
                "Stop without --keep, and have the site show none."
            )

        def plan(latest: Publish) -> Changes:
            if not arm:
                return unchanged(latest)
            runs = sorted(map(warehouse.run, set(latest.live.values())), key=lambda x: x.recency)
            kept = {run.id: _as_own_run(warehouse, run, name, arm).id for run in runs}
            return replaced_runs(latest, kept)

        # This counts only once the publish says that the experiment is not running.
        stored.save_stopped(experiment.model_copy(update={"stopped": now(), "kept": keep}))
        action = f"stop {name}" + (f", keeping {arm.name}" if arm else "")
        result = publish(warehouse, action, plan, experiment=lambda _: None)
        _require_passed(result, "The experiment is still running.")
        if arm:
            warehouse.keep_settings(arm.settings)
    return arm


def _as_own_run(warehouse: Warehouse, run: Run, experiment: str, arm: Arm) -> Run:
    """Copy the arm's reserves to a run of their own, to be released and rolled back as any is."""
    if not (source := in_arm(warehouse, run, arm)):
        raise UsageError(
            f"Run {run.id} is live, and has no bundles for arm {arm.name}. "
            "Run `gotogether build` first."
        )
    fields = {
        "id": f"{run.id[:130]}+{experiment}",
        "created": now(),
        "given": merge(run.given, nested(arm.settings)),
        "variant": "",
        "kept_from": run.id,
    }
    kept, graphs = source.model_copy(update=fields), sorted(warehouse.scored_graphs(run))
    mark_started(warehouse, kept.id)
    for table, id in ((PRODUCTS, run.id), (RESERVES, source.reserves_id)):
        rows = warehouse.read(table, run_id=[id]).with_columns(run_id=pl.lit(kept.id))
        warehouse.replace(table, rows, run_id=[kept.id])
    warehouse.save_cart_model(kept.id, warehouse.cart_model(run.id))
    warehouse.mark_scored(kept, graphs)
    warehouse.save_run(kept)
    return kept


def _require_passed(result: Published, otherwise: str) -> None:
    if result.report.failures:
        raise GateError(f"{otherwise} These checks failed:\n{result.report.complaint()}")
