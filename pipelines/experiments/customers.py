"""A row for each customer of an experiment. These stay on the executors: only sums leave them."""

from functools import partial

import polars as pl
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from pipelines.experiments.sums import ALL, COLUMNS, PARTS, Caps, Sums, uncapped_share
from pipelines.graphs.periods import DAY
from pipelines.spark import objects
from pipelines.spark.arrow import Batches, in_chunks, mapped, task_number, to_spark
from pipelines.spark.columns import aliased

EARLIER_DAYS, CLICK_DAYS = 91, 7

_ROWS_AT_ONCE = 250_000


def with_sources(exposures: DataFrame, sources: pl.DataFrame) -> DataFrame:
    """Add, under the name of each part, the go-togethers shown that belong to it.

    `sources` has the `source` of every `arm`, `driver_id` and `product_id` that was published.
    """
    id, source = pl.col("product_id"), pl.col("source")
    lists = {part: id.filter(source == part) for part in PARTS if part != ALL} | {"published": id}
    known = to_spark(exposures.sparkSession, sources.group_by("arm", "driver_id").agg(**lists))
    nothing = F.array().cast("array<string>")
    shown = {name: F.array_intersect("shown", F.coalesce(name, nothing)) for name in lists}
    joined = exposures.join(known, ["arm", "driver_id"], "left")
    return joined.withColumns(shown | {ALL: F.col("shown")})


def per_customer(exposures: DataFrame, activity: DataFrame, end: int) -> DataFrame:
    """`customer_id`, `arm` (null if there were two), the COLUMNS, and `is_known` to the events.

    `exposures` come from `with_sources`. Nothing after `end` counts.
    """
    exposures = exposures.where(F.col("time") <= end)
    figures = {"first": F.min("time"), "views": F.count("*")}
    for part in PARTS:
        figures[f"covered_{part}"] = F.count_if(F.size(part) > 0)
        for name in ("clicked", "added"):
            figures[f"{name}_{part}"] = F.count_if(F.arrays_overlap(part, name))
    arm = F.when(F.min("arm") == F.max("arm"), F.min("arm")).alias("arm")
    exposed = exposures.groupBy("customer_id").agg(arm, *aliased(figures))
    lines = activity.where(F.col("time") <= end).join(
        _clicks(exposures), ["customer_id", "product_id"], "left"
    )
    spent = _spent(lines.join(exposed.select("customer_id", "first"), "customer_id"), end)
    joined = exposed.join(spent, "customer_id", "left")
    return joined.select(
        "customer_id",
        "arm",
        F.col("revenue").isNotNull().alias("is_known"),
        *(F.coalesce(name, F.lit(0)).cast("double").alias(name) for name in COLUMNS),
    )


def caps_of(customers: DataFrame) -> Caps:
    """From all arms together, so that they favour none."""

    def cap(column: str) -> float:
        spenders = customers.where(F.col(column) > 0)
        share = uncapped_share(spenders.count())
        return next(iter(spenders.approxQuantile(column, [share], 1e-4)), 0.0)

    return Caps(*map(cap, Caps._fields))


def sums_of(customers: DataFrame, caps: Caps) -> dict[str, Sums]:
    """By arm, without the customers who were in two."""
    rows = customers.where("arm IS NOT NULL").drop("customer_id")
    totals: dict[str, Sums] = {}
    for part in objects.collect(mapped(rows, partial(_sum, caps), objects.OBJECTS)):
        for arm, sums in part.items():
            totals[arm] = totals[arm] + sums if arm in totals else sums
    return totals


def _sum(caps: Caps, batches: Batches) -> Batches:
    sums = (Sums.by_arm(rows, caps) for rows in in_chunks(batches, _ROWS_AT_ONCE))
    return objects.as_rows(enumerate(sums), task_number())


def _clicks(exposures: DataFrame) -> DataFrame:
    """For a customer and a go-together, when it was clicked or added, and as which part."""
    taken = F.array_intersect("shown", F.array_union("clicked", "added"))
    rows = exposures.withColumn("product_id", F.explode(taken))
    part = F.coalesce(*(F.when(F.array_contains(x, F.col("product_id")), x) for x in PARTS[::-1]))
    click = F.struct("time", part.alias("part"))
    return rows.groupBy("customer_id", "product_id").agg(F.collect_list(click).alias("clicks"))


def _spent(lines: DataFrame, end: int) -> DataFrame:
    """`earlier` is what the customer's earlier rate of spending would have come to since."""
    time, first, amount = F.col("time"), F.col("first"), F.col("amount")
    is_after = (time >= first) & amount.isNotNull()
    is_before = time.between(first - EARLIER_DAYS * DAY, first - 1)
    recent = F.filter("clicks", lambda click: (time - click["time"]).between(0, CLICK_DAYS * DAY))
    credited = F.array_max(recent)["part"]

    def total(when: Column, value: Column = amount) -> Column:
        return F.coalesce(F.sum(F.when(when, value)), F.lit(0))

    figures = {
        "revenue": total(is_after),
        "earlier": total(is_before, amount * (end - first) / (EARLIER_DAYS * DAY)),
        "bought": F.bool_or(is_after).cast("int"),
        "orders": F.size(F.collect_set(F.when(is_after, F.col("order")))),
    }
    for part in PARTS:
        belongs = credited.isNotNull() if part == ALL else credited == part
        figures[f"click_revenue_{part}"] = total(belongs)
    return lines.groupBy("customer_id").agg(*aliased(figures))
