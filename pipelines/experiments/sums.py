"""All that is kept of an arm's customers: the sums of their figures, and of the products of two."""

from typing import NamedTuple, Self

import numpy as np
import polars as pl
from pydantic import BaseModel

ALL = "all"
PARTS = (ALL, "observed", "predicted")
COLUMNS = (
    *("revenue", "earlier", "bought", "orders", "views"),
    *(f"{x}_{part}" for x in ("covered", "clicked", "added", "click_revenue") for part in PARTS),
)

_CAPPED_SHARE, _FEWEST_CAPPED = 0.01, 5


class Caps(NamedTuple):
    """The most that one customer counts for."""

    revenue: float
    earlier: float


def uncapped_share(spenders: int) -> float:
    """The quantile of their spending at which the cap lies."""
    return max(0.5, 1 - max(_CAPPED_SHARE, _FEWEST_CAPPED / max(spenders, 1)))


class Sums(BaseModel, frozen=True):
    """`sums` and both sides of `products` are in the order of COLUMNS."""

    customers: int
    sums: list[float]
    products: list[list[float]]

    @classmethod
    def by_arm(cls, customers: pl.DataFrame, caps: Caps) -> dict[str, Self]:
        capped = customers.with_columns(
            pl.col("^.*revenue.*$").clip(0, caps.revenue), pl.col("earlier").clip(0, caps.earlier)
        )
        arms = capped.partition_by("arm", as_dict=True)
        return {arm: cls._of(rows.select(COLUMNS).to_numpy()) for (arm,), rows in arms.items()}

    @classmethod
    def _of(cls, rows: np.ndarray) -> Self:
        sums, products = rows.sum(axis=0), rows.T @ rows
        return cls(customers=len(rows), sums=sums.tolist(), products=products.tolist())

    def __add__(self, other: Sums) -> Sums:
        return Sums(
            customers=self.customers + other.customers,
            sums=np.add(self.sums, other.sums).tolist(),
            products=np.add(self.products, other.products).tolist(),
        )

    def total(self, column: str) -> float:
        return self.sums[COLUMNS.index(column)]

    def covariance(self, left: str, right: str) -> float:
        product = self.products[COLUMNS.index(left)][COLUMNS.index(right)]
        centred = product - self.total(left) * self.total(right) / self.customers
        return centred / max(self.customers - 1, 1)
