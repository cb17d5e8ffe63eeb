"""Which products stand in for each other, and the greedy choice of products that do not."""

import numpy as np
import polars as pl

from pipelines.tables import row_numbers


class Substitutes:
    """Two products stand in for each other if they share a type or a family, or are listed."""

    def __init__(self, products: pl.DataFrame) -> None:
        products, own = products.with_row_index(), pl.col("index")
        groups = products.select(
            pl.when(pl.col(name).is_null()).then(own).otherwise(own.min().over(name)).alias(name)
            for name in ("product_type", "family")
        )
        self._types, self._families = (column.to_numpy() for column in groups)
        listed = products.select("substitutes", row=own).explode("substitutes").drop_nulls()
        rows, others = listed["row"].to_numpy(), row_numbers(products, listed["substitutes"])
        self._listed = np.sort(self._key(rows, others.to_numpy()))

    def test(
        self, first: np.ndarray, second: np.ndarray, by_type: np.ndarray | bool = True
    ) -> np.ndarray:
        """For two arrays of row numbers. A shared type counts only where `by_type` holds."""
        alike = (self._types[first] == self._types[second]) & by_type
        alike |= self._families[first] == self._families[second]
        if len(self._listed):
            keys = self._key(first, second)
            alike |= self._listed.take(self._listed.searchsorted(keys), mode="clip") == keys
        return alike

    @staticmethod
    def _key(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)


def fill_slots(
    bundle: np.ndarray,
    product: np.ndarray,
    pinned: np.ndarray,
    rows: np.ndarray,
    substitutes: Substitutes,
    size: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Fill all bundles at once: each round, each takes its best offer and drops its substitutes.

    Offers are grouped by `bundle`, best first, and `rows` are the eligible ones. Returns each
    offer's rank, and the product that displaced it; -1 where there is none. A shared type
    does not displace a pin, since a shop's types can be coarse.
    """
    ranks, rivals = np.full((2, len(bundle)), -1, np.int32)
    for rank in range(1, size + 1):
        if not len(rows):
            break
        bundles = bundle[rows]
        best = rows[bundles.searchsorted(bundles)]
        ranks[best], is_other = rank, best != rows
        beaten = substitutes.test(product[best], product[rows], ~pinned[rows]) & is_other
        rivals[rows[beaten]] = product[best[beaten]]
        rows = rows[is_other & ~beaten]
    return ranks, rivals
