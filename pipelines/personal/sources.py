"""Reading customer ids, kits and interactions. No message here quotes a customer id."""

from functools import reduce
from operator import and_, or_

import polars as pl
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from pipelines.errors import DataError
from pipelines.inputs.config import InputConfig
from pipelines.inputs.events import EventTable, customer_hash, customer_of
from pipelines.inputs.summary import counted
from pipelines.personal.config import InteractionSource, KitSource
from pipelines.readers import values
from pipelines.readers.sources import open_table, reading
from pipelines.readers.table import Field, Fields, Table
from pipelines.readers.times import milliseconds
from pipelines.spark.arrow import to_polars


def read_customers(
    lines: EventTable, interactions: DataFrame | None, config: InputConfig
) -> pl.DataFrame:
    """Each `customer_id` once, with `customer`, the hash that stands for it in the carts."""
    id = customer_of(lines.fields.get("customer_id"), config.events.anonymous_ids)
    ids = lines.table.frame.select(id.alias("customer_id"))
    if interactions is not None:
        ids = ids.union(interactions.select("customer_id"))
    known = ids.dropna().distinct().withColumn("customer", customer_hash(F.col("customer_id")))
    with reading(lines.table.label):
        if len(customers := to_polars(known)):
            return customers
    raise DataError(
        f"{lines.table.label} has no customer ids, so nothing can be ranked for a customer. "
        f'{lines.table.listing}\nName their column: --set events.columns.customer_id="COLUMN"'
    )


def read_kits(spark: SparkSession, source: KitSource, config: InputConfig) -> pl.DataFrame:
    """`bundle_id` and `product_id`. A faulty row is an error, as its kit would lack a product."""
    table = open_table(spark, source, "personal.bundles")
    fields = table.mapped(source.columns, required=["bundle_id", "product_id"])
    parsed = {
        "bundle_id": _kit_id(fields["bundle_id"]),
        "product_id": values.product_identifier(fields["product_id"], config.ignore_id_case),
    }
    with reading(table.label):
        kits = to_polars(_readable(table, fields, parsed, ["bundle_id", "product_id"], 0))
    table.require_decoded(kits)
    return kits


def read_interactions(
    spark: SparkSession, source: InteractionSource, config: InputConfig, has_drivers: bool
) -> DataFrame:
    """`customer_id`, null if anonymous, `bundle_id`, and `event_time` where the table has one."""
    table = open_table(spark, source, "personal.interactions")
    fields = table.mapped(source.columns, required=["customer_id", "bundle_id"])
    driver_id = values.product_identifier(fields["bundle_id"], config.ignore_id_case)
    parsed = {"bundle_id": driver_id if has_drivers else _kit_id(fields["bundle_id"])}
    with reading(table.label):
        if "event_time" in fields:
            parsed["event_time"] = milliseconds(table, fields["event_time"], source)
        required = list(parsed)
        parsed["customer_id"] = customer_of(fields["customer_id"], config.events.anonymous_ids)
        return _readable(table, fields, parsed, required, config.limits.max_unreadable_share)


def _kit_id(field: Field) -> Column:
    """Kits often go by a typed name, where a non-breaking space would make two of one."""
    return F.nullif(F.trim(F.regexp_replace(values.identifier(field), r"(?U)\s+", " ")), F.lit(""))


def _readable(
    table: Table, fields: Fields, parsed: dict[str, Column], required: list[str], max_share: float
) -> DataFrame:
    is_blank = reduce(and_, (values.text(field).isNull() for field in fields.values()))
    mangled = (values.mangled(field) for role, field in fields.items() if role.endswith("_id"))
    faults = table.malformed, *mangled, *(parsed[role].isNull() for role in required)
    rows = table.frame.where(table.excluded_by.isNull() & (table.malformed | ~is_blank)).select(
        *(column.alias(role) for role, column in parsed.items()),
        F.coalesce(reduce(or_, faults), F.lit(False)).alias("faulty"),
    )
    total, faulty = rows.select(F.count("*"), F.count_if("faulty")).collect()[0]
    if not total:
        raise DataError(f"{table.label} has no rows. Check the path given for {table.name}.")
    if faulty > max_share * total:
        raise DataError(
            f"{table.label}: {faulty:,} of {counted(total, 'row')} cannot be read. Each needs "
            f"{' and '.join(fields[role].name for role in required)}, no more fields than the "
            "header, and no id that a spreadsheet rounded, like 1.2E+11. Correct them."
        )
    return rows.where(~F.col("faulty")).drop("faulty")
