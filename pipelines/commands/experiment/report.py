"""`gotogether experiment report`."""

from argparse import Namespace
from collections.abc import Iterator

from pipelines.commands.options import overrides_from
from pipelines.config import merge, validate
from pipelines.errors import GateError
from pipelines.experiments.results import Results, Status
from pipelines.experiments.sums import ALL
from pipelines.overrides import given_settings
from pipelines.publishing.live import Live
from pipelines.stages.context import Context
from pipelines.warehouse.experiments import StoredExperiment
from pipelines.warehouse.store import Warehouse


def run(args: Namespace) -> None:
    live = Live(warehouse := Warehouse(args.warehouse))
    experiment, identity = StoredExperiment(warehouse, args.name).experiment(), warehouse.identity()
    overrides = merge(overrides_from(args), {"exposures": {"path": args.exposures}})
    given = given_settings(identity.settings if identity else {}, args.config, overrides)
    config = validate(merge({"exposures": {"time_zone": validate(given).events.time_zone}}, given))
    context = Context(warehouse)
    is_small = config.events.is_small() and config.exposures.is_small()
    context.start_spark(is_small, with_workers=True, only_reads=True)
    from pipelines.stages.experiments import report  # imported while the JVM boots

    results, tracking_id = report(context, live, experiment, config, args.as_of)
    print(f"Experiment {experiment.name}, {results.first_day} to {results.last_day}")
    for note in results.notes:
        print(f"  {note}")
    print(*_table(experiment.arm_names, results), sep="\n")
    print(f"\nMLflow: {context.tracker.how_to_open(tracking_id)}\n")
    if results.synthetic:
        print("These figures are of synthetic data, and say nothing of a real shop.")
    if results.verdict.status == Status.REFUSED:
        raise GateError(results.verdict.sentence)
    print(results.verdict.sentence)


def _table(arms: list[str], results: Results) -> Iterator[str]:
    width = max(map(len, arms))
    yield "\ncustomers"
    yield from (f"  {arm:{width}}  {results.customers(arm):>9,}" for arm in arms)
    if results.figures:
        yield "\nWith 95% intervals, and then the change from the control:"
    for metric, figures in results.measured():
        yield metric.name if metric.part == ALL else f"{metric.name}, of {metric.part} go-togethers"
        for arm, (level, change) in figures.items():
            value, low, high = map(metric.written, level)
            line = f"  {arm:{width}}  {value:>9} {f'({low} to {high})':24}"
            yield f"{line}{change.as_change()}" if change else line.rstrip()
