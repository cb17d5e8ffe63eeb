"""The padded graph: one period's co-cart edges, with the edges that need no carts."""

from typing import NamedTuple

import numpy as np
import polars as pl

from pipelines.graphs.edges import Counted
from pipelines.graphs.kinds import Kind
from pipelines.graphs.pools import BRAND, Pool, Pools
from pipelines.graphs.sparse_rows import Rows
from pipelines.graphs.title_vectors import word_vectors


class Catalog(NamedTuple):
    """What ranking knows of products without any cart, by row number."""

    pools: Pools
    words: Rows
    brand: Pool
    price: np.ndarray
    """NaN if it is unknown."""

    @classmethod
    def of(cls, products: pl.DataFrame) -> Catalog:
        words = word_vectors(products, "brand", "product_type")
        price = products["price"].fill_null(np.nan).to_numpy()
        return cls(Pools.of(products), words, Pool.by(products, BRAND), price)

    @property
    def size(self) -> int:
        return len(self.price)


class PaddedGraph(NamedTuple):
    """Each category's graph is the edges that leave its products. They may end anywhere."""

    catalog: Catalog
    counted: Counted
    similar: Rows
    titles: Rows

    @classmethod
    def of(cls, catalog: Catalog, counted: Counted, likeness: dict[Kind, Rows]) -> PaddedGraph:
        """Products of one type that customers view side by side lead the similar items."""
        similar, viewed = likeness[Kind.SIMILAR], likeness[Kind.CO_VIEW]
        if len(viewed.columns):
            viewed = viewed._replace(values=np.sqrt(viewed.values))
            similar = viewed.joined(similar.row_of_entry(), similar.columns, similar.values)
        return cls(catalog, counted, similar, likeness[Kind.TITLES])
