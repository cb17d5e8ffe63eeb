"""Counts of the events by day and reason, from which the summary is made."""

from collections import Counter
from dataclasses import dataclass
from datetime import date

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from pipelines.inputs.cart_shape import LONG_LIST, CartShape
from pipelines.inputs.event_kinds import EventKind
from pipelines.inputs.events import REASONS
from pipelines.inputs.scope import Scope
from pipelines.inputs.summary import Reason
from pipelines.inputs.window import Window
from pipelines.spark.arrow import to_polars

_DAY = 86_400_000
_FIRST_DAY, _LAST_DAY = -719_000, 2_932_000  # from the epoch, within what Python's dates can hold
_CLOCK_BITS = 2**27 - 1  # room for the milliseconds of a day
_PROBES_A_DAY = 8
_ORDERED_SHARE = 0.05
_SAMPLED_ROWS = 8_000
_RARELY_ANONYMOUS = 0.001

_KEYS = ("day", "reason", "view", "probe")
_SAMPLE_KEYS = ("sampled_cart", "sampled_item")
COUNTS = pa.schema(
    {"day": pa.int32(), "reason": pa.int32(), "view": pa.bool_()}
    | dict.fromkeys(_SAMPLE_KEYS, pa.int64())
    | dict.fromkeys(("probe", "rows", "anonymous", "position", "earliest", "latest"), pa.int64())
)


@dataclass(frozen=True)
class EventCounts:
    """Counts of `rows` by `day` (null if there is none), `reason` (null if kept) and `view`."""

    groups: pl.DataFrame
    sample: pl.DataFrame
    """The `day`, `cart` and `item` of what went into some carts. Row order does not change it."""

    def within(self, window: Window | None) -> EventCounts:
        if window is None:
            return self
        inside = pl.col("day").is_between(window.start, window.end).fill_null(True)
        return EventCounts(self.groups.filter(inside), self.sample.filter(inside))

    def dropped(self, scope: Scope) -> dict[Reason, int]:
        window = scope.window
        faults = _rows_by(self.within(window).groups, "reason")
        counts = Counter({REASONS[code]: rows for code, rows in faults.items()})
        for day, rows in self.days.items():
            if window and day not in window:
                counts[scope.late_reason if day > window.end else Reason.OUTSIDE_WINDOW] += rows
        return {reason: counts[reason] for reason in Reason if counts[reason]}

    @property
    def rows(self) -> int:
        return int(self.groups["rows"].sum())

    @property
    def kept(self) -> EventCounts:
        return EventCounts(self.groups.filter(pl.col("reason").is_null()), self.sample)

    @property
    def anonymous(self) -> int:
        return int(self.groups["anonymous"].sum())

    @property
    def is_partly_anonymous(self) -> bool:
        """A handful of rows, such as those of a real customer 0, do not repay a shuffle."""
        return _RARELY_ANONYMOUS * self.rows < self.anonymous < self.rows

    @property
    def shape(self) -> CartShape:
        carts = self.sample.group_by("cart").agg(items=pl.col("item").unique().sort())
        size = pl.col("items").list.len()
        repeated = (size >= LONG_LIST) & pl.col("items").is_duplicated()
        counts = carts.select(
            lines=size.sum(),
            together=size.filter(size > 1).sum(),
            repeated=size.filter(repeated).sum(),
        )
        return CartShape(products=self.sample["item"].n_unique(), **counts.row(0, named=True))

    @property
    def has_views(self) -> bool:
        return self.groups["view"].any()

    @property
    def days(self) -> dict[date, int]:
        """Rows of every kind, fit or not."""
        return _rows_by(self.groups, "day")

    @property
    def rows_per_day(self) -> dict[date, int]:
        return _rows_by(self.groups.filter(~pl.col("view")), "day")

    @property
    def ordered(self) -> bool:
        carts = self.groups.filter(~pl.col("view"))
        return carts["placed"].any() or carts["spread"].sum() > _ORDERED_SHARE * len(carts)


def with_day(rows: DataFrame, zone: str) -> DataFrame:
    """Add each row's `day` in the shop's zone, counted from the epoch. Null if it has no time."""
    time = F.col("time")
    if zone != "UTC":
        time = F.unix_millis(F.from_utc_timestamp(F.timestamp_millis(time), zone))
    day = F.greatest(F.lit(_FIRST_DAY), F.least(F.lit(_LAST_DAY), F.floor(time / _DAY)))
    return rows.withColumn("day", F.when(F.col("time") != 0, day.cast("int")))


def count_days(rows: DataFrame) -> dict[date, int]:
    """A pass of its own, for when the window must be known before the catalog is."""
    days = to_polars(rows.groupBy("day").agg(F.count("*").alias("rows")))
    return _rows_by(days.cast({"day": pl.Date}), "day")


def count_some(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows of COUNTS, from some judged events.

    Times show the cart's order only if they differ within carts, which on till receipts they do
    not. To find out without a shuffle, each group samples the cart of lowest hash: `earliest` and
    `latest` hold that hash in their high bits, and the cart's first and last time in the low.
    """
    cart, customer, clock = pl.col("cart"), pl.col("customer"), pl.col("time") % _DAY
    visit = pl.when(cart == 0).then(customer).otherwise(cart)
    marked = rows.lazy().with_columns(
        view=pl.col("kind").eq_missing(EventKind.VIEW.value),
        probe=visit & (_PROBES_A_DAY - 1),
        anonymous=customer == cart,
        earliest=visit & ~_CLOCK_BITS | clock,
        latest=visit & ~_CLOCK_BITS | _CLOCK_BITS - clock,
    )
    sums = pl.len().alias("rows"), pl.sum("anonymous"), pl.max("position")
    groups = marked.group_by(_KEYS).agg(*sums, pl.min("earliest", "latest"))
    # The carts of lowest hash overall are among those of lowest hash in every chunk.
    taken = pl.col("reason").is_null() & (pl.col("kind") != EventKind.VIEW.value)
    lines = rows.lazy().filter(taken).select("day", sampled_cart=visit, sampled_item="item")
    lowest = lines.bottom_k(_SAMPLED_ROWS, by="sampled_cart")
    sample = lowest.group_by("day", *_SAMPLE_KEYS).agg(rows=pl.len())
    return pl.concat([groups, sample], how="diagonal").collect()


def add_up(counts: DataFrame) -> EventCounts:
    """From rows of COUNTS. A group is `spread` if its cart of lowest hash has several times."""
    groups = counts.groupBy(*_KEYS, *_SAMPLE_KEYS).agg(
        F.sum("rows").alias("rows"),
        F.sum("anonymous").alias("anonymous"),
        (F.max("position") >= 0).alias("placed"),
        (F.min("earliest") != F.min("latest").bitwiseXOR(_CLOCK_BITS)).alias("spread"),
    )
    found, cart = to_polars(groups).cast({"day": pl.Date}), pl.col("sampled_cart")
    sample = found.filter(cart.is_not_null()).sort(cart).with_columns(pl.col("rows").cum_sum())
    whole = sample.filter(pl.max("rows").over(cart) < _SAMPLED_ROWS)
    lines = whole.select("day", cart=cart, item="sampled_item")
    return EventCounts(found.filter(cart.is_null()), lines)


def _rows_by(groups: pl.DataFrame, key: str) -> dict:
    return dict(groups.drop_nulls(key).group_by(key).agg(pl.sum("rows")).sort(key).iter_rows())
