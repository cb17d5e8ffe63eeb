"""From exposures and purchases to results; and from purchases alone to what can be detected."""

from collections.abc import Iterator
from datetime import datetime
from zoneinfo import ZoneInfo

import polars as pl
from pyspark.sql import DataFrame, Row
from pyspark.sql import functions as F

from pipelines.errors import DataError
from pipelines.experiments import statistics
from pipelines.experiments.assignment import assigned
from pipelines.experiments.customers import caps_of, per_customer, sums_of, with_sources
from pipelines.experiments.design import CONTROL, Experiment
from pipelines.experiments.exposures import LISTS, Exposures
from pipelines.experiments.metrics import METRICS
from pipelines.experiments.purchases import Activity
from pipelines.experiments.results import Results, Status, Verdict
from pipelines.experiments.sums import PARTS, Sums
from pipelines.experiments.verdict import conclude
from pipelines.inputs.summary import counted
from pipelines.inputs.window import Window
from pipelines.spark.arrow import Kept

_STRAY_SHARE = 0.2
"""This share of what is shown may be reserves, which refill the slots of sold-out products."""


def read_back(
    experiment: Experiment,
    exposures: Exposures,
    activity: Activity,
    sources: pl.DataFrame,
    kept: Kept,
) -> Results:
    end = activity.days.milliseconds(activity.zone)[1]
    if experiment.stopped:
        end = min(end, int(experiment.stopped.timestamp() * 1000))
    rows = kept.add(with_sources(exposures.rows, sources))
    log = _of_log(rows, end)
    first_day, last_day = (
        datetime.fromtimestamp(time / 1000, ZoneInfo(activity.zone)).date()
        for time in (log.first, end)
    )
    if log.first > end:
        raise DataError(
            f"The exposures begin on {first_day}, after the events or the experiment end, on "
            f"{last_day}. Name events that cover the experiment with --events."
        )
    customers = kept.add(per_customer(rows, activity.rows, end))
    caps = caps_of(customers)
    found = _of_customers(customers, experiment, caps.revenue)
    by_arm, days = sums_of(customers, caps), (last_day - first_day).days + 1
    sums = {arm: by_arm[arm] for arm in experiment.arm_names if arm in by_arm}
    verdict = conclude(experiment, sums, days, found.in_two_arms)
    if not found.known:
        cause = "none of the log's customers is in the events, so check that both use the same ids"
        verdict = Verdict(Status.REFUSED, f"No verdict: {cause}.")
    errors = statistics.boundary(days, len(experiment.arms))
    is_sound = verdict.status != Status.REFUSED and CONTROL in sums
    metrics = [x for x in METRICS if is_sound and exposures.logged >= {*x.needs}]
    notes = _notes(exposures.logged, log, found, caps.revenue)
    return Results(
        first_day=first_day,
        last_day=last_day,
        synthetic=exposures.synthetic or activity.synthetic,
        sums=sums,
        figures={metric.key: statistics.figures(metric, sums, errors) for metric in metrics},
        verdict=verdict,
        notes=[*exposures.notes, *activity.notes, *notes],
    )


def customers_of(activity: Activity, days: Window) -> DataFrame:
    """`per_customer`, had every event of these days been an exposure to the control."""
    start, end = days.milliseconds(activity.zone)
    nothing = F.array().cast("array<string>")
    visits = activity.rows.where(F.col("time") >= start).select(
        "customer_id",
        "time",
        F.lit(CONTROL).alias("arm"),
        *(nothing.alias(x) for x in (*LISTS, *PARTS)),
    )
    return per_customer(visits, activity.rows, end)


def traffic(activity: Activity, days: Window, kept: Kept) -> Sums | None:
    customers = kept.add(customers_of(activity, days))
    return sums_of(customers, caps_of(customers)).get(CONTROL)


def _of_log(rows: DataFrame, end: int) -> Row:
    taken = F.array_union("clicked", "added")
    return rows.agg(
        F.min("time").alias("first"),
        F.count_if(F.col("time") > end).alias("late"),
        F.sum(F.size("shown")).alias("shown"),
        F.sum(F.size("published")).alias("published"),
        F.count_if(F.size(F.array_except(taken, "shown")) > 0).alias("unshown"),
    ).collect()[0]


def _of_customers(customers: DataFrame, experiment: Experiment, cap: float) -> Row:
    by_hash = assigned(experiment.name, experiment.arm_names, F.col("customer_id"))
    return customers.agg(
        F.count_if("is_known").alias("known"),
        F.count_if(F.col("arm").isNull()).alias("in_two_arms"),
        F.count_if(F.col("arm") != by_hash).alias("misplaced"),
        F.count_if(F.col("revenue") > cap).alias("capped"),
    ).collect()[0]


def _notes(logged: set[str], log: Row, found: Row, cap: float) -> Iterator[str]:
    if log.late:
        yield f"left out {counted(log.late, 'exposure')} after the events or the experiment end"
    if found.in_two_arms:
        yield f"left out {counted(found.in_two_arms, 'customer')} seen in two arms"
    if found.misplaced:
        yield f"the hash gives another arm than the log for {counted(found.misplaced, 'customer')}"
    if absent := [role for role in ("driver_id", *LISTS) if role not in logged]:
        yield f"the log has no column for {', '.join(absent)} (exposures.columns)"
    if "driver_id" in logged and log.shown - log.published > _STRAY_SHARE * log.shown:
        share = 1 - log.published / log.shown
        yield f"{share:.0%} of the go-togethers shown were never published for their driver and arm"
    if "shown" in logged and log.unshown:
        yield f"{counted(log.unshown, 'exposure')} with clicks or adds of what was not shown"
    if found.capped:
        yield f"revenue is capped at {cap:,.2f} a customer, which {found.capped:,} exceed"
