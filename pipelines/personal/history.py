"""Customers' activity as sparse matrices, with a row for each."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from bunca import Guests
from pipelines.graphs.periods import DAY
from pipelines.personal.activity import Activity
from pipelines.personal.bundles import Bundles


@dataclass(frozen=True)
class History:
    customers: np.ndarray
    """Their hashes, in order."""
    carts: np.ndarray
    taken: csr_array
    """How often each bundle was taken."""
    taken_lately: csr_array
    """The same as a share of the customer's carts, in which older ones count for less."""
    bought: csr_array
    bought_lately: csr_array
    kinds: np.ndarray
    """Whether they ever bought each kind of restricted goods."""

    @classmethod
    def of(cls, activity: Activity, bundles: Bundles, half_life_days: float) -> Self:
        moments = pl.concat(rows.select("customer", "time").unique() for rows in activity).unique()
        latest = moments.group_by("customer").agg(pl.max("time")).sort("customer")
        customers, last_time = (column.to_numpy() for column in latest)

        def weighed(rows: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
            row = customers.searchsorted(rows["customer"].to_numpy()).astype(np.int32)
            age = (last_time[row] - rows["time"].to_numpy()) / DAY
            return row, np.exp2(-age / half_life_days).astype(np.float32)

        cart_row, cart_weight = weighed(moments.sort("customer", "time"))
        total = np.bincount(cart_row, cart_weight).astype(np.float32) + 1  # one cart is no habit

        def matrices(rows: pl.DataFrame, width: int) -> list[csr_array]:
            row, weight = weighed(rows)
            at, shape = (row, rows["item"].to_numpy()), (len(customers), width)
            return [csr_array((x, at), shape) for x in (np.ones_like(weight), weight / total[row])]

        taken, taken_lately = matrices(activity.takes, bundles.members.shape[0])
        bought, bought_lately = matrices(activity.lines, bundles.members.shape[1])
        kinds = (bought @ bundles.kinds.T).toarray() > 0
        carts = np.bincount(cart_row)
        return cls(customers, carts, taken, taken_lately, bought, bought_lately, kinds)

    def __len__(self) -> int:
        return len(self.customers)

    def __getitem__(self, rows: slice | np.ndarray) -> History:
        return History(*(getattr(self, field.name)[rows] for field in fields(self)))

    def narrowed(self, bundles: np.ndarray, products: np.ndarray) -> History:
        """With only these columns."""
        takes = self.taken[:, bundles], self.taken_lately[:, bundles]
        lines = self.bought[:, products], self.bought_lately[:, products]
        return History(self.customers, self.carts, *takes, *lines, self.kinds)

    @property
    def guests(self) -> Guests:
        """As `bunca` takes it."""
        return Guests(self.taken.sign(), self.bought.sign())
