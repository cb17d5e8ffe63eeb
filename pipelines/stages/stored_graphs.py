"""A run's graphs, read back from the warehouse for training and scoring."""

from functools import cached_property

import polars as pl

from pipelines.errors import UsageError
from pipelines.graphs.edges import Counted
from pipelines.graphs.kinds import Kind, Period
from pipelines.graphs.padded import Catalog
from pipelines.graphs.stored import Codec
from pipelines.ranking.estimates import Estimates
from pipelines.ranking.method import Method
from pipelines.stages.products import estimates_of
from pipelines.tables import GRAPHS, PRODUCTS
from pipelines.warehouse.records import Run
from pipelines.warehouse.store import Warehouse


def counted_kinds(*methods: Method) -> list[Kind]:
    """The co-cart edges that these methods need. Every explanation needs the driver's own."""
    read = {kind for method in methods for kind in method.reads}
    return [kind for kind in Kind if kind.is_counted and kind in {Kind.CO_CART, *read}]


class StoredGraphs:
    def __init__(self, warehouse: Warehouse, run: Run) -> None:
        if not run.has_graphs:
            raise UsageError(
                f"Run {run.id} has no graphs that this version of gotogether can train on or "
                "score. Build again, with another --run-id."
            )
        self._warehouse, self._run = warehouse, run
        self.products = warehouse.read(PRODUCTS, run_id=[run.id]).sort("graph", "product_id")

    @cached_property
    def _catalog(self) -> Catalog:
        return Catalog.of(self.products)

    def estimates(self, period: Period, method: Method) -> Estimates:
        codec = Codec(self.products, self._catalog.pools)
        graph = codec.padded(self._read, period, counted_kinds(method), self._catalog)
        return estimates_of(graph, period, self.products, self._run.config)

    def labels(self) -> Counted:
        codec = Codec(self.products, self._catalog.pools)
        return codec.counted(self._read, Period.LATER, [Kind.CO_CART])

    def _read(self, period: Period, kind: Kind) -> pl.DataFrame:
        where = {"run_id": [self._run.id], "period": [period.value], "kind": [kind.value]}
        return self._warehouse.read(GRAPHS, None, **where)
