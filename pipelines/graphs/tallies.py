"""What one group of customers adds to the graphs, and how the groups' tallies become rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from pipelines.graphs import pairs
from pipelines.graphs.carts import Carts, Lines, first_time, neighbours, repeats
from pipelines.graphs.config import GraphConfig
from pipelines.graphs.followers import followers
from pipelines.graphs.item_factors import TASTE_PRIOR, Basis, summed_places
from pipelines.graphs.nodes import Kind, Nodes, Period
from pipelines.graphs.periods import Timeline
from seal.jit import kernel

# A product's share of all the lines that follow another, and of recent sales by half-life in days.
_HALF_LIVES = {"share_month": 30, "share_week": 7}
SHARES = ("share", *_HALF_LIVES)
_OF_SOURCE = pairs.SOURCE.names or ()
_SUMS = ("customers", "views", "after", *SHARES)
NODE = np.dtype([(name, "i8") for name in ("source", *_OF_SOURCE, *SHARES)])


@dataclass(frozen=True)
class Plan:
    """What to count. `wanted` marks the products of the graphs that are being built."""

    nodes: Nodes
    wanted: np.ndarray
    timeline: Timeline
    bases: dict[Period, Basis]
    config: GraphConfig


class Tally(NamedTuple):
    """Fixed-point sums per source node, its edges, and the shop's totals that shares divide by."""

    nodes: np.ndarray
    edges: np.ndarray
    taste: np.ndarray
    totals: np.ndarray

    def split(self, parts: int) -> Iterator["Tally"]:
        """Deal the sources out in turn, by their row numbers."""
        part, lengths = self.nodes["source"] % parts, self.nodes["edges"]
        ends = lengths.cumsum()
        order = np.argsort(part, kind="stable")
        for own in np.split(order, np.bincount(part, minlength=parts).cumsum()[:-1]):
            shift = np.repeat(ends[own] - lengths[own].cumsum(), lengths[own])
            edges = self.edges.take(shift + np.arange(len(shift)))
            yield Tally(self.nodes.take(own), edges, self.taste[own], self.totals)


def tally(carts: Carts, plan: Plan) -> Iterator[tuple[Period, Kind, Tally]]:
    """Count every period and kind of edge that the plan asks for."""
    timeline = plan.timeline
    for period, bought, viewed, age in timeline.snapshots(carts):
        counter = _Counter(bought, age, plan)
        yield period, Kind.CO_CART, counter.count(Kind.CO_CART, basis=plan.bases.get(period))
        for pool in (Kind.BRAND, Kind.TYPE):
            yield period, pool, counter.count(pool)
        yield period, Kind.CO_VIEW, _Counter(viewed, age, plan).count(Kind.CO_VIEW)
    if timeline.cutoff is not None:
        later = (timeline.time_of(carts) >= timeline.cutoff)[carts.bought.cart]
        counter = _Counter(carts.bought.where(later), np.zeros(len(carts.time)), plan)
        views = first_time(carts.bought, later)[later]
        yield Period.LATER, Kind.CO_CART, counter.count(Kind.CO_CART, views)


