"""The site's log: a row for each time that a customer in an arm reached the place of a bundle."""

import re
from collections import Counter
from typing import NamedTuple

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType

from pipelines.config import Config
from pipelines.errors import DataError
from pipelines.experiments.design import Experiment
from pipelines.inputs.events import customer_of
from pipelines.inputs.summary import counted
from pipelines.readers import values
from pipelines.readers.sources import open_table, reading
from pipelines.readers.table import Field, Table
from pipelines.readers.times import milliseconds
from pipelines.sample.config import MARKER
from pipelines.spark.arrow import Kept

LISTS = ("shown", "clicked", "added")

_OTHER, _NO_ARM, _NOBODY = "of another experiment", "without an arm", "without a customer id"
_UNREADABLE = "with a missing time, a rounded id or too many fields"
_UNKNOWN_ARM = "of an arm that the experiment does not have"


class Exposures(NamedTuple):
    rows: DataFrame
    """`customer_id`, `time`, `arm`, `driver_id`, and the LISTS of product ids."""
    logged: set[str]
    """The roles for which the log has a column."""
    synthetic: bool
    notes: list[str]


def read_exposures(
    spark: SparkSession, config: Config, experiment: Experiment, kept: Kept
) -> Exposures:
    source = config.exposures
    table = open_table(spark, source, "exposures")
    fields = table.mapped(source.columns, required=["customer_id", "event_time", "arm"])
    blank = Field("", F.lit(None).cast("string"))
    with reading(table.label):
        parsed = table.frame.select(
            customer_of(fields["customer_id"], config.events.anonymous_ids).alias("customer_id"),
            *(
                values.identifier(fields.get(role, blank)).alias(role)
                for role in ("arm", "experiment", "driver_id")
            ),
            milliseconds(table, fields["event_time"], source).cast("long").alias("time"),
            *(_ids(fields.get(role, blank), source.list_separators).alias(role) for role in LISTS),
            (table.malformed | values.mangled(fields["customer_id"])).alias("garbled"),
            table.excluded_by.isNotNull().alias("excluded"),
        )
        # Spark knows a cached file by its path alone, so forget any older copy.
        rows = kept.add(parsed.withColumn("fault", _fault(experiment)).unpersist())
        counts = Counter({row[0]: row[1] for row in rows.groupBy("fault").count().collect()})
    notes = [f"left out {counted(n, 'exposure')} {why}" for why, n in counts.items() if why]
    _require_usable(table, counts, experiment, config.limits.max_unreadable_share)
    usable = rows.where("fault IS NULL").select("customer_id", "time", "arm", "driver_id", *LISTS)
    return Exposures(usable, set(fields), MARKER in table.frame.columns, sorted(notes))


def _ids(field: Field, separators: str) -> Column:
    """From a list, from `a|b`, or from the `["a", "b"]` that a list becomes when saved as text."""
    if isinstance(field.type, ArrayType):
        entries, entry = field.value, field.holding(field.value, field.type.elementType)
    else:
        pattern = rf"""[^{re.escape(separators)}\[\]{{}}"']+"""
        entries = F.regexp_extract_all(values.text(field), F.lit(pattern), 0)
        entry = field.holding(entries)
    ids = F.transform(entries, lambda x: values.identifier(entry._replace(value=x)))
    return F.coalesce(F.array_compact(ids), F.array().cast("array<string>"))


def _fault(experiment: Experiment) -> Column:
    arm = F.col("arm")
    return (
        F.when(F.col("garbled"), _UNREADABLE)
        .when(F.col("excluded"), "that match exposures.exclude")
        .when(F.col("experiment") != experiment.name, _OTHER)
        .when(arm.isNull(), _NO_ARM)
        .when(F.col("customer_id").isNull(), _NOBODY)
        .when(F.col("time").isNull(), _UNREADABLE)
        .when(~arm.isin(experiment.arm_names), _UNKNOWN_ARM)
    )


def _require_usable(table: Table, counts: Counter, experiment: Experiment, most: float) -> None:
    faulty = counts[_UNREADABLE] + counts[_UNKNOWN_ARM]
    if counts[None] and faulty <= most * (faulty + counts[None]):
        return
    causes = "; ".join(f"{counted(n, 'row')} {why}" for why, n in counts.most_common() if why)
    raise DataError(
        f"{table.label} has too few rows that can be used: {causes or 'it is empty'}.\n"
        f"Each needs a customer id, a time, and one of the arms of {experiment.name}: "
        f"{', '.join(experiment.arm_names)}."
    )
