"""Ids, text, numbers and flags, from whatever type they came in. Null where blank or unreadable."""

from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql.types import (
    BooleanType,
    DataType,
    DecimalType,
    DoubleType,
    FloatType,
    FractionalType,
)

from pipelines.errors import DataError
from pipelines.readers.table import Field, Table

_EXACT_BELOW: dict[DataType, float] = {DoubleType(): 2.0**53, FloatType(): 2.0**24}
_SAMPLE_ROWS = 1_000
_PLAIN = r"^\s*-?\d{1,30}(\.\d+)?([Ee][-+]?\d\d?)?\s*$"
_ASCII = "0123456789.,-"
_FULL_WIDTH = "".join(chr(ord(mark) + 0xFEE0) for mark in _ASCII)
_AROUND = r"(?:[-+\u2212()\h\p{Sc}]|\b(?:[A-Z]{3}|kr|zł)\b|\b[A-Z]{1,2}(?=\$))*+"
YES = (
    *("true", "t", "yes", "y", "ja", "oui", "si", "sí", "sim", "wahr", "vrai", "active", "enabled"),
    *("available", "in stock", "in_stock", "instock", "low stock", "publish", "published"),
    *("backorder", "on backorder", "onbackorder", "preorder", "pre-order"),
)
NO = (
    *("false", "f", "no", "n", "nein", "non", "não", "falsch", "faux", "inactive", "disabled"),
    *("unavailable", "not available", "out of stock", "out_of_stock", "outofstock", "sold out"),
    *("discontinued", "draft", "archived", "unlisted", "unpublished", "hidden", "private"),
)


def text(field: Field) -> Column:
    if isinstance(field.type, DoubleType | FloatType):
        return F.when(~F.isnan(field.value), field.value.cast("string"))
    if not field.is_text:
        return field.value.cast("string")
    return F.nullif(F.trim(field.value), F.lit(""))


def identifier(field: Field) -> Column:
    """An id as text, such that 17850, 17850.0 and "17850.0" agree, and "007" stays as it is."""
    if isinstance(field.type, FractionalType):
        whole = field.value.try_cast(DecimalType(38, 0))
        return F.when(whole == field.value, whole.cast("string")).otherwise(text(field))
    value = text(field)
    if not field.is_text:
        return value
    # Nearly all ids are clean, and a look at their ends is much cheaper than a trimmed copy.
    raw = field.value
    untidy = raw.endswith(".0") | raw.endswith(" ") | raw.startswith(" ") | (raw == "")
    return F.when(untidy, F.regexp_replace(value, r"^(\d+)\.0$", "$1")).otherwise(raw)


def product_identifier(field: Field, ignore_case: bool) -> Column:
    return F.upper(identifier(field)) if ignore_case else identifier(field)


def mangled(field: Field) -> Column:
    """Whether an id lost digits by being treated as a number, and may now equal another."""
    if field.type in _EXACT_BELOW:
        return ~F.isnan(field.value) & (F.abs(field.value) >= _EXACT_BELOW[field.type])
    if not field.is_text:
        return F.lit(False)
    return field.value.contains("+") & field.value.rlike(r"^\s*\d([.,]\d+)?[Ee]\+\d+\s*$")


def number(field: Field, decimal: str | None = None) -> Column:
    """A finite number. With no `decimal` mark given, "1,000" is sure only of its sign."""
    if field.is_text:
        return F.coalesce(*(_written_number(field.value, mark) for mark in decimal or ".,"))
    value = field.value.try_cast("double")
    return F.when(F.abs(value) < float("inf"), value)


def amount(table: Table, field: Field) -> Column:
    """A price or a score. Text costs a pass to learn its decimal mark, unless that is set."""
    if not field.is_text:
        return number(field)
    return number(field, table.source.decimal or _decimal_mark(table, field))


def flag(field: Field) -> Column:
    if isinstance(field.type, BooleanType):
        return field.value
    word = F.lower(text(field))
    return F.when(word.isin(*YES), True).when(word.isin(*NO), False).otherwise(number(field) > 0)


def unreadable(field: Field, parsed: Column) -> Column:
    """Whether something was written, and could not be understood."""
    return parsed.isNull() & text(field).isNotNull() if field.is_text else F.lit(False)


def _written_number(value: Column, decimal: str) -> Column:
    """Read "$1,234.50", "1.234,50 €" or "(3)". Only what will cast is cast: failing is slow."""
    group = rf"[{',' if decimal == '.' else '.'}'\u2019\h]"
    whole = rf"[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}}|\d{{1,30}}|(?=[{decimal}]\d)"
    plain = F.when(value.rlike(_PLAIN), value.try_cast("double"))
    value = F.translate(value, _FULL_WIDTH, _ASCII)
    written = value.rlike(rf"^{_AROUND}(?:{whole})(?:[{decimal}]\d*)?{_AROUND}$")
    digits = F.translate(F.regexp_replace(value, rf"[^\d{decimal}]", ""), ",", ".")
    signed = F.when(value.rlike(r"[-\u2212(]"), -1).otherwise(1) * digits.try_cast("double")
    if decimal == ",":
        return F.when(written, signed)
    return plain.when(written, signed)


def _decimal_mark(table: Table, field: Field) -> str:
    """The mark under which more of the column reads. Refuses a tie that changes any value."""
    value = F.col("value")
    column = table.frame.select(field.value.alias("value"))
    point, comma = (_written_number(value, mark) for mark in ".,")
    evidence = F.count(point), F.count(comma), F.min(F.when(point != comma, value))
    for rows in (column.limit(_SAMPLE_ROWS), column.distinct()):
        points, commas, doubtful = rows.agg(*evidence).collect()[0]
        if points != commas:
            return "." if points > commas else ","
    # A workbook's numeric cells arrive with a point, however Excel shows them.
    if doubtful is None or (table.format == "excel" and "," not in doubtful):
        return "."
    raise DataError(
        f"In {table.label}, {field.name} {doubtful!r} could hold a decimal mark or a thousands "
        f"separator.\nName the decimal mark: --set {table.name}.decimal=. "
        f"or --set {table.name}.decimal=,"
    )
