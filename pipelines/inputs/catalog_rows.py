"""Collect the rows that describe products: a catalog's, the events', and the similar items'."""

from functools import reduce
from operator import or_

import polars as pl
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from pipelines.errors import DataError
from pipelines.inputs.catalog import TEXT_COLUMNS, WHOLE_SHOP
from pipelines.inputs.config import InputConfig
from pipelines.inputs.summary import Reason, counted
from pipelines.readers import values
from pipelines.readers.sources import reading
from pipelines.readers.table import Field, Table
from pipelines.spark.arrow import to_polars


def catalog_rows(table: Table, config: InputConfig, notes: list[str]) -> pl.DataFrame:
    """The catalog's rows under our names and types, with `excluded`. Products may repeat."""
    columns, limit = config.catalog.columns, config.limits.max_field_length
    fields = table.mapped(columns, required=["product_id"])
    if columns.category and "category" not in fields:
        raise table.missing("category", "\nOr do without: --set catalog.columns.category=null")
    parsed = {
        "product_id": values.product_identifier(fields["product_id"], config.ignore_id_case),
        "category": F.lit(WHOLE_SHOP),
        "excluded": table.excluded_by.isNotNull(),
    } | _texts(table, fields, limit)
    with reading(table.label):
        if "price" in fields:
            parsed["price"] = values.amount(table, fields["price"])
        if "available" in fields:
            parsed["available"] = values.flag(fields["available"])
        rows = _collect(table, fields, parsed, config, notes)
    if cut := int(rows["cut"].sum()):
        notes.append(f"cut text to {limit:,} characters in {counted(cut, 'row')}")
    return rows.drop("cut")


def similar_rows(table: Table, config: InputConfig, notes: list[str]) -> pl.DataFrame:
    ids = ["product_id", "similar_id"]
    fields = table.mapped(config.similar_items.columns, required=ids)
    parsed = {role: values.product_identifier(fields[role], config.ignore_id_case) for role in ids}
    with reading(table.label):
        parsed["score"] = values.amount(table, fields["score"]) if "score" in fields else F.lit(1.0)
        rows = _collect(
            table, fields, parsed | {"excluded": table.excluded_by.isNotNull()}, config, notes
        )
    score = pl.col("score").fill_null(strategy="min").fill_null(1.0)
    return rows.filter(~pl.col("excluded")).select(*ids, score)


def rows_from_events(kept: DataFrame, max_length: int) -> pl.DataFrame:
    """Each product of the events, with its commonest `title` and `price` if they have any."""
    usual = {
        "title": F.substring("title", 1, max_length),
        "price": F.when(F.col("price") > 0, F.round("price", 4)),
    }
    modes = [F.mode(value, True).alias(n) for n, value in usual.items() if n in kept.columns]
    return to_polars(kept.groupBy("product_id").agg(F.lit(WHOLE_SHOP).alias("category"), *modes))


def _texts(table: Table, fields: dict[str, Field], limit: int) -> dict[str, Column]:
    """The text columns and `attributes`, no longer than `limit`, and whether any was `cut`."""
    named = {role: values.identifier(fields[role]) for role in TEXT_COLUMNS if role in fields}
    used = {field.name for field in fields.values()}
    others = {field.name: values.text(field) for field in table.fields if field.name not in used}
    columns = {role: F.substring(text, 1, limit) for role, text in named.items()}
    if others:
        attributes = (F.substring(others[name], 1, limit).alias(name) for name in sorted(others))
        columns["attributes"] = F.nullif(F.to_json(F.struct(*attributes)), F.lit("{}"))
    too_long = (F.length(text) > limit for text in (*named.values(), *others.values()))
    return columns | {"cut": reduce(or_, too_long, F.lit(False))}


def _collect(
    table: Table,
    fields: dict[str, Field],
    parsed: dict[str, Column],
    config: InputConfig,
    notes: list[str],
) -> pl.DataFrame:
    """Bring the rows to the driver, less the faulty ones. Stop if those are too many."""
    fault = _fault(table, fields, parsed, config.limits.max_field_length)
    columns = (column.alias(name) for name, column in (parsed | {"fault": fault}).items())
    rows = to_polars(table.frame.select(*columns))
    table.require_decoded(rows)
    faults = rows["fault"].drop_nulls().sort()
    if len(faults) > config.limits.max_unreadable_share * len(rows):
        raise DataError(
            f"{table.label}: {len(faults):,} of {counted(len(rows), 'row')} cannot be read, such "
            f"as one {faults[0]}.\nCorrect them, name other columns under {table.name}.columns, "
            "or raise limits.max_unreadable_share."
        )
    if len(faults):
        notes.append(f"dropped {counted(len(faults), 'row')} of {table.name}, one {faults[0]}")
    rows = rows.filter(pl.col("fault").is_null()).drop("fault")
    if nameless := rows["product_id"].null_count():
        notes.append(f"dropped {counted(nameless, 'row')} of {table.name} without a product id")
    return rows.drop_nulls("product_id")


def _fault(table: Table, fields: dict[str, Field], parsed: dict[str, Column], limit: int) -> Column:
    """What makes a row unreadable, in words that complete "a row ..."."""
    fault = F.when(table.malformed, "that cannot be split into its fields")
    for role, field in fields.items():
        if role in ("product_id", "similar_id"):
            fault = fault.when(values.mangled(field), Reason.MANGLED_ID.phrase)
            fault = fault.when(F.length(parsed[role]) > limit, "with an id that is too long")
        elif role in ("price", "available", "score"):
            shown = F.concat(
                F.lit(f'whose {field.name} is "'), F.left(values.text(field), F.lit(40))
            )
            fault = fault.when(values.unreadable(field, parsed[role]), F.concat(shown, F.lit('"')))
    return fault
