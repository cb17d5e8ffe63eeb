"""Each product's sales by week, which show what has stopped, comes back, or was staged."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import bdtrc

from pipelines.graphs.carts import Lines
from pipelines.graphs.cleaning import Cleaned, is_new_account
from pipelines.graphs.config import CartConfig

_BY_CHANCE = 1e-4
_LONG_SILENCE_WEEKS = 26
_SEASON_WEEKS, _OFF_SEASON_SHARE = 6, 0.1
_MIN_RETURNS = 5
_BURST_RATIO = 10


class Withheld(NamedTuple):
    """Per product, why it is not offered."""

    returned: np.ndarray
    stopped_selling: np.ndarray
    out_of_season: np.ndarray


def weekly_sales(cleaned: Cleaned, week: np.ndarray) -> pl.DataFrame:
    """`item`, `week`, the lines `kept`, `undone` and `returned`, and its `new` accounts.

    `week` has each cart's, counted back from the end of the window.
    """
    carts, is_new = cleaned.carts, is_new_account(cleaned.carts)
    parts = {
        "kept": carts.bought,
        "new": _once_each(carts.bought.where(is_new.take(carts.bought.cart))),
        "undone": cleaned.undone,
        "returned": carts.returned,
    }
    return merge_sales(
        [
            pl.DataFrame({"item": lines.item, "week": week.take(lines.cart)})
            .group_by("item", "week")
            .len(name)
            for name, lines in parts.items()
        ]
    )


def _once_each(lines: Lines) -> Lines:
    """A customer's first line of each product."""
    keys = pl.Series(lines.customer.astype(np.int64) << 32 | lines.item)
    return lines.where(keys.is_first_distinct().to_numpy())


def merge_sales(parts: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(parts, how="diagonal").group_by("item", "week").sum()


class Sales:
    """The whole shop's `weekly_sales`, for a catalog of `size` products."""

    def __init__(self, weekly: pl.DataFrame, size: int) -> None:
        weekly = weekly.sort("item", "week")
        self._size, self._item, self._week = size, *(weekly[x].to_numpy() for x in ("item", "week"))
        self._kept, self._new, self._undone, self._returned = (
            weekly[name].to_numpy().astype(np.float64)
            for name in ("kept", "new", "undone", "returned")
        )
        self.carts = self._per_product(self._kept).astype(np.int32)

    def in_latest(self, weeks: float) -> np.ndarray:
        return self._per_product(self._kept * (self._week < weeks))

    def withheld(self, config: CartConfig, is_dated: bool) -> Withheld:
        sold = self._kept + self._undone
        sales, returns = self._per_product(sold), self._per_product(self._returned)
        # Clearly: a product of which only the tolerated share comes back seldom has so many.
        surprise = bdtrc(
            np.minimum(returns, sales) - 1, sales.astype(int), min(config.max_returned_share, 1)
        )
        returned = (returns >= _MIN_RETURNS) & (surprise < 0.1)
        if not is_dated or not sold.any():
            return Withheld(returned, *np.zeros((2, self._size), bool))
        # shop_since[w] counts the shop's lines in its latest w weeks.
        shop_since = np.concatenate([[0], np.bincount(self._week, sold).cumsum()])
        latest, first = np.full(self._size, len(shop_since) - 2), np.zeros(self._size, int)
        np.minimum.at(latest, self._item[sold > 0], self._week[sold > 0])
        np.maximum.at(first, self._item[sold > 0], self._week[sold > 0])
        # The chance that all of a product's sales after its first fall before the silence.
        on_sale = shop_since[first + 1].clip(min=1)
        by_chance = (1 - shop_since[latest] / on_sale).clip(0, 1) ** (sales - 1).clip(min=0)
        is_silent = (sales > 0) & (latest >= config.silent_weeks)
        stopped = is_silent & ((by_chance < _BY_CHANCE) | (latest >= _LONG_SILENCE_WEEKS))
        faded = self._has_faded(sold, sales / on_sale, shop_since) & (first >= _SEASON_WEEKS)
        return Withheld(returned, stopped, faded)

    def _has_faded(self, sold: np.ndarray, share: np.ndarray, shop_since: np.ndarray) -> np.ndarray:
        """Sales are a trickle of what they were, lately and in the last week too."""
        (season, of_season), (week, of_week) = (
            (
                self._per_product(sold * (self._week < weeks)),
                _OFF_SEASON_SHARE * share * shop_since[min(weeks, len(shop_since) - 1)],
            )
            for weeks in (_SEASON_WEEKS, 1)
        )
        return (of_season >= 2) & (season <= of_season) & (week <= 1 + 2 * of_week)

    def bursts(self, min_accounts: int) -> np.ndarray:
        """Rows of (product, week, new accounts): far more than its other customers account for.

        Where hardly anyone comes back, every account is new, and none stands out.
        """
        new, others = self._new, self._kept - self._new
        ordinary = new < min_accounts
        in_week = [np.bincount(self._week, x * ordinary)[self._week] + 1 for x in (new, others)]
        usual_ratio = np.maximum((new.sum() + 1) / (others.sum() + 1), in_week[0] / in_week[1])
        # Nor does a product that is always bought by new accounts, such as a starter kit.
        other_weeks = (self._per_product(new)[self._item] - new) / max(self._week.max(initial=0), 1)
        expected = np.maximum(usual_ratio * (others + 1), other_weeks)
        found = np.flatnonzero(~ordinary & (new > _BURST_RATIO * expected))
        found = found[np.bincount(self._week[found], minlength=1)[self._week[found]] > 1]
        return np.column_stack([self._item[found], self._week[found], new[found]]).astype(np.int64)

    def _per_product(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._item, values, self._size)
