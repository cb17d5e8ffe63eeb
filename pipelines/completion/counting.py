"""From carts to the cart model's statistics."""

from typing import NamedTuple

import numpy as np

from pipelines.completion.ease import ease
from pipelines.completion.statistics import EASE_SOURCES, SOURCES, TARGETS, TYPES, Statistics
from pipelines.graphs.carts import Carts, Lines
from pipelines.graphs.counting import Plan
from pipelines.graphs.edges import Counted
from seal.jit import kernel

_NEW_CUSTOMER, _NEW_CART, _TIED, _AFTER = range(4)
_SHARE_PRIOR = 20
CUSTOMER_CAP = 25
"""The most carts that one customer counts for in the pairs that leave one product."""


class Packed(NamedTuple):
    """Carts end to end, in five bytes a line, which is how they travel to the driver."""

    item: np.ndarray
    place: np.ndarray
    """Whether a line starts a _NEW_CUSTOMER or a _NEW_CART, or is _TIED with or _AFTER the last."""

    @classmethod
    def of(cls, lines: Lines) -> Packed:
        place = np.full(len(lines.item), _NEW_CUSTOMER, np.uint8)
        place[1:][lines.customer[1:] == lines.customer[:-1]] = _NEW_CART
        same_cart, later = lines.cart[1:] == lines.cart[:-1], lines.step[1:] > lines.step[:-1]
        place[1:][same_cart], place[1:][same_cart & later] = _TIED, _AFTER
        return cls(lines.item, place)


def carts_since(time: float, plan: Plan, carts: Carts) -> list[tuple[int, Packed]]:
    """What one task sends to the driver."""
    carts = plan.screened(carts)
    is_recent = (plan.timeline.time_of(carts) >= time).take(carts.bought.cart)
    return [(0, Packed.of(carts.bought.where(is_recent)))]


class Tally:
    """Counts of pairs, to which carts can be added and from which they can be taken."""

    def __init__(self, sales: np.ndarray, types: np.ndarray) -> None:
        self._sales, self._rank = sales, _ranks(sales)
        self._type_rank = _ranks(np.bincount(types, sales)).clip(max=TYPES)[types]
        sold, kinds = int(np.count_nonzero(sales)), min(TYPES, int(types.max()) + 1)
        self._pairs = np.zeros((min(SOURCES, sold) + 1, min(TARGETS, sold) + 1), np.int32)
        self._types = np.zeros((2, kinds + 1, kinds + 1), np.int32)
        self._shared = np.zeros((2, min(EASE_SOURCES, sold), min(EASE_SOURCES, sold)), np.int32)
        """Customers, and carts, that hold both of two products."""

    def add(self, carts: Packed, times: int = 1) -> None:
        """Each customer's carts must come, and go, together."""
        ranks, types = self._rank.take(carts.item), self._type_rank.take(carts.item)
        is_within = _is_within_cap(carts, len(self._rank), CUSTOMER_CAP)
        weight, counted = np.int32(times) * is_within, np.where(is_within, ranks, EASE_SOURCES)
        for shared, start in zip(self._shared, (_NEW_CUSTOMER, _NEW_CART), strict=True):
            _count_sets(shared, counted, carts.place <= start, times)
        _count(self._pairs, ranks, carts.place, weight)
        _count(self._types[0], types, carts.place, weight)
        _count_next(self._types[1], types, carts.place, weight)

    def statistics(self, counted: Counted) -> Statistics:
        taste = counted.taste / (np.linalg.norm(counted.taste, axis=1, keepdims=True) + 1e-6)
        own = self._rank, self._type_rank, _of_products(self._sales, counted), taste.astype("f4")
        fitted = (ease(shared, targets=self._pairs.shape[1] - 1) for shared in self._shared)
        weights, shares = map(np.array, zip(*fitted, strict=True))
        return Statistics(*own, weights, shares, self._pairs.clip(min=0), *self._types.clip(min=0))


def _ranks(sales: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(-sales, kind="stable")).astype(np.int32)


def _of_products(sales: np.ndarray, counted: Counted) -> np.ndarray:
    total = sales.sum(dtype=np.float64) + 1

    def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
        return (above + _SHARE_PRIOR / total) / (below + _SHARE_PRIOR / total)

    columns = (
        (sales + 0.5) / total,
        ratio(counted.of_products("share"), counted.of_products("share_leading")),
        ratio(counted.of_products("share_month"), sales / total),
        (sales + 3) / (counted.of_products("customers") + 2),
    )
    return np.log(np.column_stack(columns)).astype(np.float32)


@kernel
def _is_within_cap(carts: Packed, products: int, cap: int) -> np.ndarray:
    """Whether each line is among its customer's first `cap` of that product."""
    is_within, seen = np.empty(len(carts.item), np.bool_), np.zeros(products, np.int32)
    first = 0
    for line, item in enumerate(carts.item):
        if carts.place[line] == _NEW_CUSTOMER:
            seen[carts.item[first:line]], first = 0, line
        seen[item] += 1
        is_within[line] = seen[item] <= cap
    return is_within


@kernel
def _count(together: np.ndarray, number: np.ndarray, place: np.ndarray, weight: np.ndarray) -> None:
    columns = np.minimum(number, together.shape[1] - 1).astype(np.uint16)
    starts = np.append(np.flatnonzero(place <= _NEW_CART), len(place))
    for cart in range(len(starts) - 1):
        own = columns[starts[cart] : starts[cart + 1]]
        for line in range(starts[cart], starts[cart + 1]):
            if weight[line] and number[line] < len(together) - 1:
                row, times = together[number[line]], weight[line]
                for column in own:
                    row[column] += times
                row[columns[line]] -= times


@kernel
def _count_sets(shared: np.ndarray, number: np.ndarray, is_first: np.ndarray, times: int) -> None:
    """Fills the upper triangle."""
    starts = np.append(np.flatnonzero(is_first), len(number))
    for group in range(len(starts) - 1):
        own = number[starts[group] : starts[group + 1]]
        own = np.unique(own[own < len(shared)]).astype(np.uint16)
        for i in range(len(own)):
            row = shared[own[i]]
            for column in own[i:]:
                row[column] += times


@kernel
def _count_next(
    counts: np.ndarray, number: np.ndarray, place: np.ndarray, weight: np.ndarray
) -> None:
    for line in range(1, len(place)):
        counts[number[line - 1], number[line]] += weight[line - 1] * (place[line] == _AFTER)
