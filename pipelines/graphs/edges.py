"""The arrays that hold the co-cart edges."""

from typing import NamedTuple

import numpy as np

from pipelines.graphs.kinds import Kind
from pipelines.graphs.sparse_rows import Rows

OF_EDGES = ("followed", "habit", "preceded", "recent", "carts", "customers")
"""Sums over a source's adds, for one target. The first four are weighted, as `adds` is.

followed, preceded: the target came after it, or before it, in the cart. A tie counts for both.
habit: how often the target would have followed, going by the same customers' other carts.
recent: `followed`, in recent carts. carts, customers: the plain counts behind `followed`.
"""
OF_SOURCES = ("adds", "after", "before", "recent", "unknown")
"""Sums over a source's adds, which are the lines that hold it, capped for each customer.

after, before: the lines that follow and precede. recent: `adds`, in recent carts.
unknown: the part of `after` for which the customer's other carts say too little.
"""
OF_PRODUCTS = ("customers", "share", "share_leading", "share_month", "share_week")
"""A product's customers, and its share: of the lines that follow another, of those that precede
another, and of recent sales with half-lives of 30 and 7 days."""

FOLLOWED, HABIT, PRECEDED, RECENT, CARTS, CUSTOMERS = range(len(OF_EDGES))


class Edges(NamedTuple):
    """The co-cart edges of one kind, strongest first. `rows.values` has the columns OF_EDGES."""

    rows: Rows
    sources: np.ndarray
    """A row of OF_SOURCES for each source."""

    def of_sources(self, name: str) -> np.ndarray:
        return self.sources[:, OF_SOURCES.index(name)]


class Counted(NamedTuple):
    """All that was counted in one period."""

    edges: dict[Kind, Edges]
    products: np.ndarray
    """A row of OF_PRODUCTS for each product."""
    taste: np.ndarray

    def of_products(self, name: str) -> np.ndarray:
        return self.products[:, OF_PRODUCTS.index(name)]
