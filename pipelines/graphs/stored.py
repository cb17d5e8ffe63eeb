"""Between the arrays of the graphs and the rows of the `graphs` table."""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl
import pyarrow as pa

from pipelines.graphs.edges import OF_EDGES, OF_PRODUCTS, OF_SOURCES, Counted, Edges
from pipelines.graphs.kinds import Kind, Period
from pipelines.graphs.padded import Catalog, PaddedGraph
from pipelines.graphs.pools import Pools
from pipelines.graphs.sparse_rows import Rows
from pipelines.tables import row_numbers

_RATES = ("weights", "habit_weights", "preceding_weights", "recent_weights")
_EDGE_COLUMNS = dict(zip(OF_EDGES, (*_RATES, "target_carts", "target_customers"), strict=True))
_MEANS = ("after", "before", "recent")

Read = Callable[[Period, Kind], pl.DataFrame]
"""Gives a run's rows of one period and kind."""


class Codec:
    """The table names products by id, and holds rates per add. The arrays hold sums."""

    def __init__(self, products: pl.DataFrame, pools: Pools) -> None:
        self._names, self._pools = products.select("graph", "product_id"), pools

    def likeness_rows(self, period: Period, kind: Kind, rows: Rows) -> pl.DataFrame:
        table = self._table(period, kind, rows, {"weights": _lists(rows, rows.values)})
        return table.filter(np.diff(rows.offsets) > 0)

    def counted_rows(self, period: Period, counted: Counted) -> Iterator[pl.DataFrame]:
        for kind, edges in counted.edges.items():
            rows, adds = edges.rows, edges.of_sources("adds")
            per_add = 1 / adds.clip(min=1e-9)
            of_edge = per_add[rows.row_of_entry()]
            columns: dict = {
                name: _lists(rows, rows.values[:, i] * (of_edge if name in _RATES else 1))
                for i, name in enumerate(_EDGE_COLUMNS.values())
            }
            columns |= {"views": adds} | {x: edges.of_sources(x) * per_add for x in _MEANS}
            if kind != Kind.CO_CART:
                yield self._table(period, kind, rows, columns).filter(adds > 0)
                continue
            columns |= {name: counted.of_products(name) for name in OF_PRODUCTS}
            ends = np.arange(rows.size + 1) * counted.taste.shape[1]
            columns["taste"] = _lists(rows._replace(offsets=ends), counted.taste.ravel())
            yield self._table(period, kind, rows, columns)

    def counted(self, read: Read, period: Period, kinds: list[Kind]) -> Counted:
        size = self._pools.product.size
        products, taste = np.zeros((size, len(OF_PRODUCTS)), np.float32), np.zeros((size, 0))
        edges = {}
        for kind in kinds:
            table, sources, rows = self._edges(read(period, kind), kind)
            sums = np.zeros((rows.size, len(OF_SOURCES)), np.float32)
            sums[sources, : 1 + len(_MEANS)] = table.select(
                "views", pl.col(_MEANS) * pl.col("views")
            )
            values = np.column_stack([_flat(table[name]) for name in _EDGE_COLUMNS.values()])
            values = values.astype(np.float32)
            values[:, : len(_RATES)] *= sums[rows.row_of_entry(), :1]
            edges[kind] = Edges(rows._replace(values=values), sums)
            if kind == Kind.CO_CART:  # it has a row for every product
                products[sources] = table.select(OF_PRODUCTS)
                taste = _flat(table["taste"]).reshape(size, -1)
        return Counted(edges, products, taste)

    def padded(
        self, read: Read, period: Period, kinds: list[Kind], catalog: Catalog
    ) -> PaddedGraph:
        likeness = {}
        for kind in (Kind.SIMILAR, Kind.TITLES, Kind.CO_VIEW):
            table, _, rows = self._edges(
                read(period if kind == Kind.CO_VIEW else Period.CURRENT, kind), kind
            )
            likeness[kind] = rows._replace(values=_flat(table["weights"]))
        return PaddedGraph.of(catalog, self.counted(read, period, kinds), likeness)

    def _table(self, period: Period, kind: Kind, rows: Rows, columns: dict) -> pl.DataFrame:
        sources, targets = kind.ends(self._pools)
        target_ids = self._names["product_id"].gather(targets.first[rows.columns]).to_arrow()
        return (
            self._names[sources.first]
            .rename({"product_id": "source_id"})
            .with_columns(period=pl.lit(period.value), kind=pl.lit(kind.value))
            .with_columns(target_ids=_lists(rows, target_ids), **columns)
        )

    def _edges(self, table: pl.DataFrame, kind: Kind) -> tuple[pl.DataFrame, np.ndarray, Rows]:
        """The table in order of source, its sources, and its edges without their values."""
        sources, targets = kind.ends(self._pools)
        source = sources.of[row_numbers(self._names, table["source_id"]).to_numpy()]
        table = table.with_columns(source=source).sort("source")
        source, lengths = table["source"].to_numpy(), np.zeros(sources.size + 1, np.int64)
        lengths[source + 1] = table["target_ids"].list.len()
        ids = table["target_ids"].explode(empty_as_null=False, keep_nulls=False)
        columns = targets.of[row_numbers(self._names, ids).to_numpy()]
        return table, source, Rows(lengths.cumsum(), columns, columns)


def _lists(rows: Rows, values: np.ndarray | pa.Array) -> pl.Series:
    return pl.Series(pa.LargeListArray.from_arrays(rows.offsets, values))


def _flat(lists: pl.Series) -> np.ndarray:
    return lists.explode(empty_as_null=False, keep_nulls=False).to_numpy(writable=True)
