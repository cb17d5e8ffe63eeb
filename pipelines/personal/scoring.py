"""Ranking every customer on the executor that holds their activity."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from pyspark import Broadcast
from pyspark.sql import DataFrame
from scipy.sparse import csr_array

from pipelines.personal.activity import Activity
from pipelines.personal.bundles import Bundles
from pipelines.personal.history import History
from pipelines.personal.methods import Popular
from pipelines.personal.selection import Ranker
from pipelines.spark import objects

_CUSTOMERS_A_PART = 20_000


def rank_customers(activities: DataFrame, bundles: Bundles, ranker: Ranker) -> list[pl.DataFrame]:
    """What `Ranker.offers` gives, in parts of whole customers: 22 bytes a row."""
    shared = activities.sparkSession.sparkContext.broadcast((bundles, ranker))
    parts = objects.collect(objects.flat_map(activities, partial(_rank, shared)))
    shared.destroy()
    return parts


def stores_best(bundles: Bundles, ranker: Ranker) -> pl.DataFrame:
    """The offers for a customer who has bought nothing."""
    takes, lines = (csr_array((1, width), dtype=np.float32) for width in bundles.members.shape)
    kinds = np.zeros((1, bundles.kinds.shape[0]), bool)
    nobody = History(np.zeros(1, np.int64), np.zeros(1), takes, takes, lines, lines, kinds)
    return ranker._replace(method=Popular(ranker.shortlist.popularity)).offers(nobody)


def as_rows(
    best: pl.DataFrame,
    parts: list[pl.DataFrame],
    customers: pl.DataFrame,
    bundles: Bundles,
    product_ids: pl.Series,
) -> Iterator[pl.DataFrame]:
    """Rows of `personal`, with ids in place of numbers."""

    def named(offers: pl.DataFrame, part: str) -> pl.DataFrame:
        because = product_ids.gather(offers["because"])
        rows = offers.hstack(bundles.table[offers["bundle"]])
        return rows.with_columns(because_id=because, part=pl.lit(part))

    yield named(best.with_columns(customer_id=pl.lit(None, pl.String)), "store")
    for number, offers in enumerate(parts):
        yield named(offers.join(customers, "customer", maintain_order="left"), str(number))


def _rank(shared: Broadcast, activity: Activity) -> objects.Keyed:
    bundles, ranker = shared.value
    if any(map(len, activity)):
        history = History.of(activity, bundles, ranker.config.half_life_days)
        for start in range(0, len(history), _CUSTOMERS_A_PART):
            yield start, ranker.offers(history[start : start + _CUSTOMERS_A_PART])
