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
_LEAST_GAIN = 0.05
_ARTICLES_SHARE = 0.25
_SAME_THING = 0.3


class Rates(NamedTuple):
    """Per pair, per add of the driver."""

    chance: np.ndarray
    taste: np.ndarray
    lift: np.ndarray

    def score(self, config: RankingConfig) -> np.ndarray:
        """The adds that the driver brings about, discounted where they are a small part of all.

            anyway = chance * max(1, 1 - habit_share + habit_share * taste)
            extra  = rate - chance_share * anyway
            score  = extra * (|extra| / rate) ** 0.75

        A best seller's small lift is mostly noise and season: the last factor holds it back.
        A gain of under a twentieth counts as none.
        """
        rate = self.taste * self.lift
        anyway = np.maximum(1, 1 + config.habit_share * (self.taste - 1))
        extra = rate - config.chance_share * anyway
        extra = np.where(extra > _LEAST_GAIN * rate, extra, np.minimum(extra, 0))
        return self.chance * extra * (np.abs(extra) / np.maximum(rate, np.abs(extra))) ** 0.75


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

    def score(self, pairs: Pairs, rates: Rates, config: RankingConfig) -> np.ndarray:
        """Part of the lift is that of the two articles, in either order.

        Lettuce goes into a cart before its dressing, and still belongs on the dressing's page.
        """
        counts = self.level(Kind.ARTICLE_PAIR).counts(pairs)
        habit = counts.habit * (1 + counts.chance_before / counts.chance.clip(min=1e-9))
        together = (counts.followed + counts.preceded + 2 * _LIFT_PRIOR) / (habit + 2 * _LIFT_PRIOR)
        lift = rates.lift * (together / rates.lift) ** _ARTICLES_SHARE
        beats_chance = rates.taste * rates.lift > 1  # what does not is never raised above it
        return rates._replace(lift=np.where(beats_chance, lift, rates.lift)).score(config)

    def shortlist(self, drivers: np.ndarray, config: RankingConfig) -> Pairs:
        """The most promising candidates, a few of each type, and the best title matches."""
        pairs = self.candidates.along((*LEVELS, Kind.TITLES), drivers)
        counts = self.counts(pairs)
        # A model may see more in a candidate, so less is held against it here.
        lenient = config.model_copy(update={"chance_share": 0.8 * config.chance_share})
        merit = self.smoothed(pairs, counts).score(lenient)
        is_match = self._is_title_match(pairs)
        is_odd = self._is_backwards(pairs, counts) | self._is_same_thing(pairs)
        kept = ~(is_odd | is_match & self._is_unconnected(pairs, counts))
        pairs, merit, matches = pairs.where(kept), merit[kept], np.flatnonzero(is_match[kept])
        types = self.graph.catalog.pools.substitutes.of[pairs.product]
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

    def _is_same_thing(self, pairs: Pairs) -> np.ndarray:
        """Whether the product is the driver over again, which the shop keeps under another type."""
        catalog = self.graph.catalog
        is_same = catalog.pools.name.of[pairs.driver] == catalog.pools.name.of[pairs.product]
        is_same[is_same] = cosines(catalog.words, *pairs.where(is_same)) >= _SAME_THING
        return is_same

    def _is_unconnected(self, pairs: Pairs, counts: dict[Kind, Counts]) -> np.ndarray:
        """Whether only a word ties two categories, as with a calming shampoo and a calming tea."""
        graph, articles = self.graph.catalog.pools.graph.of, counts[Kind.ARTICLE_PAIR]
        has_evidence = (counts[Kind.CO_CART].customers > 1) | (
            articles.followed > articles.chance + 2
        )
        return (graph[pairs.driver] != graph[pairs.product]) & ~has_evidence

    def _is_title_match(self, pairs: Pairs) -> np.ndarray:
        drivers, counts = np.unique(pairs.driver, return_counts=True)
        matches = self.graph.titles.first(drivers, 2 * _TITLE_MATCHES).astype(np.int32)
        return (matches.repeat(counts, axis=0) == pairs.product[:, None]).any(axis=1)

    @cached_property
    def _lines_after(self) -> np.ndarray:
        own = self.level(Kind.CO_CART)
        overall = (own.after.sum(dtype=np.float64) + 1) / (own.adds.sum(dtype=np.float64) + 1)
        mean = np.full(len(own.adds), overall)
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
