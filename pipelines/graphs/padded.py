"""One category's rows of `graphs` as arrays: its co-cart graph, padded with its similar items."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from pipelines.graphs.nodes import Kind, Nodes
from pipelines.graphs.sparse_rows import Rows

_CO_VIEWS = 10
_SIMILAR_EDGES = 5


class Counts:
    """The edges of one kind, strongest first, and the figures of their sources, by row number."""

    def __init__(self, rows: pl.DataFrame, size: int) -> None:
        self._size = size
        self._indexed: dict[str, csr_array] = {}
        self._rows = rows.sort("source")
        self._sources = self._rows["source"].to_numpy()
        lengths = self._spread(self._rows["targets"].list.len().to_numpy(), np.int64)
        self.edges = Rows(
            np.concatenate([[0], lengths.cumsum()]),
            self._per_edge("targets"),
            self._per_edge("weights"),
        )
        self.customers, self.views, self.after, self.share, self.share_month, self.share_week = (
            self._spread(self._rows[name].to_numpy())
            for name in ("customers", "views", "after", "share", "share_month", "share_week")
        )

    def of_edges(self, column: str, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """A list column's value for each pair, or 0 where there is no such edge."""
        if column not in self._indexed:
            entries = (
                self._per_edge(column).astype(np.float32),
                self.edges.columns,
                self.edges.offsets,
            )
            self._indexed[column] = csr_array(entries, (self._size,) * 2).sorted_indices()
        return self._indexed[column][sources, targets] if len(sources) else np.zeros(0, np.float32)

    def _per_edge(self, column: str) -> np.ndarray:
        flat = self._rows[column].explode(empty_as_null=False, keep_nulls=False)
        return flat.to_numpy(writable=True)

    @cached_property
    def taste(self) -> np.ndarray:
        values = self._per_edge("taste")
        shape = len(self._sources), len(values) // max(len(self._sources), 1)
        return self._spread(values.reshape(shape))

    def _spread(self, values: np.ndarray, dtype: type = np.float32) -> np.ndarray:
        spread: np.ndarray = np.zeros((self._size, *values.shape[1:]), dtype)
        spread[self._sources] = values
        return spread


class Pooled(NamedTuple):
    """The co-cart graph between brands, or between types. Each goes by its first product's row."""

    counts: Counts
    pool: np.ndarray
    """Each product's pool."""
    rates: csr_array
    share: np.ndarray


class EdgeList(NamedTuple):
    """A padded graph for SEAL. Weights go up to 1, and kinds are 0 (co-cart) and 1 (similar)."""

    size: int
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    kinds: np.ndarray


class PaddedGraph:
    """From `by_graph`'s rows of one period, and the similar items. Nodes are product rows."""

    def __init__(self, products: pl.DataFrame, rows: pl.DataFrame, max_price_ratio: float) -> None:
        self.max_price_ratio = max_price_ratio
        self.products, self.size, self.nodes = products, len(products), Nodes.of(products)
        by_kind = rows.partition_by("kind", as_dict=True)
        self.own, self.brand, self.type, co_viewed, similar = (
            Counts(by_kind.get((kind,), rows.clear()), self.size) for kind in Kind
        )
        self.similar = self._add_co_views(similar.edges, co_viewed.edges)

    @cached_property
    def pooled(self) -> dict[Kind, Pooled]:
        found = {}
        for kind, counts in ((Kind.BRAND, self.brand), (Kind.TYPE, self.type)):
            pool, edges = self.nodes.sources(kind), counts.edges
            ends = edges.row_of_entry(), pool[edges.columns]
            rates = csr_array((edges.values, ends), (self.size, self.size))
            share = np.bincount(pool, self.own.share).astype(np.float32)
            found[kind] = Pooled(counts, pool, rates, share)
        return found

    def _add_co_views(self, similar: Rows, co_viewed: Rows) -> Rows:
        """Products of one type that guests view side by side are being compared."""
        types = self.products["product_type"].rank("dense").fill_null(0).to_numpy()
        source = co_viewed.row_of_entry()
        alike = types[source] == types[co_viewed.columns]
        compared = Rows.of(
            source[alike], co_viewed.columns[alike], co_viewed.values[alike], self.size
        )
        kept = compared.place_in_row() < _CO_VIEWS
        return Rows.of(
            np.concatenate([compared.row_of_entry()[kept], similar.row_of_entry()]),
            np.concatenate([compared.columns[kept], similar.columns]),
            np.concatenate([np.sqrt(compared.values[kept]), similar.values]),
            self.size,
        )

    def edge_list(self) -> EdgeList:
        """A co-cart edge weighs what it has beyond chance, so that subgraphs are not all hubs."""
        own, similar = self.own, self.similar
        source, target = own.edges.row_of_entry(), own.edges.columns
        beyond = own.views[source] * (own.edges.values - own.after[source] * own.share[target])
        strength = 4 * beyond / np.sqrt((own.views[source] + 20) * (own.views[target] + 20))
        strong, close = strength > 0, similar.place_in_row() < _SIMILAR_EDGES
        return EdgeList(
            self.size,
            np.concatenate([source[strong], similar.row_of_entry()[close]]),
            np.concatenate([target[strong], similar.columns[close]]),
            np.concatenate([np.sqrt(strength[strong].clip(max=1)), 0.6 * similar.values[close]]),
            np.repeat(np.array([0, 1], np.uint8), [strong.sum(), close.sum()]),
        )
