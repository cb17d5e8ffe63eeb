"""What one task counts of its carts, and how the tasks' counts become edges. Needs no Spark."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipelines.graphs.carts import Carts, first_time
from pipelines.graphs.cleaning import without_bursts
from pipelines.graphs.config import GraphConfig
from pipelines.graphs.edges import OF_EDGES, OF_PRODUCTS, OF_SOURCES, Edges
from pipelines.graphs.history import HABIT_PRIOR, Adds, History, by_source
from pipelines.graphs.kinds import Kind, Period
from pipelines.graphs.pair_counts import count_edges, with_prior, without_lapsed
from pipelines.graphs.pair_search import Pairs, Pruning, count_pairs, strongest
from pipelines.graphs.periods import Timeline
from pipelines.graphs.pools import Pools
from pipelines.graphs.sparse_rows import Rows

_POOL_ADDS = 15_000
"""A pool with more adds than this is counted on a sample of its customers."""
_CO_VIEWS = 10
_FEWEST_SALES = 5

Chosen = dict[Period, dict[Kind, Rows]]
"""The edges to count."""


def week_of(carts: Carts, timeline: Timeline) -> np.ndarray:
    return (timeline.age_of(carts, Period.CURRENT) // 7).clip(min=0).astype(np.int32)


@dataclass(frozen=True)
class Plan:
    """What to count. Arrays have an entry per product."""

    pools: Pools
    kinds: list[Kind]
    wanted: np.ndarray
    """The products of the graphs that are being built."""
    within_category: bool
    timeline: Timeline
    config: GraphConfig
    sales: np.ndarray
    share: np.ndarray
    """A rough one, from a sample: of the lines that follow another, and of those beside another."""
    is_add_on: np.ndarray
    bursts: np.ndarray
    large_cart: float

    def screened(self, carts: Carts) -> Carts:
        carts = without_bursts(carts, week_of(carts, self.timeline), self.bursts)
        return carts._replace(bought=carts.bought.where(~self.is_add_on.take(carts.bought.item)))

    def history(self, carts: Carts, period: Period, viewed: bool = False) -> History:
        known = Period.CURRENT if period == Period.LATER else period
        lines = self.timeline.within(carts.viewed if viewed else carts.bought, carts, known)
        return History(lines, self.timeline.age_of(carts, known), self.large_cart, self.config)

    def adds(self, history: History, records: np.ndarray, kind: Kind, everywhere: bool) -> Adds:
        """Those of the wanted sources of a kind or, if `everywhere`, of all."""
        sources = kind.ends(self.pools)[0]
        keep = (self.wanted[sources.first] | everywhere).astype(np.float32)
        if sources is not self.pools.product:
            keep *= np.minimum(1, _POOL_ADDS / sources.total(self.sales).clip(min=1))
        return by_source(records, sources.of.take(history.lines.item), keep)

    def cuts(self, kind: Kind, parts: int) -> list[tuple[int, int]]:
        """Ranges of sources with about as many pairs in each."""
        sources = kind.ends(self.pools)[0]
        load = np.sqrt(sources.total(self.sales * self.wanted)).cumsum(dtype=np.float64)
        inner = load.searchsorted(np.linspace(0, load[-1], parts + 1)[1:-1])
        return list(itertools.pairwise([0, *inner, sources.size]))

    def pruning(self, kind: Kind) -> Pruning:
        (sources, targets), pools, config = kind.ends(self.pools), self.pools, self.config
        types, edges = pools.substitutes.of, config.max_edges
        scope = pools.graph.of * (self.within_category or kind == Kind.CO_VIEW)
        share = targets.total(self.share[:, int(_is_pooled(kind))])
        source_type, target_type = types[sources.first], types[targets.first]
        if kind == Kind.CO_VIEW:  # products of one type that are viewed together are being compared
            scope, share, edges = pools.type.of, 0 * share, _CO_VIEWS
        if kind in (Kind.CO_VIEW, Kind.CATEGORY):
            source_type = np.full_like(source_type, -1)
        edges *= 3 if kind in (Kind.TYPE, Kind.CATEGORY) else 1
        scopes = scope[sources.first], scope[targets.first]
        return Pruning(source_type, target_type, *scopes, share, config.min_customers, edges)


def _is_pooled(kind: Kind) -> bool:
    return kind not in (Kind.CO_CART, Kind.CO_VIEW)


def _targets(history: History, kind: Kind, pools: Pools) -> tuple[np.ndarray, int]:
    targets = kind.ends(pools)[1]
    return targets.of.take(history.lines.item).view(np.uint32), targets.size


class Searched(NamedTuple):
    """The pairs of one task's carts, for a range of sources."""

    period: Period
    kind: Kind
    first_source: int
    pairs: Pairs


