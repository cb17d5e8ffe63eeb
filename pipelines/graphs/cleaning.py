"""Making carts fit to count: each is one customer's, and holds what they chose and kept."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from pipelines.graphs.carts import Carts, Lines, repeats, to_carts
from pipelines.graphs.config import CartConfig
from pipelines.graphs.periods import DAY
from pipelines.inputs.event_arrays import Events

# An id is shared if it has this many carts, and this share of all events or carts for each day.
_SHARED_CARTS, _SHARED_SHARE, _SHARED_CARTS_A_DAY = 100, 0.08, 6
_ADD_ON_MIN_CARTS, _ADD_ON_COMPANIONS = 100, 10
_SMALLEST_LARGE_CART = 10


class Cleaned(NamedTuple):
    carts: Carts
    undone: Lines
    """The purchases that a return took out of `carts`."""
    counts: Counter


def clean(events: Events, all_events: int, config: CartConfig) -> Cleaned:
    """All the events of some customers, out of `all_events` in the shop."""
    carts = to_carts(events, config.visit_gap_minutes)
    sizes, is_shared = carts.sizes, _has_shared_id(carts, all_events)
    counts = Counter(
        carts=int((sizes > 0).sum()),
        oversized_carts=int((sizes > config.max_products).sum()),
        shared_id_carts=int(is_shared.sum()),
    )
    carts = _as_anonymous(carts, is_shared) if is_shared.any() else carts
    bought, viewed = (_no_larger(lines, config.max_products) for lines in carts[:2])
    is_undone = _is_undone(bought, carts)
    carts = carts._replace(bought=bought.where(~is_undone), viewed=viewed)
    return Cleaned(carts, bought.where(is_undone), counts)


def _no_larger(lines: Lines, size: int) -> Lines:
    return lines.where((np.bincount(lines.cart) <= size).take(lines.cart))


def _has_shared_id(carts: Carts, all_events: int) -> np.ndarray:
    """Per cart: its id, such as a till's, stands for many people. A robot repeats its cart."""
    bought, customer = carts.bought, carts.customer
    count, lines = np.bincount(customer), np.bincount(customer, carts.sizes)
    shared = np.zeros(len(count), bool)
    for busy in np.flatnonzero(count >= _SHARED_CARTS):
        own, own_lines = (slice(*x.searchsorted([busy, busy + 1])) for x in (customer, bought[0]))
        days = len(np.unique(carts.time[own] // DAY)) if carts.time[own].any() else np.inf
        too_many = lines[busy] > _SHARED_SHARE * all_events
        too_often = count[busy] > _SHARED_CARTS_A_DAY * days
        sales = np.bincount(bought.item[own_lines])
        is_varied = sales[sales > count[busy] / 2].sum() < 0.6 * sales.sum()
        shared[busy] = (too_many or too_often) and is_varied
    return shared[customer]


def _as_anonymous(carts: Carts, chosen: np.ndarray) -> Carts:
    """Make each chosen cart a customer of its own."""
    is_first = chosen | (np.diff(carts.customer, prepend=-1) > 0)
    customer = is_first.cumsum(dtype=np.int32) - np.int32(1)
    bought, viewed, returned = (x._replace(customer=customer.take(x.cart)) for x in carts[:3])
    return Carts(
        bought, viewed, returned, customer, carts.time, carts.key, carts.anonymous | chosen
    )


def _is_undone(bought: Lines, carts: Carts) -> np.ndarray:
    """A return undoes its customer's latest purchase of the product up to that time."""
    undone = np.zeros(len(bought.item), bool)
    if len(carts.returned.item):
        purchases, returns = (
            pl.DataFrame({"customer": x.customer, "item": x.item, "time": carts.time.take(x.cart)})
            for x in (bought, carts.returned)
        )
        purchases = purchases.with_row_index().join(returns, ["customer", "item"], "semi")
        matched = returns.sort("time").join_asof(
            purchases.sort("time", "index"),
            on="time",
            by=["customer", "item"],
            check_sortedness=False,
        )
        undone[matched["index"].drop_nulls()] = True
    return undone


def is_new_account(carts: Carts) -> np.ndarray:
    """Per cart: its customer has an id, and no cart a week or more from their first."""
    starts = np.flatnonzero(np.diff(carts.customer, prepend=-1))
    span = np.maximum.reduceat(carts.time, starts) - np.minimum.reduceat(carts.time, starts)
    return (span < 7 * DAY)[carts.customer] & ~carts.anonymous


def large_cart_size(sample: Carts) -> float:
    """The size above which a cart is unlike the shop's others: Tukey's fence, on a log scale."""
    sizes = sample.sizes[sample.sizes > 1]
    lower, upper = np.quantile(sizes, [0.25, 0.75]) if len(sizes) else (1, 1)
    return max(_SMALLEST_LARGE_CART, float(upper * (upper / lower) ** 1.5))


def automatic_add_ons(sample: Carts, min_share: float) -> np.ndarray:
    """The products that customers did not choose: in many carts, beside anything, never alone."""
    (_, cart, item, _), sizes = sample.bought, sample.sizes
    sales = np.bincount(item)
    alone = np.bincount(item, sizes.take(cart) == 1)
    common = sales >= max(_ADD_ON_MIN_CARTS, min_share * (sizes > 0).sum())
    suspects = np.flatnonzero(common & (alone <= 0.01 * sales))
    companions = np.setdiff1d(np.argsort(-sales, kind="stable")[: 3 * _ADD_ON_COMPANIONS], suspects)
    if not len(suspects) or (sales[companions] > 0).sum() < _ADD_ON_COMPANIONS:
        return suspects[:0]
    held = csr_array((np.ones(len(item), np.int32), (cart, item)))
    beside = (held[:, suspects].T @ held[:, companions]).toarray() / sales[companions].clip(min=1)
    return suspects[np.quantile(beside, 0.25, axis=1) >= min_share / 2]


def without_bursts(carts: Carts, week: np.ndarray, bursts: np.ndarray) -> Carts:
    """Drop new accounts' carts that hold two products of a burst, given as (product, week) rows."""
    if not len(bursts):
        return carts
    bought = carts.bought
    keys = bought.item.astype(np.int64) << 16 | week.take(bought.cart)
    in_burst = np.isin(keys, bursts[:, 0].astype(np.int64) << 16 | bursts[:, 1])
    is_staged = repeats(bought.cart, np.zeros_like(bought.item), in_burst) > 1
    return carts._replace(bought=bought.where(~(is_staged & is_new_account(carts)[bought.cart])))
