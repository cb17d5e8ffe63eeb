"""What the cart model knows of a shop. None of it is about one customer or one cart."""

from typing import NamedTuple

import numpy as np

SOURCES, TARGETS, TYPES = 6000, 2000, 1000
"""Pairs are counted from this many best sellers, to this many, and among this many types. So the
tables are the same size for any catalog. Rarer pairs are left to the reserves."""
EASE_SOURCES = 4000
"""Fewer, since the cost of EASE grows as their cube."""

OF_PRODUCTS = ("log_share", "comes_late", "trend", "repeats")
"""Logs of: a product's share of sales; its share of the lines that follow another, over that of
those that precede one; its share of late, over that of all time; its carts per customer."""


class Statistics(NamedTuple):
    """The first four have a row per product. A table's last row and column are for the rest."""

    rank: np.ndarray
    """By sales, from 0."""
    type_rank: np.ndarray
    products: np.ndarray
    """Columns OF_PRODUCTS."""
    taste: np.ndarray
    """Unit vectors."""
    ease: np.ndarray
    """Over customers, and over carts; by rank: what one product adds to the lift of another."""
    ease_share: np.ndarray
    """Likewise: the shares that those lifts are over."""
    together: np.ndarray
    """Carts that hold both products, by rank."""
    types_together: np.ndarray
    types_next: np.ndarray
    """How often the second type was added right after the first."""


class PairTable:
    """Counts of pairs, beside what chance would give: the row's total times the column's share."""

    def __init__(self, counts: np.ndarray) -> None:
        self._counts, self._totals = counts, counts.sum(axis=1).astype(np.float32)
        of_columns = counts.sum(axis=0).astype(np.float32) + 1
        self._share = of_columns / of_columns.sum()
        self._last_row, self._last_column = np.subtract(counts.shape, 1).tolist()

    def log_lifts(self, rows: np.ndarray, columns: np.ndarray, prior: float) -> np.ndarray:
        """log((count + prior) / (chance + prior)) of each pair, or 0 if it was not counted."""
        rows, columns = np.minimum(rows, self._last_row), np.minimum(columns, self._last_column)
        counts = self._counts.take(rows, axis=0).take(columns, axis=1).astype(np.float32)
        chance = self._totals[rows, None] * self._share[columns]
        lifts = np.log((counts + prior) / (chance + prior))
        return lifts * (rows < self._last_row)[:, None] * (columns < self._last_column)

    def excess(self, rows: np.ndarray, weights: np.ndarray, prior: float) -> np.ndarray:
        """For each weighting of the rows and every column, the weighted sum of lift - 1.

        Each row is drawn towards chance by `prior` imagined pairs.
        """
        rows = np.minimum(rows, self._last_row)
        totals = self._totals[rows]
        weights = (weights * (rows < self._last_row) / (totals + prior)).astype(np.float32)
        counts = self._counts.take(rows, axis=0).astype(np.float32)
        excess = weights @ counts / self._share - (weights @ totals)[..., None]
        excess[..., -1] = 0
        return excess
