"""What known customers did and paid, from the shop's events."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial

import polars as pl
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from pipelines.config import Config
from pipelines.errors import DataError
from pipelines.graphs.periods import DAY
from pipelines.inputs.event_kinds import EventKind
from pipelines.inputs.events import EventTable, code, customer_of
from pipelines.inputs.load import require_readable, survey
from pipelines.inputs.summary import Reason
from pipelines.inputs.window import Window
from pipelines.readers import values
from pipelines.spark.arrow import Kept, to_spark


@dataclass(frozen=True)
class Activity:
    rows: DataFrame
    """`customer_id`, `time`, `order`, `product_id`, and `amount`, which only purchases have."""
    days: Window
    zone: str
    synthetic: bool
    notes: list[str]

    def latest(self, days: int) -> Window:
        return Window(max(self.days.start, self.days.end - timedelta(days - 1)), self.days.end)


def read_activity(
    spark: SparkSession,
    config: Config,
    as_of: date | None,
    prices: pl.DataFrame,
    kept: Kept,
    latest_days: int | None = None,
) -> Activity:
    """`prices` has a `product_id` and the `price` that counts where the events have none.

    With `latest_days`, older rows are left out.
    """
    found = survey(spark, config, as_of, more=partial(_columns, config.events.anonymous_ids))
    kept.enter_context(found.inputs.kept)
    summary, fields = found.inputs.summary, found.lines.fields
    require_readable(summary, config)
    if "customer_id" not in fields or not summary.rows_per_day:
        raise DataError(
            f"{found.lines.table.label} has no rows with a customer id and a time, which an "
            "experiment needs. Name them in events.columns.customer_id and .event_time."
        )
    listed = (
        found.inputs.catalog.select(pl.int_range(pl.len()).alias("item"), "product_id", "price")
        .join(prices.select("product_id", live="price"), "product_id", "left")
        .select("item", listed_id="product_id", listed_price=pl.coalesce("price", "live"))
    )
    is_priced = {"price", "line_total"} & fields.keys() or listed["listed_price"].count()
    amount = F.coalesce("paid", F.col("units") * F.col("listed_price"), F.lit(0.0))
    is_purchase = F.col("kind") == EventKind.PURCHASE.value
    # What has left the catalog since was paid for all the same.
    counts = F.col("reason").isNull() | (F.col("reason") == code(Reason.UNKNOWN_PRODUCT))
    zone, days = config.events.time_zone, summary.rows_per_day
    if latest_days:
        counts &= F.col("time") >= Window.ending(max(days), latest_days).milliseconds(zone)[0]
    rows = kept.add(
        found.rows.where(counts & F.col("buyer").isNotNull())
        .join(F.broadcast(to_spark(spark, listed)), "item", "left")
        .select(
            F.col("buyer").alias("customer_id"),
            "time",
            F.when(F.col("cart") != 0, F.col("cart")).otherwise(F.col("time")).alias("order"),
            F.coalesce("listed_id", "product_id").alias("product_id"),
            F.when(is_purchase, amount if is_priced else F.col("units")).alias("amount"),
        )
    )
    notes = [] if is_priced else ["there are no prices, so revenue is counted in items"]
    if _has_only_dates(rows, zone):
        rows = rows.withColumn("time", F.col("time") + DAY - 1)
        notes.append("the events have no time of day, so a purchase counts as its day's last event")
    return Activity(rows, Window(min(days), max(days)), zone, summary.synthetic, notes)


def _columns(anonymous_ids: list[str], lines: EventTable) -> dict[str, Column]:
    table, fields = lines.table, lines.fields
    units = F.lit(1.0)
    if "quantity" in fields:
        units = F.coalesce(values.number(fields["quantity"]), units)
    paid = [
        values.amount(table, fields[role]) * times
        for role, times in (("line_total", 1), ("price", units))
        if role in fields
    ]
    buyer = customer_of(fields.get("customer_id"), anonymous_ids)
    return {"buyer": buyer, "units": units, "paid": F.coalesce(*paid, F.lit(None).cast("double"))}


def _has_only_dates(rows: DataFrame, zone: str) -> bool:
    local = F.unix_millis(F.from_utc_timestamp(F.timestamp_millis("time"), zone))
    return rows.where(local % DAY != 0).isEmpty()
