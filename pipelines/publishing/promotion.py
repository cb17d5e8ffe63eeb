"""Which model the builds use, and when another takes its place."""

from pipelines.config import flatten, validate
from pipelines.errors import GateError, UsageError
from pipelines.evaluation.metrics import HEADLINE, aim, difference
from pipelines.progress import log
from pipelines.ranking.provenance import misfit
from pipelines.warehouse.promoted_copy import PromotedCopy, copied_files
from pipelines.warehouse.records import PROMOTED, Run
from pipelines.warehouse.store import Warehouse
from pipelines.warehouse.tracking import Promoted, Tracker


def find_promoted(warehouse: Warehouse, tracker: Tracker, name: str | None) -> Promoted | None:
    """`name` is the setting `model_name`.

    MLflow's registry decides. The warehouse keeps a copy, to restore if the registry loses it.
    """
    name = warehouse.model_name(name)
    with warehouse.root.lock("promotion"):
        copy, model = PromotedCopy(warehouse, name), tracker.promoted(name)
        kept = copy.model()
        if model and model != kept:
            copy.save(model, promoted_files(warehouse, tracker, model))
        elif kept and not model and tracker.is_registered(name):  # the alias was taken off
            copy.remove()
        elif kept and not model:
            model = _restore(warehouse, tracker, name, kept, copy)
    return model


def promoted_files(warehouse: Warehouse, tracker: Tracker, model: Promoted) -> dict[str, bytes]:
    """The warehouse's copy comes first, since MLflow's clean-up may have removed the run."""
    return copied_files(warehouse, model) or tracker.model_files(model.tracking_id)


def promote(warehouse: Warehouse, tracker: Tracker, run: Run, force: bool) -> None:
    """Make the run's model the one that builds use, if it is no worse than the present one."""
    if run.config.method != "seal" or run.promoted_version or not warehouse.model(run.id):
        raise UsageError(
            f"Run {run.id} trained no model of the method seal, so there is none to promote."
        )
    if reason := misfit(warehouse.model(run.id) or {}, flatten(run.settings)):
        raise UsageError(f"Builds cannot use the model of run {run.id}: {reason}.")
    name = warehouse.model_name(run.config.model_name)
    with warehouse.root.lock("promotion"):
        current = find_promoted(warehouse, tracker, name)
        if current and current.tracking_id in (run.tracking_id, tracker.active(run.tracking_id)):
            log.info(f"This run's model is promoted already, as version {current.version}.")
        elif current and not force and not _is_no_worse(warehouse, tracker, run, current):
            log.info(f"Kept version {current.version} of {name}.")
        else:
            tags = {"seen_until": str(run.seen_until), "forced": str(force)}
            # Logged again, for MLflow may have lost the files, or have them without a signature.
            tracker.attach(run.tracking_id, warehouse.model(run.id) or {}, "model")
            version = tracker.promote(name, run.tracking_id, tags)
            find_promoted(warehouse, tracker, name)  # which copies it
            log.info(f"Promoted as version {version} of {name}.")


def _restore(
    warehouse: Warehouse, tracker: Tracker, name: str, lost: Promoted, copy: PromotedCopy
) -> Promoted:
    files, tracking_id = (
        copied_files(warehouse, lost),
        tracker.create("restored-model", {"kind": "restore"}),
    )
    tracker.attach(tracking_id, files, "model")
    tracker.finish(tracking_id, succeeded=True)
    version = tracker.promote(name, tracking_id, {"seen_until": str(lost.seen_until)})
    copy.save(model := Promoted(version, tracking_id, lost.seen_until), files)
    log.warning(
        f"MLflow has lost the promoted model {name} (version {lost.version}). "
        f"It is restored from the warehouse's copy, as version {version}."
    )
    return model


def _is_no_worse(warehouse: Warehouse, tracker: Tracker, run: Run, current: Promoted) -> bool:
    """By what scores aim at. Any model is better than one that builds can no longer use."""
    files, identity = promoted_files(warehouse, tracker, current), warehouse.identity()
    in_use = flatten(validate(identity.settings if identity else {}))
    if (reason := misfit(files, in_use)) and not misfit(warehouse.model(run.id) or {}, in_use):
        log.info(f"Builds cannot use version {current.version}: {reason}.")
        return True
    new, old = (warehouse.evaluation(run.id, method) for method in ("seal", PROMOTED))
    compared = tracker.find(run.id).data.tags.get("compared_with") == current.version
    if new is None or old is None or not compared:
        raise GateError(
            f"Run {run.id} was not measured against version {current.version} on carts that "
            "neither model has seen, under the same graph settings. Run `gotogether evaluate` "
            "once there are some, or --force."
        )
    found = {metric: difference(old, new, metric) for metric in HEADLINE}
    if not (gains := {metric: figure[0] for metric, figure in found.items() if figure}):
        raise GateError(f"Run {run.id} has no held-out carts to compare the models on.")
    listed = ", ".join(f"{metric.replace('_', ' ')} {gain:+.3f}" for metric, gain in gains.items())
    log.info(f"Against version {current.version}: {listed} per 100 adds of a driver.")
    return aim(gains, run.config.ranking) >= 0
