"""Each driver's candidates: gathered from the padded graph, then cut to the most promising.

Every list that is walked has a fixed bound, so a hub costs no more than any other driver.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from pipelines.graphs.sparse_rows import Rows, keep_best
from seal.jit import inlined, kernel


class Origin(IntEnum):
    """Where evidence for a candidate comes from. Each gives a rate per view of the driver."""

    CO_CART = 0
    """The driver's own co-cart edge."""
    SIMILAR = 1
    """A similar item's co-cart edge."""
    TWO_HOP = 2
    """Similar to, or carted after, one of the driver's own go-togethers."""
    BRAND = 3
    TYPE = 4
    BEST_SELLER = 5


_ORIGINS = len(Origin)
_LENT_EDGES, _FIRST_HOP, _SECOND_HOP = 60, 8, 8


class Sources(NamedTuple):
    """What the search reads. Arrays have a row per product."""

    own: Rows
    similar: Rows
    lenders: Rows
    """Similar items, weighted by how much each lends; a row adds up to 1."""
    brand: Rows
    type: Rows
    best_sellers: Rows
    brand_of: np.ndarray
    type_of: np.ndarray
    price: np.ndarray
    available: np.ndarray
    share: np.ndarray


class Blend(NamedTuple):
    """A candidate's promise is `rates @ mix[driver] + per_share[driver] * share[candidate]`."""

    mix: np.ndarray
    per_share: np.ndarray


class Candidates(NamedTuple):
    """Pairs, most promising first by driver, with their rate from each Origin."""

    driver: np.ndarray
    product: np.ndarray
    rates: np.ndarray
    lender: np.ndarray
    """The similar item that lent the most, or -1."""

    def where(self, keep: np.ndarray) -> "Candidates":
        return Candidates(*(column[keep] for column in self))


class _Scratch(NamedTuple):
    rates: np.ndarray
    seen_by: np.ndarray
    touched: np.ndarray
    lender: np.ndarray
    loan: np.ndarray


@kernel
def find(
    drivers: np.ndarray,
    sources: Sources,
    blend: Blend,
    max_price_ratio: float,
    per_type: int,
    limit: int,
) -> Candidates:
    """Up to `limit` affordable, available candidates of other types, `per_type` of each."""
    size, room = len(sources.share), len(drivers) * limit
    scratch = _Scratch(
        np.empty((size, _ORIGINS), np.float32),
        np.full(size, -1, np.int32),
        np.empty(size, np.int32),
        np.empty(size, np.int32),
        np.empty(size, np.float32),
    )
    out = Candidates(
        np.empty(room, np.int32),
        np.empty(room, np.int32),
        np.empty((room, _ORIGINS), np.float32),
        np.empty(room, np.int32),
    )
    leaders, promises = np.empty(size * per_type, np.int32), np.empty(size * per_type, np.float32)
    held, types = np.zeros(size, np.int32), np.empty(size, np.int32)
    kept, used = np.empty(room, np.float32), 0
    type_of, price, available = sources.type_of, sources.price, sources.available
    rates, mix, share = scratch.rates, blend.mix, sources.share
    for driver in drivers:
        found_types, ceiling = 0, max_price_ratio * price[driver]
        for product in scratch.touched[: _gather(driver, sources, scratch)]:
            kind = type_of[product]
            if kind == type_of[driver] or price[product] > ceiling or not available[product]:
                continue
            promise = np.float32(0)
            for origin in range(_ORIGINS):
                promise += mix[driver, origin] * rates[product, origin]
            if promise > 0:
                promise += blend.per_share[driver] * share[product]
                types[found_types] = kind
                found_types += held[kind] == 0
                held[kind] = keep_best(
                    leaders, promises, kind * per_type, held[kind], per_type, product, promise
                )
        count = 0
        for kind in types[:found_types]:
            for at in range(kind * per_type, kind * per_type + held[kind]):
                count = keep_best(out.product, kept, used, count, limit, leaders[at], promises[at])
            held[kind] = 0
        for at in range(used, used + count):
            product = out.product[at]
            out.driver[at], out.lender[at] = driver, scratch.lender[product]
            for origin in range(_ORIGINS):
                out.rates[at, origin] = rates[product, origin]
        used += count
    return Candidates(out.driver[:used], out.product[:used], out.rates[:used], out.lender[:used])


@kernel
def _gather(driver: int, s: Sources, scratch: _Scratch) -> int:
    """Add up the rates of every product in reach of the driver. Returns how many there are."""
    everything = len(s.share)
    found = _add(s.own, driver, 1.0, everything, Origin.CO_CART, driver, scratch, 0)
    found = _add(s.brand, s.brand_of[driver], 1.0, everything, Origin.BRAND, driver, scratch, found)
    found = _add(s.type, s.type_of[driver], 1.0, everything, Origin.TYPE, driver, scratch, found)
    found = _add(s.best_sellers, 0, 1.0, everything, Origin.BEST_SELLER, driver, scratch, found)
    for at in range(s.lenders.offsets[driver], s.lenders.offsets[driver + 1]):
        lender, weight = s.lenders.columns[at], s.lenders.values[at]
        found = _add(s.own, lender, weight, _LENT_EDGES, Origin.SIMILAR, driver, scratch, found)
    first = s.own.offsets[driver]
    for at in range(first, min(s.own.offsets[driver + 1], first + _FIRST_HOP)):
        middle, weight = s.own.columns[at], s.own.values[at]
        found = _add(s.own, middle, weight, _SECOND_HOP, Origin.TWO_HOP, driver, scratch, found)
        part = weight / _SECOND_HOP
        found = _add(s.similar, middle, part, _SECOND_HOP, Origin.TWO_HOP, driver, scratch, found)
    return found


@inlined
def _add(
    edges: Rows,
    source: int,
    weight: float,
    limit: int,
    origin: Origin,
    driver: int,
    scratch: _Scratch,
    found: int,
) -> int:
    """Add `weight` times the first `limit` edges of `source` to the rates from `origin`."""
    rates, seen_by, touched, lender, loan = scratch
    first, columns, values = edges.offsets[source], edges.columns, edges.values
    for at in range(first, min(edges.offsets[source + 1], first + limit)):
        product, rate = columns[at], weight * values[at]
        if seen_by[product] != driver:
            seen_by[product], touched[found] = driver, product
            lender[product], loan[product] = -1, 0
            for other in range(_ORIGINS):
                rates[product, other] = 0
            found += 1
        rates[product, origin.value] += rate
        if origin == Origin.SIMILAR and rate > loan[product]:
            lender[product], loan[product] = source, rate
    return found
