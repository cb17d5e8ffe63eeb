"""What the counts alone say of a driver's go-togethers, before any model."""

from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from pipelines.graphs.nodes import Kind
from pipelines.graphs.padded import PaddedGraph
from pipelines.graphs.sparse_rows import Rows
from pipelines.ranking import candidates
from pipelines.ranking.candidates import Blend, Candidates, Origin, Sources
from pipelines.ranking.config import RankingConfig

# A level is believed halfway once it has this many views. The rest of the belief passes down.
_HALF_TRUST = {Origin.CO_CART: 60, Origin.SIMILAR: 200, Origin.BRAND: 100, Origin.TYPE: 10}
_MAX_TRUST = {Origin.SIMILAR: 0.6}
_TWO_HOP_WEIGHT, _CHANCE_WEIGHT = 0.02, 0.1
_ONE_WAY = 4
_LENDER_VIEWS, _BEST_SELLERS = 300, 60


class Evidence:
    """A driver's own counts, backed off to its similar items, its brand, its type and chance.

    `views` and `after` give, per level and driver, the views behind that level's rates and the
    lines that followed each view. Chance is `after` times the candidate's share of all lines.
    """

    def __init__(self, graph: PaddedGraph) -> None:
        self.graph = graph
        own, similar, nodes = graph.own, graph.similar, graph.nodes
        row = similar.row_of_entry()
        lent = similar.values**2 * own.views[similar.columns].clip(max=_LENDER_VIEWS)
        lent_views = np.bincount(row, lent, graph.size).astype(np.float32)
        self.lenders = similar._replace(values=lent / (lent_views[row] + np.float32(1e-9)))
        self.views = {
            Origin.CO_CART: own.views,
            Origin.SIMILAR: lent_views,
            Origin.BRAND: graph.brand.views[nodes.brand],
            Origin.TYPE: graph.type.views[nodes.type],
        }
        self.after = {
            Origin.CO_CART: own.after,
            Origin.SIMILAR: self.borrow(own.after),
            Origin.BRAND: graph.brand.after[nodes.brand],
            Origin.TYPE: graph.type.after[nodes.type],
        }
        self.trust = np.zeros((graph.size, len(Origin)), np.float32)
        doubt = np.ones(graph.size, np.float32)
        for level, half in _HALF_TRUST.items():
            views = self.views[level]
            self.trust[:, level] = doubt * _MAX_TRUST.get(level, 1) * views / (views + half)
            doubt -= self.trust[:, level]
        usual = (own.after @ own.views + 1) / (own.views.sum() + 1)
        trusted = sum(self.trust[:, level] * after for level, after in self.after.items())
        self.lines_after = (trusted + doubt * usual + 0.01).astype(np.float32)
        self.trust *= 1 - _CHANCE_WEIGHT
        self.trust[:, Origin.TWO_HOP] = _TWO_HOP_WEIGHT
        self._by_chance = (doubt * (1 - _CHANCE_WEIGHT) + _CHANCE_WEIGHT) * self.lines_after

    def borrow(self, values: np.ndarray) -> np.ndarray:
        """Each product's mean of `values` over its similar items."""
        offsets, columns, weights = self.lenders
        return csr_array((weights, columns, offsets), (self.graph.size,) * 2) @ values

    def search(
        self, drivers: np.ndarray, blend: Blend, limit: int, forwards: bool = False
    ) -> tuple[Candidates, np.ndarray]:
        # A few of each type: enough to fill the list, and to leave room for the other types.
        per_type = int(np.clip(limit // max(self._types - 1, 1), 1 + limit // 16, limit // 4 + 1))
        ratio, self.blend = self.graph.max_price_ratio, blend
        found = candidates.find(drivers, self._sources, blend, ratio, per_type, limit)
        if forwards and len(found.driver):
            found = found.where(~self._is_backwards(found))
        return found, self._score(found, blend)

    def shortlist(self, drivers: np.ndarray, config: RankingConfig) -> Candidates:
        """A model may see more in a popular candidate, so less chance is held against it here."""
        blend = self.smoothed(0.7 * config.chance_share)
        return self.search(drivers, blend, config.candidates, forwards=True)[0]

    def carts_of(self, level: str) -> np.ndarray:
        return self.views[Origin[level.upper()]]

    def _is_backwards(self, found: Candidates) -> np.ndarray:
        """Whether the driver is the candidate's accessory: cheaper, and usually added after it."""
        counts, pool, rates, share = self.graph.pooled[Kind.TYPE]
        ours, theirs, price = pool[found.driver], pool[found.product], self._sources.price
        # An edge may be missing because it was pruned, so chance is the least that it can be.
        forward = counts.views[ours] * np.maximum(
            rates[ours, theirs], counts.after[ours] * share[theirs]
        )
        back = counts.views[theirs] * rates[theirs, ours]
        return (price[found.product] > price[found.driver]) & (back > _ONE_WAY * (forward + 2))

    def mix(self, **weights: np.ndarray | float) -> Blend:
        mix = np.zeros_like(self.trust)
        for origin, weight in weights.items():
            mix[:, Origin[origin.upper()]] = weight
        return Blend(mix, np.zeros_like(self.lines_after))

    def smoothed(self, chance_share: float) -> Blend:
        mix = self.trust.copy()
        mix[:, Origin.BEST_SELLER] = 1e-6  # enough to be a candidate
        return Blend(mix, self._by_chance - np.float32(chance_share) * self.lines_after)

    def _score(self, found: Candidates, blend: Blend) -> np.ndarray:
        mix, per_share = blend
        by_origin = np.einsum("ij,ij->i", found.rates, mix[found.driver])
        return by_origin + per_share[found.driver] * self.graph.own.share[found.product]

    def prior(self, found: Candidates) -> tuple[np.ndarray, np.ndarray]:
        """Each candidate's smoothed rate, and its rate by chance. Both are positive."""
        chance = self.lines_after[found.driver] * (
            self.graph.own.share[found.product] + np.float32(1e-7)
        )
        return self._score(found, self.smoothed(0)) + np.float32(0.02) * chance, chance

    @cached_property
    def _types(self) -> int:
        return len(np.unique(self.graph.nodes.type))

    @cached_property
    def _sources(self) -> Sources:
        graph, products = self.graph, self.graph.products
        available = products["available"].to_numpy(writable=True)
        return Sources(
            own=graph.own.edges,
            similar=graph.similar,
            lenders=self.lenders,
            brand=graph.brand.edges,
            type=graph.type.edges,
            best_sellers=self._best_sellers(available),
            brand_of=graph.nodes.brand,
            type_of=graph.nodes.type,
            price=products["price"].fill_null(np.nan).to_numpy(writable=True),
            available=available,
            share=graph.own.share,
        )

    def _best_sellers(self, available: np.ndarray) -> Rows:
        """The best few of each type, among products that more than one customer buys."""
        own = self.graph.own
        sales = pl.DataFrame({"type": self.graph.nodes.type, "share": own.share + 1e-9})
        best = (
            sales.with_row_index()
            .filter(available & (own.customers >= 2))
            .sort("share", "index", descending=[True, False])
            .filter(pl.int_range(pl.len()).over("type") < 3)
            .head(_BEST_SELLERS)
        )
        return Rows.of(
            np.zeros(len(best), int), best["index"].to_numpy(), best["share"].to_numpy(), 1
        )