class _Counter:
    """The work that the kinds of edge share, for one set of lines."""

    def __init__(self, lines: Lines, age_of_cart: np.ndarray, plan: Plan) -> None:
        self.lines, self.plan, self.size = lines, plan, len(plan.wanted)
        self.followers = followers(lines, plan.nodes.graph)
        before, self.after = neighbours(lines)
        bought = repeats(lines.customer, lines.item, np.ones(len(lines.item), bool))
        popularity = pairs.capped(bought, plan.config.popularity_cap)
        decay = np.array([0.5 ** (age_of_cart / days) for days in _HALF_LIVES.values()])
        self.shares = _shares(lines, popularity, before, decay, self.size)
        self.wanted = plan.wanted.take(lines.item)

    def count(
        self, kind: Kind, views: np.ndarray | bool = True, basis: Basis | None = None
    ) -> Tally:
        """Count what follows the lines that are `views`."""
        lines, plan = self.lines, self.plan
        views, source = self.wanted & views, plan.nodes.sources(kind).take(lines.item)
        cap = plan.config.customer_cap * (5 if kind in (Kind.BRAND, Kind.TYPE) else 1)
        weight = pairs.capped(repeats(lines.customer, source, views), cap)
        counted = pairs.Views(source, views, weight, self.after)
        sums, edges = pairs.count(lines, self.followers, counted, self.size)
        shares = self.shares * (kind == Kind.CO_CART)
        present = np.flatnonzero(plan.wanted & (sums["customers"] + shares[:, 0] > 0))
        nodes = np.empty(len(present), NODE)
        nodes["source"], nodes[list(_OF_SOURCE)] = present, sums[present]
        for name, values in zip(SHARES, shares[present].T, strict=True):
            nodes[name] = values
        taste = np.empty((len(present), 0), np.int64)
        if basis:
            taste = summed_places(lines, basis, self.size, present)
        return Tally(nodes, edges, taste, self.shares.sum(axis=0))


@kernel
def _shares(
    lines: Lines, popularity: np.ndarray, before: np.ndarray, decay: np.ndarray, size: int
) -> np.ndarray:
    """Per product, a sum for each of SHARES. `decay` has a row per half-life, by cart."""
    sums = np.zeros((size, 1 + len(decay)), np.int64)
    for line, item in enumerate(lines.item.view(np.uint32)):
        sums[item, 0] += popularity[line] * before[line]
        for i in range(len(decay)):
            sums[item, 1 + i] += np.int64(popularity[line] * decay[i, lines.cart[line]])
    return sums


def merge(
    tallies: Sequence[Tally], period: Period, kind: Kind, plan: Plan
) -> tuple[np.ndarray, pa.ListArray, dict[str, pa.Array]]:
    """Add up, prune and normalise. Returns the sources, their targets and their other columns."""
    nodes, edges, tastes, _ = (np.concatenate(part) for part in zip(*tallies, strict=True))
    min_customers, max_edges = plan.config.min_customers, plan.config.max_edges
    if period == Period.LATER:  # labels are not edges: pruning them would bias them
        min_customers, max_edges = 1, 10 * max_edges
    elif kind == Kind.TYPE:
        max_edges *= 3
    starts = np.concatenate([[0], nodes["edges"].cumsum()])
    offsets, kept = pairs.merge(
        nodes["source"].copy(), starts, edges, plan.nodes.type, min_customers, max_edges
    )
    targets, customers, carts, weights = kept.T

    sources, row = np.unique(nodes["source"], return_inverse=True)
    sums = {name: np.bincount(row, nodes[name]) for name in _SUMS}
    views = np.maximum(sums["views"], 1)
    totals = np.maximum(sum(part.totals for part in tallies), 1)
    numbers = {"views": sums["views"] / pairs.ONE, "after": sums["after"] / views}
    numbers |= {name: sums[name] / total for name, total in zip(SHARES, totals, strict=True)}
    taste = (
        csr_array((np.ones_like(row), (row, np.arange(len(row)))), (len(sources), len(row)))
        @ tastes
    )
    scale = (sums["customers"] >= min_customers) / (sums["customers"] + TASTE_PRIOR) / pairs.ONE

    def lists(values: np.ndarray, dtype: type, offsets: np.ndarray = offsets) -> pa.ListArray:
        return pa.ListArray.from_arrays(offsets, values.astype(dtype).ravel())

    columns = {
        "weights": lists(weights / np.repeat(views, np.diff(offsets)), np.float32),
        "target_customers": lists(customers, np.int32),
        "target_carts": lists(carts, np.int32),
        "customers": pa.array(sums["customers"].astype(np.int32)),
        **{name: pa.array(values.astype(np.float32)) for name, values in numbers.items()},
        "taste": lists(
            taste * scale[:, None], np.float32, np.arange(len(taste) + 1) * taste.shape[1]
        ),
    }
    return sources, lists(targets, np.int32), columns