def search(plan: Plan, parts: int, carts: Carts) -> Iterator[tuple[int, Searched]]:
    """The first count of a task's carts, one kind at a time, and each cut into `parts` by source.

    A pool's pairs are sought in either order, so that what usually comes first is known too.
    """
    carts, keys = plan.screened(carts), itertools.count()
    for period in plan.timeline.periods:
        for viewed, kinds in ((False, plan.kinds), (True, [Kind.CO_VIEW])):
            history = plan.history(carts, period, viewed)
            records = history.adds()
            for kind in kinds:
                adds = plan.adds(history, records, kind, everywhere=False)
                pairs = count_pairs(adds, *_targets(history, kind, plan.pools), _is_pooled(kind))
                for low, high in plan.cuts(kind, parts):
                    yield next(keys), Searched(period, kind, low, pairs.between(low, high))


def choose(plan: Plan, searches: list[Searched]) -> tuple[Period, Kind, Rows]:
    """From what every task's `search` gave under one key, the edges of those sources."""
    period, kind, first_source, _ = searches[0]
    return period, kind, strongest([x.pairs for x in searches], first_source, plan.pruning(kind))


def assemble(plan: Plan, parts: list[tuple[Period, Kind, Rows]]) -> Chosen:
    """From what `choose` gave for each key."""
    chosen: Chosen = {period: {} for period in plan.timeline.periods}
    for (period, kind), own in itertools.groupby(parts, lambda part: part[:2]):
        chosen[period][kind] = Rows.stacked([rows for _, _, rows in own])
    return {period: _widened(edges, plan) for period, edges in chosen.items()}


def _widened(chosen: dict[Kind, Rows], plan: Plan) -> dict[Kind, Rows]:
    """Have each level count the best edges of the levels beside it too.

    The ranking then knows, and need not guess, that a pair is rare at one level or only a habit.
    """
    if not {Kind.ARTICLE, Kind.ARTICLE_PAIR, Kind.TYPE} <= chosen.keys():
        return chosen
    article, type_of = plan.pools.article.of, plan.pools.type.of
    sold = np.flatnonzero(plan.wanted & (plan.sales >= _FEWEST_SALES))
    own, of_article, of_type = (
        chosen[kind].first(sources[sold], count)
        for kind, sources, count in (
            (Kind.CO_CART, plan.pools.product.of, 60),
            (Kind.ARTICLE, article, 30),
            (Kind.TYPE, type_of, 15),
        )
    )

    def wider(kind: Kind, *lists: np.ndarray) -> Rows:
        (sources, targets), products = kind.ends(plan.pools), np.hstack(lists)
        row, place = np.nonzero(products >= 0)
        ends = sources.of[sold[row]], targets.of[products[row, place]]
        return chosen[kind].joined(*ends, np.zeros(len(row), np.float32))

    return chosen | {
        Kind.CO_CART: wider(Kind.CO_CART, of_article, of_type),
        Kind.ARTICLE: wider(Kind.ARTICLE, own, of_type),
        Kind.ARTICLE_PAIR: wider(Kind.ARTICLE_PAIR, own, of_article, of_type),
    }


def count(plan: Plan, chosen: Chosen, carts: Carts) -> np.ndarray:
    """The second count of a task's carts, as one vector that adds up over the tasks."""
    carts, pools, sums = plan.screened(carts), plan.pools, []
    for period, of_kinds in chosen.items():
        history, later, drivers = plan.history(carts, period), None, None
        if period == Period.LATER:
            later = (plan.timeline.age_of(carts, period) <= 0).take(history.lines.cart)
            drivers = first_time(history.lines, later)
        records = history.adds(drivers)
        sums.append(history.product_sums(pools.product.size, later))
        habits = {}
        for kind, edges in of_kinds.items():
            targets = kind.ends(pools)[1]
            if id(targets) not in habits:
                habits[id(targets)] = history.habits(targets)
            adds = plan.adds(history, records, kind, everywhere=kind == Kind.CO_CART)
            of_line, size = _targets(history, kind, pools)
            habit = habits[id(targets)]
            sums += count_edges(adds, of_line, history.following, habit, edges, size, HABIT_PRIOR)
    return np.concatenate([x.ravel() for x in sums], dtype=np.float32)


def unpack(
    sums: np.ndarray, plan: Plan, chosen: Chosen
) -> Iterator[tuple[Period, dict[Kind, Edges], np.ndarray]]:
    """From the total of `count`: each period's edges, and its rows OF_PRODUCTS."""

    def take(rows: int, columns: tuple[str, ...]) -> np.ndarray:
        nonlocal sums
        taken, sums = np.split(sums, [rows * len(columns)])
        return taken.reshape(rows, len(columns))

    for period, of_kinds in chosen.items():
        products, found = take(plan.pools.product.size, OF_PRODUCTS), {}
        products[:, 0] = products[:, 0].round()
        products[:, 1:] /= products[:, 1:].sum(axis=0, dtype=np.float64).clip(min=1e-9)
        for kind, rows in of_kinds.items():
            rows = rows._replace(values=take(len(rows.columns), OF_EDGES))
            edges = Edges(rows, take(rows.size, OF_SOURCES))
            edges = with_prior(edges, kind.ends(plan.pools)[1].total(products[:, 1]))
            found[kind] = edges if period == Period.LATER else without_lapsed(edges)
        yield period, found, products
