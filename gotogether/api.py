"""Builds and evaluations from Python. Progress goes to the logger `gotogether`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import date
from os import PathLike, fspath
from typing import Any, NamedTuple, TypedDict, Unpack

import polars as pl

from pipelines.config import Layer, merge, nested
from pipelines.errors import explain
from pipelines.inputs.summary import InputSummary
from pipelines.publishing.live import Live
from pipelines.warehouse.store import Warehouse

Table = Any
"""A path, a URI or a table's name; or a Spark, pandas or polars frame."""


class Options(TypedDict, total=False):
    """Each has the meaning of the command's flag of the same name."""

    similar_items: Table
    config: str | PathLike[str]
    settings: Mapping[str, Any]
    """Nested, or under dotted keys such as `bundles.size`."""
    categories: Sequence[str]
    as_of: date | str
    run_id: str
    force: bool


class Built(NamedTuple):
    run_id: str
    inputs: InputSummary
    bundles: pl.DataFrame
    """The live rows of `bundles` in the categories that were built."""


class Evaluated(NamedTuple):
    run_id: str
    inputs: InputSummary
    figures: pl.DataFrame
    """`method`, `part`, `metric` and `value`, with the interval from `low` to `high`."""


def build(
    events: Table = None,
    catalog: Table = None,
    warehouse: str | PathLike[str] = "warehouse",
    **options: Unpack[Options],
) -> Built:
    """Build bundles and publish them, in the running Spark session if there is one."""
    from pipelines.stages import runs

    with _begun(events, catalog, warehouse, options, hold_out=False) as (context, request):
        run = runs.build(context, request)
    return Built(run.id, run.inputs, Live(context.warehouse).bundles(category=run.categories))


def evaluate(
    events: Table = None,
    catalog: Table = None,
    warehouse: str | PathLike[str] = "warehouse",
    **options: Unpack[Options],
) -> Evaluated:
    """Build without the latest carts, and measure every method on them. Publishes nothing."""
    from pipelines.stages import runs

    with _begun(events, catalog, warehouse, options, hold_out=True) as (context, request):
        run, figures = runs.evaluate(context, request)
    return Evaluated(run.id, run.inputs, figures)


@contextmanager
def _begun(
    events: Table, catalog: Table, warehouse: str | PathLike[str], options: Options, hold_out: bool
) -> Iterator[Any]:
    from pipelines.spark.borrowed import as_table, settings_restored
    from pipelines.stages.runs import begin

    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"Unknown argument {min(unknown)!r}. Settings go in settings={{...}}.")
    tables = {"events": events, "catalog": catalog, "similar_items": options.get("similar_items")}
    as_of, categories = options.get("as_of"), options.get("categories") or []
    try:
        with settings_restored(), ExitStack() as views:
            sources: Layer = {
                name: {"path": fspath(table)}
                if isinstance(table, str | PathLike)
                else {"path": views.enter_context(as_table(table, name))}
                for name, table in tables.items()
                if table is not None
            }
            yield begin(
                Warehouse(fspath(warehouse)),
                options.get("run_id"),
                fspath(options.get("config") or ""),
                merge(sources, nested(options.get("settings") or {})),
                [categories] if isinstance(categories, str) else list(categories),
                date.fromisoformat(str(as_of)[:10]) if as_of else None,
                options.get("force", False),
                hold_out,
            )
    except Exception as failure:
        if (error := explain(failure)) in (None, failure):
            raise
        raise error from failure
