import numpy as np
import polars as pl
import pytest

from pipelines.graphs.events import COLUMNS, checksum
from pipelines.graphs.packs import Packs, unpack
from pipelines.spark.frames import to_spark

ROWS = 20_000


def table(events):
    moments = pl.from_numpy(events.moments.repeat(events.moments["length"]))
    return moments.hstack(pl.from_numpy(events.entries)).select(COLUMNS).sort(COLUMNS)


@pytest.fixture(scope="module")
def rows():
    """Orders of several lines, and single events, of 500 customers."""
    random = np.random.default_rng(0)
    cart = np.sort(random.integers(ROWS // 3, size=ROWS))
    columns = {
        "customer": random.integers(-(2**63), 2**63 - 1, 500)[cart % 500],
        "cart": cart,
        "item": random.integers(99, size=ROWS, dtype=np.int32),
        "time": cart + (cart % 2) * random.integers(9, size=ROWS),
        "position": random.integers(-1, 2**31 - 1, ROWS, np.int32),
        "kind": random.integers(4, size=ROWS, dtype=np.int8),
    }
    return pl.DataFrame(columns)


def test_packs_lose_nothing_and_a_sample_holds_whole_customers(spark, rows):
    packs = Packs.of(to_spark(spark, rows), ROWS)
    assert table(packs.sample(ROWS)[0]).equals(rows.sort(COLUMNS))
    events, share = packs.sample(ROWS // 4)
    sample = table(events)
    assert sample.equals(rows.join(sample, "customer", "semi").sort(COLUMNS))
    assert len(sample) / ROWS == pytest.approx(share, abs=0.06)
    assert share == 0.25


def test_many_pairs_make_more_tasks_and_no_customer_is_in_two(spark, rows):
    frame, tasks = Packs.of(to_spark(spark, rows), ROWS).by_customer(pairs=2e8)
    found = frame.selectExpr("*", "spark_partition_id() AS task").toArrow()
    customers = [
        set(unpack(part.to_arrow().to_batches()).moments["customer"])
        for part in pl.DataFrame(found).partition_by("task")
    ]
    assert len(customers) == tasks > 6
    assert sum(map(len, customers)) == rows["customer"].n_unique()


def test_the_checksum_sees_any_change_but_that_of_order(events, rows):
    some = rows.head(300)
    original = checksum(events(some.rows()))
    assert checksum(events(some.sample(fraction=1, shuffle=True, seed=0).rows())) == original
    for name in COLUMNS:
        changed = some.with_columns(pl.col(name) + (pl.int_range(pl.len()) == 7))
        assert checksum(events(changed.rows())) != original
