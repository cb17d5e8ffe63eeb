"""What the model is told of products and of candidate pairs. None of it names a product."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from pipelines.graphs.nodes import BRAND
from pipelines.graphs.padded import Counts
from pipelines.graphs.sparse_rows import Rows
from pipelines.graphs.title_vectors import cosines, word_vectors
from pipelines.ranking.candidates import Candidates
from pipelines.ranking.evidence import Evidence
from seal.jit import vectorised

Columns = dict[str, np.ndarray]


def matrix(columns: Columns, names: Sequence[str], rows: int) -> np.ndarray:
    """The named columns side by side."""
    return (
        np.array([columns[name] for name in names], np.float32).reshape(len(names), rows).T.copy()
    )


class Features:
    """The features of one graph."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.graph = evidence, evidence.graph

    @cached_property
    def of_nodes(self) -> Columns:
        own, types = self.graph.own, self.graph.nodes.type
        share, month = own.share, own.share_month
        type_share, type_month = (np.bincount(types, x)[types] for x in (share, month))
        price = pl.col("price").log() - pl.col("price").log().median()
        columns = {
            "customers": np.log1p(own.customers),
            "share": _log(share, 1e-7),
            "trend_month": _log(month, 2e-6) - _log(share, 2e-6),
            "trend_week": _log(own.share_week, 2e-6) - _log(share, 2e-6),
            "trend_of_type": _log(type_month) - _log(type_share),
            "lines_after": np.log1p(own.after),
            "repeats": (own.views + 1) / (own.customers + 1),
            "loyalty": _log(share / (share.sum() + 1e-9), 1e-6)
            - _log(own.views / (own.views.sum() + 1), 1e-6),
            "share_of_type": _log(share / (type_share + 1e-9), 1e-4),
            "price": self.graph.products.select(price.fill_null(0)).to_series().to_numpy(),
        }
        return {name: values.astype(np.float32) for name, values in columns.items()}

    def of_pairs(self, found: Candidates) -> Columns:
        driver, product = found.driver, found.product
        columns = (
            self._counts(found) | self._likeness(driver, product) | self._taste(driver, product)
        )
        columns |= self._between_pools(driver, product)
        for name, values in self.of_nodes.items():
            columns[f"driver_{name}"], columns[f"product_{name}"] = values[driver], values[product]
        return columns

    def _counts(self, found: Candidates) -> Columns:
        """At each level of pooling: how much was seen, and how that compares with chance."""
        evidence, own, driver, product = self.evidence, self.graph.own, found.driver, found.product
        prior, chance = evidence.prior(found)
        columns = {
            "prior": _log(prior),
            "chance": _log(chance),
            "prior_lift": np.log(prior / chance),
            "customers": np.log1p(own.of_edges("target_customers", driver, product)),
            "reverse": np.log1p(own.of_edges("weights", product, driver) * own.views[product]),
        }
        for level, all_views in evidence.views.items():
            name, views, rate = level.name.lower(), all_views[driver], found.rates[:, level]
            seen, expected = (
                rate * views,
                evidence.after[level][driver] * own.share[product] * views,
            )
            columns[f"{name}_views"], columns[f"{name}_seen"] = np.log1p(views), np.log1p(seen)
            columns[f"{name}_expected"] = _log(expected, 0.01)
            columns[f"{name}_lift"] = np.log((seen + 1) / (expected + 1))
            columns[f"{name}_rate"] = _log(rate, 1e-3) - _log(chance, 1e-3)
        return columns

    def _between_pools(self, driver: np.ndarray, product: np.ndarray) -> Columns:
        """Lifts from the driver's pool to the candidate's, and from that back to the driver."""
        columns, share = {}, self.graph.own.share
        for name, (counts, pool, between, pool_share) in self.graph.pooled.items():
            ours, theirs = pool[driver], pool[product]
            forward, back = between[ours, theirs], counts.of_edges("weights", theirs, driver)
            columns[f"{name}_to_{name}"] = _lift(counts, ours, forward, pool_share[theirs])
            columns[f"{name}_to_driver"] = _lift(counts, theirs, back, share[driver])
        return columns

    def _likeness(self, driver: np.ndarray, product: np.ndarray) -> Columns:
        brand, subcategory, rarity = self._groups
        same_brand, price = brand[driver] == brand[product], self.of_nodes["price"]
        return {
            "shared_words": cosines(self._words, driver, product),
            "same_brand": same_brand,
            "same_rare_brand": same_brand * rarity[driver],
            "same_subcategory": (subcategory[driver] == subcategory[product])
            & (subcategory[driver] > 0),
            "price_gap": np.abs(price[product] - price[driver]),
        }

    def _taste(self, driver: np.ndarray, product: np.ndarray) -> Columns:
        columns, (own, own_length) = {}, self._tastes["taste"]
        for name, (taste, length) in self._tastes.items():
            dot = _dots(taste, own, driver, product)
            columns[f"{name}_dot"] = np.arcsinh(dot)
            columns[f"{name}_cosine"] = dot / (length[driver] * own_length[product])
        return columns

    @cached_property
    def _tastes(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        own = self.graph.own.taste
        weight = self.graph.own.customers.clip(max=100)
        tastes = {
            "taste": own,
            "borrowed_taste": self.evidence.borrow(own),
            "pool_taste": _group_means(own, self.graph.nodes.brand, weight),
            "brand_taste": _group_means(own, self._groups[0], weight),
        }
        return {name: (x, np.linalg.norm(x, axis=1) + 1e-6) for name, x in tastes.items()}

    @cached_property
    def _groups(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        groups = self.graph.products.select(BRAND, "subcategory")
        brand, subcategory = (column.rank("dense").fill_null(0).to_numpy() for column in groups)
        return brand, subcategory, np.log(len(brand) / np.bincount(brand)[brand], dtype=np.float32)

    @cached_property
    def _words(self) -> Rows:
        return word_vectors(self.graph.products, "brand")


def _lift(counts: Counts, source: np.ndarray, rate: np.ndarray, share: np.ndarray) -> np.ndarray:
    views = counts.views[source]
    return np.log((views * rate + 2) / (views * counts.after[source] * share + 2))


def _group_means(values: np.ndarray, group: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """For each row, the weighted mean of its group's rows, drawn towards zero."""
    members = csr_array((weight, (group, np.arange(len(group)))))
    return (members @ values / (members.sum(axis=1) + 5)[:, None])[group]


def _log(values: np.ndarray, floor: float = 1e-5) -> np.ndarray:
    return np.log(values + floor)


@vectorised
def _dots(left: np.ndarray, right: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    out = np.empty(len(first), np.float32)
    for i in range(len(out)):
        total = np.float32(0)
        for k in range(left.shape[1]):
            total += left[first[i], k] * right[second[i], k]
        out[i] = total
    return out
