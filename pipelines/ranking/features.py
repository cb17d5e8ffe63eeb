"""What the model is told of products and of candidate pairs. None of it names a product."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from pipelines.graphs.kinds import Kind
from pipelines.graphs.title_vectors import cosines
from pipelines.ranking.candidates import Pairs
from pipelines.ranking.estimates import Estimates, Rates
from pipelines.ranking.pooled_counts import Counts
from seal.jit import vectorised

Columns = dict[str, np.ndarray]


def matrix(columns: Columns, names: Sequence[str], rows: int) -> np.ndarray:
    """The named columns side by side."""
    return (
        np.array([columns[name] for name in names], np.float32).reshape(len(names), rows).T.copy()
    )


class Features:
    def __init__(self, estimates: Estimates) -> None:
        self._estimates, self._graph = estimates, estimates.graph

    @cached_property
    def of_products(self) -> Columns:
        counted, catalog = self._graph.counted, self._graph.catalog
        own, types = self._estimates.level(Kind.CO_CART), catalog.pools.type
        customers, share, month, week = map(
            counted.of_products, ("customers", "share", "share_month", "share_week")
        )
        type_share, type_month = (types.total(x)[types.of] for x in (share, month))
        price = np.log(catalog.price)
        columns = {
            "customers": np.log1p(customers),
            "share": _log(share, 1e-7),
            "trend_month": _log(month, 2e-6) - _log(share, 2e-6),
            "trend_week": _log(week, 2e-6) - _log(share, 2e-6),
            "trend_of_type": _log(type_month) - _log(type_share),
            "lines_after": np.log1p(own.after / (own.adds + 1)),
            "repeats": (own.adds + 1) / (customers + 1),
            "loyalty": _log(share, 1e-6) - _log(customers / (customers.sum() + 1), 1e-6),
            "share_of_type": _log(share / (type_share + 1e-9), 1e-4),
            "price": np.nan_to_num(price - np.nanmedian(np.append(price, 0))),
        }
        return {name: values.astype(np.float32) for name, values in columns.items()}

    def of_pairs(self, pairs: Pairs) -> tuple[Columns, Rates]:
        """With the smoothed rates, which the model corrects."""
        counts = self._estimates.counts(pairs)
        prior = self._estimates.smoothed(pairs, counts)
        columns = {f"prior_{name}": np.log(x) for name, x in prior._asdict().items()}
        columns["prior_rate"] = np.log(prior.chance * prior.taste * prior.lift)
        for kind, own in counts.items():
            columns |= {f"{kind}_{name}": x for name, x in self._of_level(kind, own, pairs).items()}
        for name, values in self.of_products.items():
            columns[f"driver_{name}"] = values[pairs.driver]
            columns[f"product_{name}"] = values[pairs.product]
        return columns | self._likeness(*pairs), prior

    def _of_level(self, kind: Kind, counts: Counts, pairs: Pairs) -> Columns:
        """How much was seen, and how that compares with habit and with chance."""
        habit, chance = counts.habit + counts.chance_without_edge, counts.chance
        taste = (habit + 0.5) / (chance + 0.5)
        columns = {
            "adds": np.log1p(counts.adds),
            "followed": np.log1p(counts.followed),
            "taste": np.log(taste),
            "lift": np.log((counts.followed + 2) / (habit + 2)),
            "lift_before": np.log((counts.preceded + 2) / (counts.chance_before * taste + 2)),
        }
        if kind in (Kind.CO_CART, Kind.ARTICLE):
            recent_adds = self._estimates.level(kind).recent[pairs.driver]
            usual = counts.followed * recent_adds / counts.adds.clip(min=1e-6)
            columns["trend"] = np.log((counts.recent + 2) / (usual + 2))
            columns["customers"] = np.log1p(counts.customers)
        return columns

    def _likeness(self, driver: np.ndarray, product: np.ndarray) -> Columns:
        catalog, taste, price = (
            self._graph.catalog,
            self._graph.counted.taste,
            self.of_products["price"],
        )
        same_brand, same_subcategory, same_graph = (
            pool.of[driver] == pool.of[product]
            for pool in (catalog.brand, catalog.pools.category, catalog.pools.graph)
        )
        dot = _dots(taste, driver, product)
        return {
            "shared_words": cosines(catalog.words, driver, product),
            "same_rare_brand": same_brand * self._brand_rarity[driver],
            "same_subcategory": same_subcategory,
            "same_graph": same_graph,
            "price_gap": np.abs(price[product] - price[driver]),
            "taste_dot": np.arcsinh(dot),
            "taste_cosine": dot / (self._taste_length[driver] * self._taste_length[product]),
        }

    @cached_property
    def _brand_rarity(self) -> np.ndarray:
        brand = self._graph.catalog.brand.of
        return np.log(len(brand) / np.bincount(brand)[brand], dtype=np.float32)

    @cached_property
    def _taste_length(self) -> np.ndarray:
        return np.linalg.norm(self._graph.counted.taste, axis=1) + np.float32(1e-6)


def _log(values: np.ndarray, floor: float = 1e-5) -> np.ndarray:
    return np.log(values + floor)


@vectorised
def _dots(vectors: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    out = np.empty(len(first), np.float32)
    for i in range(len(out)):
        total = np.float32(0)
        for k in range(vectors.shape[1]):
            total += vectors[first[i], k] * vectors[second[i], k]
        out[i] = total
    return out
