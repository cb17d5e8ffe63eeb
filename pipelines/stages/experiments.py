"""Starting an experiment on the live runs, and reading one back."""

from datetime import date

from pipelines.config import Config
from pipelines.errors import DataError, UsageError
from pipelines.evaluation.charts import png
from pipelines.experiments.chart import changes_chart
from pipelines.experiments.customers import EARLIER_DAYS
from pipelines.experiments.design import Experiment
from pipelines.experiments.exposures import read_exposures
from pipelines.experiments.purchases import read_activity
from pipelines.experiments.read_back import read_back, traffic
from pipelines.experiments.results import Results, Status
from pipelines.experiments.statistics import detectable
from pipelines.progress import log, say
from pipelines.publishing import experiments
from pipelines.publishing.live import Live
from pipelines.publishing.summary import of_arms
from pipelines.spark.arrow import Kept
from pipelines.stages.arms import variants
from pipelines.stages.context import Context
from pipelines.stages.score import add_reserves, with_model
from pipelines.stages.train import add_model
from pipelines.warehouse.experiments import StoredExperiment

_PLANNED_DAYS = 28


def start(context: Context, live: Live, experiment: Experiment) -> None:
    """Score the arms on the graphs that are live, and publish them."""
    warehouse, tracker = context.warehouse, context.tracker
    tracking_id = tracker.create(f"start-{experiment.name}", {"kind": "experiment"})
    with context.stage("arms", tracking_id):
        for run in live.runs.values():
            run = run.model_copy(update={"tracking_id": tracking_id})
            for variant in variants(run, experiment):
                add_model(context, run, run.config.ranker(variant.config.method))
                graphs = sorted(warehouse.scored_graphs(run))
                add_reserves(context, variant, graphs, with_model(context, run, variant))
        result = experiments.start(warehouse, experiment)
        say(*of_arms(result, Live(warehouse)))
    tracker.finish(tracking_id, succeeded=True)


def outlook(context: Context, live: Live, experiment: Experiment) -> str:
    """What the experiment could detect, going by the latest weeks of the live run's events."""
    run = [*live.runs.values()][-1]
    log.info("Measuring the traffic")
    with Kept() as kept:
        try:
            activity = read_activity(
                context.spark,
                run.config,
                run.as_of,
                live.products,
                kept,
                _PLANNED_DAYS + EARLIER_DAYS + 1,
            )
        except (DataError, UsageError) as error:
            return f"Cannot say what effect the traffic can detect. {error}"
        window = activity.latest(_PLANNED_DAYS)
        everyone = traffic(activity, window, kept)
    days = (window.end - window.start).days + 1
    if not (everyone and (effect := detectable(everyone, len(experiment.arm_names), days))):
        return "Cannot say what effect the traffic can detect: too few known customers bought."
    return (
        f"In {days} days, with {everyone.customers:,} customers as in the last {days}, it can "
        f"detect a change of {effect:.1%} in revenue per customer, four times in five."
    )


def report(
    context: Context, live: Live, experiment: Experiment, config: Config, as_of: date | None
) -> tuple[Results, str]:
    """Store the results, and log them. Also returns the tracking id."""
    spark, stored = context.spark, StoredExperiment(context.warehouse, experiment.name)
    with Kept() as kept:
        exposures = read_exposures(spark, config, experiment, kept)
        activity = read_activity(spark, config, as_of, live.products, kept)
        if exposures.synthetic or activity.synthetic:
            context.warehouse.require_kind(synthetic=True)
        results = read_back(experiment, exposures, activity, stored.sources(), kept)
    stored.save_results(results)
    return results, _track(context, experiment, results)


def _track(context: Context, experiment: Experiment, results: Results) -> str:
    tracker, (status, sentence) = context.tracker, results.verdict
    tags = {"kind": "experiment", "verdict": sentence, "synthetic": str(results.synthetic)}
    tracking_id = tracker.create(f"report-{experiment.name}", tags)
    logged: dict[str, float] = {f"customers.{x}": results.customers(x) for x in results.sums}
    for metric, arms in results.measured():
        for arm, (level, change) in arms.items():
            for suffix, interval in (("", level), (".change", change or ())):
                ends = zip(("", ".low", ".high"), interval, strict=False)
                logged |= {f"{metric.key}.{arm}{suffix}{end}": value for end, value in ends}
    tracker.log(tracking_id, logged, step=results.days)
    chart = png(changes_chart(experiment.name, results))
    tracker.attach(tracking_id, {"changes.png": chart, "results.json": results.model_dump_json()})
    tracker.finish(tracking_id, succeeded=status != Status.REFUSED)
    return tracking_id
