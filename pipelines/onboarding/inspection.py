"""What `check` adds to the summary: a verdict and, at the price of shuffles, more detail."""

from collections import defaultdict

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from pipelines.errors import DataError
from pipelines.inputs.config import InputConfig
from pipelines.inputs.event_kinds import EventKind
from pipelines.inputs.events import REASONS, code
from pipelines.inputs.load import Survey, require_readable
from pipelines.inputs.summary import InputSummary, Reason, counted

_EXAMPLES = 3
_PRIVATE = ("cart_id", "customer_id")
_TELLING = {
    Reason.NO_ID: ("product_id", *_PRIVATE),
    Reason.MANGLED_ID: ("product_id", *_PRIVATE),
    Reason.UNREADABLE: ("event_time", "quantity", "position"),
    Reason.OTHER_EVENT: ("event_type",),
    Reason.RETURN: ("product_id", "quantity"),
    Reason.OUTSIDE_WINDOW: ("event_time",),
    Reason.STRAY_DATE: ("event_time",),
}


def require_usable(summary: InputSummary, config: InputConfig) -> None:
    """Stop where a first build would."""
    require_readable(summary, config)
    if (unknown := summary.dropped.get(Reason.UNKNOWN_PRODUCT, 0)) > summary.rows / 2:
        raise DataError(
            f"{config.events.path}: {unknown:,} of its {counted(summary.rows, 'row')} are of "
            "products that the catalog lacks. events.columns.product_id and "
            "catalog.columns.product_id must name columns that hold the same ids."
        )
    if not summary.kept:
        raise DataError("No row of the events can be used. The lines above say why.")
    for cause in summary.shape.doubts().values() if summary.shape else ():
        raise DataError(f"{config.events.path}: {cause}.")


def describe_carts(events: DataFrame) -> list[str]:
    """Exact counts of carts and of what is in them, before any cap."""
    held = events.where(F.col("kind").isin(EventKind.ADD.value, EventKind.PURCHASE.value))
    carts = held.groupBy("cart", "customer").agg(F.collect_set("item").alias("items"))
    named, size = F.col("cart") != 0, F.size("items")
    found = carts.agg(
        F.count_distinct(F.when(named, F.col("cart"))).alias("carts"),
        F.count_if(named).alias("parts"),
        F.count_if(named & (size > 1)).alias("several"),
        F.max(F.when(named, size)).alias("largest"),
        F.count_if(~named).alias("visitors"),
    ).collect()[0]
    lines = []
    if found.carts:
        lines.append(
            f"Carts: {found.carts:,}, of which {found.several:,} hold two or more products; "
            f"the largest holds {found.largest:,}"
        )
    if found.parts > found.carts:
        lines.append("  some cart ids have several customers, and count as a cart of each")
    if found.visitors:
        lines.append(
            f"Visits: {counted(found.visitors, 'customer')} with rows that have no cart id"
        )
    return lines


def dropped_examples(survey: Survey) -> dict[Reason, list[str]]:
    """The commonest cases of each reason, without cart and customer ids."""
    scope = survey.scope
    reason = (
        F.when((F.col("time") == 0) | scope.contains, F.col("reason"))
        .when(scope.is_late, code(scope.late_reason))
        .otherwise(code(Reason.OUTSIDE_WINDOW))
    )
    dropped = survey.rows.select(reason.alias("reason"), "written").where("reason IS NOT NULL")
    cases = dropped.groupBy("reason", _case(list(survey.lines.fields)).alias("case")).count()
    rank = F.row_number().over(Window.partitionBy("reason").orderBy(F.desc("count"), "case"))
    commonest = cases.withColumn("rank", rank).where(F.col("rank") <= _EXAMPLES).collect()
    examples = defaultdict(list)
    for row in sorted(commonest, key=lambda row: (row.reason, row.rank)):
        examples[REASONS[row.reason]].append(f"{row.case} ({counted(row['count'], 'row')})")
    return examples


def _case(roles: list[str]) -> Column:
    # Where fields have shifted, any of them may hold a cart or customer id.
    case = F.when(F.col("written.malformed"), "a row that cannot be split into its fields")
    rule = F.concat(F.lit("by "), "written.excluded_by")
    case = case.when(F.col("reason") == code(Reason.EXCLUDED), rule)
    for reason, telling in _TELLING.items():
        shown = [_shown(role) for role in telling if role in roles]
        case = case.when(F.col("reason") == code(reason), F.concat_ws(", ", *shown))
    return case.otherwise(_shown("product_id"))


def _shown(role: str) -> Column:
    value = F.col(f"written.{role}")
    if role in _PRIVATE:
        value = F.when(value.rlike(r"\dE\+?\d+$"), "*.*E+**").when(value.isNotNull(), "***")
    elif role != "product_id":
        value = F.regexp_replace(value, r"\S+@\S+|(?<![.\d])\d{5,}", "***")
    return F.concat(F.lit(f"{role}="), F.coalesce(F.left(value, F.lit(40)), F.lit("(blank)")))
