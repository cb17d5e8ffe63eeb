"""Read the inputs of a run: the only way in for the rest of the pipeline."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date

import polars as pl
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from pipelines.errors import DataError, UsageError
from pipelines.inputs.catalog import Catalog, build_catalog, known_pairs
from pipelines.inputs.catalog_rows import catalog_rows, similar_rows
from pipelines.inputs.config import CatalogSource, EventSource, InputConfig
from pipelines.inputs.event_blocks import EventBlocks
from pipelines.inputs.event_counts import EventCounts, count_days, with_day
from pipelines.inputs.events import EventTable, find_event_columns, judge, match
from pipelines.inputs.sales import products_sold, summarise_sales, wanted_columns
from pipelines.inputs.scan import scan
from pipelines.inputs.scope import Scope
from pipelines.inputs.sign_ins import join_sign_ins
from pipelines.inputs.summary import InputSummary, Reason, counted
from pipelines.readers import values
from pipelines.readers.sources import open_table, reading
from pipelines.readers.table import Table
from pipelines.sample.config import MARKER
from pipelines.sample.store import generate
from pipelines.spark.arrow import Kept, to_spark


@dataclass(frozen=True)
class Inputs:
    events: EventBlocks
    """The kept events of the window."""
    catalog: pl.DataFrame
    """One row per product, sorted by graph and product_id, as in `catalog.SCHEMA`."""
    similar_items: pl.DataFrame | None
    """`product_id`, `similar_id` and `score`, if the user has such a table."""
    summary: InputSummary
    kept: Kept
    """What `events` are read from. Close it when they are no longer needed."""
    lines: EventTable
    """The events as the user wrote them. Only `personalize` reads customer ids from here."""


@dataclass(frozen=True)
class Survey:
    """The inputs, and every row of events with the reason, if any, for which it was dropped."""

    inputs: Inputs
    lines: EventTable
    rows: DataFrame
    scope: Scope


def load_inputs(
    spark: SparkSession, config: InputConfig, as_of: date | None = None, only: Column | None = None
) -> Inputs:
    """Read, clean and count the inputs. The catalog must fit in the driver's memory.

    `only`, a predicate over `customer`, `cart` and `time`, hides rows from everything here.
    """
    found = survey(spark, config, as_of, only)
    require_readable(found.inputs.summary, config)
    return found.inputs


def survey(
    spark: SparkSession,
    config: InputConfig,
    as_of: date | None = None,
    only: Column | None = None,
    keep_written: bool = False,
    more: Callable[[EventTable], dict[str, Column]] = lambda lines: {},
) -> Survey:
    """Read the inputs, however faulty. `keep_written` keeps each row as text in `written`.

    `more` gives further columns for `rows`.
    """
    config, events, products = _open(spark, config, as_of)
    synthetic = any(table and MARKER in table.frame.columns for table in (events, products))
    products = products and replace(products, frame=products.frame.drop(MARKER))
    notes: list[str] = []
    listed = catalog_rows(products, config, notes) if products else None
    lines = find_event_columns(events, config.events)
    as_of, kept = as_of if lines.dated else None, Kept()
    with reading(events.label):
        wanted = wanted_columns(lines, listed)
        extras = wanted | more(lines) | (_written(lines) if keep_written else {})
        # Spark knows a cached file by its path alone, so forget any older copy.
        rows = judge(lines, config, extras).unpersist()
        costly = events.text_files or config.events.platform
        if costly and (extras or listed is None):  # parse it once for several passes
            kept.add(rows)
        rows = with_day(rows if only is None else rows.where(only), config.events.time_zone)
        sales = None
        if listed is None or wanted:
            sales = _sales(rows, lines, config, as_of)
            listed = products_sold(sales, notes) if listed is None else listed
        catalog = build_catalog(listed, config, notes, sales)
        rows = match(rows, catalog.keys)
        packed, counts = scan(rows, kept)
    scope = Scope.of(counts.days, config, as_of)
    similar_items = _similar_items(spark, config, catalog, notes)
    summary = _summarise(counts, lines, scope, catalog, synthetic, notes)
    blocks = EventBlocks(packed, summary.kept, scope.times)
    if counts.kept.is_partly_anonymous:
        blocks = join_sign_ins(blocks)
        kept.add(blocks.frame)
    inputs = Inputs(blocks, catalog.products, similar_items, summary, kept, lines)
    return Survey(inputs, lines, rows, scope)


def require_readable(summary: InputSummary, config: InputConfig) -> None:
    """Stop if the settings plainly do not fit the events."""
    path, dropped = config.events.path, summary.dropped
    faults = {why: dropped[why] for why in (Reason.UNREADABLE, Reason.MANGLED_ID) if why in dropped}
    if sum(faults.values()) > config.limits.max_unreadable_share * summary.rows:
        causes = "; ".join(f"{rows:,} {why.phrase}" for why, rows in faults.items())
        raise DataError(
            f"{path}: too many of its {counted(summary.rows, 'row')} cannot be read: {causes}.\n"
            "`gotogether check` shows examples. Export ids as text, describe the dates in "
            "events.time_format, or raise limits.max_unreadable_share."
        )
    if Reason.OTHER_EVENT in dropped and not summary.kept and len(dropped) == 1:
        raise DataError(
            f"{path}: no row is of a known event type. `gotogether check` shows examples.\n"
            'Say what they mean: --set events.event_types.purchase="[NAME]"'
        )


def _open(
    spark: SparkSession, config: InputConfig, as_of: date | None
) -> tuple[InputConfig, Table, Table | None]:
    """The events, the catalog, and the config that describes them."""
    if config.events.path:
        events = open_table(spark, config.events, "events")
        catalog = open_table(spark, config.catalog, "catalog") if config.catalog.path else None
        return config, events, catalog
    described = config.events.columns != EventSource().columns
    if config.catalog.path or config.similar_items.path or described:
        raise UsageError("The settings describe a shop, and name no events. Give --events PATH.")
    store = generate(config.sample, as_of)
    own = CatalogSource(exclude=config.catalog.exclude)
    config = config.model_copy(update={"catalog": own})
    label = "the sample store"
    return (
        config,
        Table(to_spark(spark, store.events), config.events, "events", label),
        Table(to_spark(spark, store.catalog), config.catalog, "catalog", label),
    )


def _written(lines: EventTable) -> dict[str, Column]:
    fields = (values.text(field).alias(role) for role, field in lines.fields.items())
    faults = lines.table.malformed.alias("malformed"), lines.table.excluded_by.alias("excluded_by")
    return {"written": F.struct(*fields, *faults)}


def _sales(
    rows: DataFrame, lines: EventTable, config: InputConfig, as_of: date | None
) -> pl.DataFrame:
    """What the window's events say of products, at the price of up to two passes."""
    scope = Scope.of({} if as_of or not lines.dated else count_days(rows), config, as_of)
    sales = summarise_sales(rows.where(scope.contains), config.limits.max_field_length)
    lines.table.require_decoded(sales)
    return sales


def _similar_items(
    spark: SparkSession, config: InputConfig, catalog: Catalog, notes: list[str]
) -> pl.DataFrame | None:
    if not config.similar_items.path:
        return None
    table = open_table(spark, config.similar_items, "similar_items")
    return known_pairs(similar_rows(table, config, notes), catalog, notes)


def _summarise(
    counts: EventCounts,
    lines: EventTable,
    scope: Scope,
    catalog: Catalog,
    synthetic: bool,
    notes: list[str],
) -> InputSummary:
    window = scope.window
    inside = counts.within(window)
    kept = inside.kept
    return InputSummary(
        rows=inside.rows,
        kept=kept.rows,
        dropped=counts.dropped(scope),
        rows_per_day=kept.rows_per_day,
        window_start=window.start if window else None,
        window_end=window.end if window else None,
        ordered=kept.ordered,
        has_views=kept.has_views,
        products=len(catalog.products),
        categories=catalog.products["category"].n_unique(),
        synthetic=synthetic,
        notes=notes,
        anonymous=kept.anonymous if "customer_id" in lines.fields else 0,
        shape=kept.shape,
    )
