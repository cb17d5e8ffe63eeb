"""Collect the rows that describe products: the catalog's, and the similar items'."""

from functools import reduce
from operator import or_

import polars as pl
from pyspark.sql import Column
from pyspark.sql import functions as F

from pipelines.errors import DataError
from pipelines.inputs.catalog import LINKS, TEXT_COLUMNS
from pipelines.inputs.config import InputConfig
from pipelines.inputs.events import id_or_name
from pipelines.inputs.platforms import adapt
from pipelines.inputs.summary import Reason, counted
from pipelines.readers import values
from pipelines.readers.sources import reading
from pipelines.readers.table import Fields, Table
from pipelines.spark.arrow import to_polars
from pipelines.spark.columns import aliased

_AVAILABILITY = ("available", "stock", "discontinued")


def catalog_rows(table: Table, config: InputConfig, notes: list[str]) -> pl.DataFrame:
    """The catalog's rows under our names and types, with `excluded`. Products may repeat."""
    limit, ignore_case = config.limits.max_field_length, config.ignore_id_case
    fields = table.mapped(config.catalog.columns, required=["product_id"])
    table, fields = adapt(config.catalog.platform, table, fields)
    parsed = _texts(table, fields, limit) | _availability(fields)
    parsed["product_id"] = id_or_name(fields, ignore_case)
    parsed["excluded"] = table.excluded_by.isNotNull()
    if ignore_case and "parent_id" in fields:
        parsed["parent_id"] = F.upper(parsed["parent_id"])
    with reading(table.label):
        if price := fields.get("price"):
            parsed["price"] = values.amount(table, price)
            garbled = values.unreadable(price, parsed["price"])
            parsed["garbled_price"] = F.when(garbled, F.left(values.text(price), F.lit(40)))
        rows = _collect(table, fields, parsed, config, notes)
    if price and len(garbled_prices := rows["garbled_price"].drop_nulls()):
        notes.append(
            f"the price is unknown in {counted(len(garbled_prices), 'row')} where it cannot be "
            f'read, such as "{garbled_prices.min()!s}"'
        )
    if cut := int(rows["cut"].sum()):
        notes.append(f"cut text to {limit:,} characters in {counted(cut, 'row')}")
    return rows.with_columns(available="on_sale")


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


def _availability(fields: Fields) -> dict[str, Column]:
    """Each column that speaks of it, and their verdict as `on_sale`."""
    flags = {role: values.flag(fields[role]) for role in _AVAILABILITY if role in fields}
    signs = [~flag if role == "discontinued" else flag for role, flag in flags.items()]
    return flags | {"on_sale": F.least(F.lit(True), F.lit(True), *signs)}


def _texts(table: Table, fields: Fields, limit: int) -> dict[str, Column]:
    """The text columns and `attributes`, no longer than `limit`, and whether any was `cut`."""
    roles = (*TEXT_COLUMNS, *LINKS, "product_name")
    named = {role: values.identifier(fields[role]) for role in roles if role in fields}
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
    fields: Fields,
    parsed: dict[str, Column],
    config: InputConfig,
    notes: list[str],
) -> pl.DataFrame:
    """Bring the rows to the driver, less the faulty ones. Stop if those are too many."""
    fault = _fault(table, fields, parsed, config.limits.max_field_length)
    rows = to_polars(table.frame.select(*aliased(parsed | {"fault": fault})))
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


def _fault(table: Table, fields: Fields, parsed: dict[str, Column], limit: int) -> Column:
    """What makes a row unreadable, in words that complete "a row ..."."""
    fault = F.when(table.malformed, "that cannot be split into its fields")
    for role, field in fields.items():
        if role in ("product_id", "similar_id"):
            fault = fault.when(values.mangled(field), Reason.MANGLED_ID.phrase)
            fault = fault.when(F.length(parsed[role]) > limit, "with an id that is too long")
        elif role in (*_AVAILABILITY, "score"):
            shown = F.concat(
                F.lit(f'whose {field.name} is "'), F.left(values.text(field), F.lit(40))
            )
            fault = fault.when(values.unreadable(field, parsed[role]), F.concat(shown, F.lit('"')))
    return fault
