"""What the counts alone say of a pair, before any model.

How often product p follows driver d is taken as a product of three factors:

    rate = chance * taste * lift

`chance` is what p's popularity predicts. `taste` is how much more d's customers buy p in any cart,
and `lift` how much more again in the carts that hold d. Both start at 1, and are smoothed by
back-off: each level, from the category down to the driver, is the prior of the next.

    taste = (habit + a) / (chance + a / prior taste)
    lift  = (followed + b) / (habit + b / prior lift)
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from pipelines.graphs.kinds import Kind
from pipelines.graphs.padded import PaddedGraph
from pipelines.graphs.title_vectors import cosines
from pipelines.ranking.candidates import Allowed, Candidates, Pairs, best
from pipelines.ranking.config import RankingConfig
from pipelines.ranking.pooled_counts import Counts, Level

LEVELS = (Kind.CATEGORY, Kind.TYPE, Kind.ARTICLE_PAIR, Kind.ARTICLE, Kind.SIMILAR, Kind.CO_CART)
"""From the coarsest to the finest."""
_FINER = {Kind.CATEGORY: Kind.TYPE, Kind.TYPE: Kind.ARTICLE, Kind.ARTICLE: Kind.CO_CART}

_TASTE_PRIOR, _LIFT_PRIOR, _AFTER_PRIOR = 1.5, 5, 20
_UNSEEN_EXCESS = 0.7
"""The most carts by which a pair without an edge is taken to exceed what was expected of it."""
_ONE_WAY = 4
_TITLE_MATCHES = 3


class Rates(NamedTuple):
    """Per pair, per add of the driver."""

    chance: np.ndarray
    taste: np.ndarray
    lift: np.ndarray

    def score(self, config: RankingConfig) -> np.ndarray:
        """The adds that the driver brings about, discounted where they are a small part of all.

            anyway = chance * max(1, 1 - habit_share + habit_share * taste)
            extra  = rate - chance_share * anyway
            score  = extra * sqrt(|extra| / rate)

        A best seller's small lift is mostly noise and season, and the root keeps it from leading.
        """
        rate = self.taste * self.lift
        anyway = np.maximum(1, 1 + config.habit_share * (self.taste - 1))
        extra = rate - config.chance_share * anyway
        return self.chance * extra * np.sqrt(np.abs(extra) / np.maximum(rate, np.abs(extra)))


class Estimates:
    """A padded graph, as the methods use it. `on_offer` marks what any bundle may hold."""

    def __init__(self, graph: PaddedGraph, allowed: Allowed, on_offer: np.ndarray) -> None:
        self.graph, self.candidates = graph, Candidates(graph, allowed, on_offer)
        self._levels: dict[Kind, Level] = {}

    def level(self, kind: Kind) -> Level:
        if kind not in self._levels:
            self._levels[kind] = Level(self.graph, kind)
        return self._levels[kind]

    def counts(self, pairs: Pairs) -> dict[Kind, Counts]:
        return {kind: self.level(kind).counts(pairs) for kind in LEVELS}

    def rate(self, kind: Kind, pairs: Pairs) -> np.ndarray:
        """How often the product followed, per add, at one level and with no smoothing."""
        counts = self.level(kind).counts(pairs)
        return counts.followed / counts.adds.clip(min=1e-6)

    def chance(self, pairs: Pairs) -> np.ndarray:
        return self._lines_after[pairs.driver] * self._share[pairs.product]

    def smoothed(self, pairs: Pairs, counts: dict[Kind, Counts]) -> Rates:
        taste, lift = np.ones((2, len(pairs.driver)), np.float32)
        for kind, own in counts.items():
            unseen = own.chance_without_edge
            unseen = np.minimum(unseen * taste, unseen + 2 * _UNSEEN_EXCESS)
            habit = own.habit + unseen
            followed = own.followed + np.minimum(unseen * lift, unseen + _UNSEEN_EXCESS)
            weight = self._novelty(kind, pairs)
            taste = (weight * habit + _TASTE_PRIOR) / (weight * own.chance + _TASTE_PRIOR / taste)
            lift = (weight * followed + _LIFT_PRIOR) / (weight * habit + _LIFT_PRIOR / lift)
        return Rates(self.chance(pairs), taste, lift)

    def shortlist(self, drivers: np.ndarray, config: RankingConfig) -> Pairs:
        """The most promising candidates, a few of each type, and the best title matches."""
        pairs = self.candidates.along((*LEVELS, Kind.TITLES), drivers)
        counts = self.counts(pairs)
        # A model may see more in a candidate, so less is held against it here.
        lenient = config.model_copy(update={"chance_share": 0.8 * config.chance_share})
        merit = self.smoothed(pairs, counts).score(lenient)
        forwards = ~self._is_backwards(pairs, counts)
        pairs, merit = pairs.where(forwards), merit[forwards]
        types = self.graph.catalog.pools.substitutes.of[pairs.product]
        matches = np.flatnonzero(self._is_title_match(pairs))
        closest = cosines(self.graph.catalog.words, *pairs.where(matches))
        merit[matches[best(pairs.driver[matches], types[matches], closest, 1, _TITLE_MATCHES)]] += 1
        return pairs.where(
            best(pairs.driver, types, merit, self.per_type(config), config.candidates)
        )

    def per_type(self, config: RankingConfig) -> int:
        """Enough of each type to fill the list, and few enough to leave room for the others."""
        limit, others = config.candidates, max(self.graph.catalog.pools.substitutes.size - 1, 1)
        return int(np.clip(limit // others, 1 + limit // 16, limit // 4 + 1))

    def _novelty(self, kind: Kind, pairs: Pairs) -> np.ndarray | float:
        """The share of a level's counts that no finer level has, so that none is believed twice."""
        if kind == Kind.ARTICLE_PAIR:
            article = self.graph.catalog.pools.article.of[pairs.product]
            part, whole = (
                self.level(Kind.CO_CART).share[pairs.product],
                self.level(kind).share[article],
            )
        elif kind in _FINER:
            part, whole = (self.level(x).adds[pairs.driver] for x in (_FINER[kind], kind))
        else:
            return 0.5 if kind == Kind.SIMILAR else 1.0  # similar items are mostly of its article
        return (1 - part / whole.clip(min=1e-12)).clip(min=0)

    def _is_backwards(self, pairs: Pairs, counts: dict[Kind, Counts]) -> np.ndarray:
        """Whether the driver is the product's accessory: cheaper, and usually added after it."""
        price = self.graph.catalog.price
        comes_first = (
            counts[kind].preceded > _ONE_WAY * (counts[kind].followed + 2)
            for kind in (Kind.TYPE, Kind.ARTICLE_PAIR)
        )
        return (price[pairs.product] > price[pairs.driver]) & np.logical_or(*comes_first)

    def _is_title_match(self, pairs: Pairs) -> np.ndarray:
        drivers, counts = np.unique(pairs.driver, return_counts=True)
        matches = self.graph.titles.first(drivers, 2 * _TITLE_MATCHES).astype(np.int32)
        return (matches.repeat(counts, axis=0) == pairs.product[:, None]).any(axis=1)

    @cached_property
    def _lines_after(self) -> np.ndarray:
        own = self.level(Kind.CO_CART)
        mean = (own.after.sum(dtype=np.float64) + 1) / (own.adds.sum(dtype=np.float64) + 1)
        counted = (
            x for x in (Kind.TYPE, Kind.ARTICLE, Kind.CO_CART) if x in self.graph.counted.edges
        )
        for level in map(self.level, counted):
            mean = (level.after + _AFTER_PRIOR * mean) / (level.adds + _AFTER_PRIOR)
        return mean.astype(np.float32)

    @cached_property
    def _share(self) -> np.ndarray:
        """Every product is given a third of a sale more, so that a new one has some chance."""
        own = self.level(Kind.CO_CART)
        return own.share + np.float32(0.3 / max(own.adds.sum(dtype=np.float64), len(own.adds)))
