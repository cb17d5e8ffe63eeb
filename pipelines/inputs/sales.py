"""What the events say of products: all of it for a shop without a catalog, and their prices."""

import polars as pl
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from pipelines.inputs.event_kinds import EventKind
from pipelines.inputs.events import EventTable, code
from pipelines.inputs.summary import Reason, counted
from pipelines.readers import values
from pipelines.spark.arrow import to_polars
from pipelines.spark.columns import aliased

_DESCRIPTIONS = ("title", "category", "product_type", "brand", "parent_id")
_KEYS = ("product_id", "product_name")
_ID, _NAME = pl.col("product_id"), pl.col("product_name")


def wanted_columns(lines: EventTable, listed: pl.DataFrame | None) -> dict[str, Column]:
    """The columns of the events that would add something to the `listed` products."""
    fields = lines.fields
    roles = [role for role in _DESCRIPTIONS if role in fields and listed is None]
    columns = {role: values.identifier(fields[role]) for role in roles}
    if not (price := fields.get("price") or fields.get("line_total")):
        return columns
    if listed is None or "price" not in listed.columns:
        return columns | {"price": _unit_price(lines)}
    # The prices only tell gifts from goods now. Parquet's statistics answer this without a pass.
    no_zeros = not price.is_text and lines.table.frame.where(price.value == 0).isEmpty()
    return {} if no_zeros and not (listed["price"] == 0).any() else {"price": values.number(price)}


def summarise_sales(rows: DataFrame, max_length: int) -> pl.DataFrame:
    """Per id and name: `rows`, those that `shown` it on a page, and the commonest descriptions.

    With prices, also the commonest `price` above zero, and the rows that took it `unpaid`.
    """
    listed = F.col("reason").eqNullSafe(code(Reason.LISTED))
    shown = listed | (F.col("kind") == EventKind.VIEW.value)
    counts = {"rows": F.count("*"), "shown": F.count_if(shown)}
    facts = {x: F.substring(x, 1, max_length) for x in _DESCRIPTIONS if x in rows.columns}
    if "price" in rows.columns:
        price = F.col("price")
        facts["price"] = F.when(price > 0, F.rint(price * 1e4) / 1e4)  # F.round is slow
        counts["unpaid"] = F.count_if(~shown & (price == 0))
    name = F.col("product_name") if "product_name" in rows.columns else F.lit(None).cast("string")
    alike = (
        rows.where(F.col("reason").isNull() | listed)
        .groupBy("product_id", name.alias("product_name"), *aliased(facts))
        .agg(*aliased(counts))
    )
    ranked = alike.repartition(*_KEYS).withColumns({x: _commonest_first(x) for x in facts})
    figures = {x: F.sum(x) for x in counts} | {x: F.min(x)["value"] for x in facts}
    return to_polars(ranked.groupBy(*_KEYS).agg(*aliased(figures)))


def _commonest_first(name: str) -> Column:
    """For rows that are already counted. `F.mode` would sort every event."""
    rows = F.sum("rows").over(Window.partitionBy(*_KEYS, name))
    return F.when(F.col(name).isNotNull(), F.struct(-rows, F.col(name).alias("value")))


def products_sold(sales: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """Rows for a catalog. Ids that are left out of it are found by their products' names."""
    named = sales.drop_nulls("product_name")
    if _ids_differ_by_event(named):
        likeliest = _ID.sort_by("shown", "rows", _ID, descending=True).first().over(_NAME)
        sales = named.with_columns(likeliest)
        notes.append(
            f"ids differ between kinds of event, so {counted(named['product_id'].n_unique(), 'id')}"
            " were joined by name, under the id that pages show"
        )
    # A line without an id took its name for one, which is needless if another line has the id.
    has_id = _ID.ne_missing(_NAME)
    sales = sales.filter(has_id | (_ID.filter(has_id).n_unique().over(_NAME) != 1))
    return sales.drop("rows", "shown", "price", "unpaid", strict=False)


def _ids_differ_by_event(named: pl.DataFrame) -> bool:
    """Whether what is taken was mostly shown under the same name, and under another id."""
    taken = pl.col("rows") - pl.col("shown")
    by_id, by_name = named.select(
        taken.filter(pl.sum("shown").over(key) > 0).sum().alias(key) for key in _KEYS
    ).row(0)
    return by_name > 2 * by_id


def _unit_price(lines: EventTable) -> Column:
    table, fields = lines.table, lines.fields
    if "price" in fields:
        return values.amount(table, fields["price"])
    quantity = values.number(fields["quantity"]) if "quantity" in fields else F.lit(1)
    return F.try_divide(values.amount(table, fields["line_total"]), quantity)
