"""What an experiment's arms ask of a run: more methods to count for, and more reserves."""

from pipelines.experiments.design import Experiment
from pipelines.graphs.kinds import Period
from pipelines.stages.stored_graphs import counted_kinds
from pipelines.warehouse.records import Run


def methods_of(experiment: Experiment | None) -> list[str]:
    arms = experiment.arms if experiment else []
    return sorted({arm.settings["method"] for arm in arms if "method" in arm.settings})


def variants(run: Run, experiment: Experiment | None) -> list[Run]:
    """The run under each arm that needs reserves of its own, if its graphs can give them."""
    if not experiment or run.holdout is not None or not run.has_graphs:
        return []
    distinct = {(x := run.under(arm)).variant: x for arm in experiment.arms}
    return [x for x in distinct.values() if x.variant and _was_counted_for(run, x.config.method)]


def _was_counted_for(run: Run, name: str) -> bool:
    config = run.config
    names, method = [config.method, *run.arm_methods], config.ranker(name)
    has_labels = name in names or method.trains_on != Period.EARLIER
    return has_labels and {*counted_kinds(method)} <= {*counted_kinds(*map(config.ranker, names))}
