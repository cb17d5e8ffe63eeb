import numpy as np
import polars as pl
import pyarrow as pa
import pytest

from pipelines.inputs.event_arrays import checksum, from_rows, to_rows
from pipelines.inputs.event_blocks import EventBlocks
from pipelines.spark.arrow import to_polars, to_spark

ROWS = 20_000


def table(events):
    return to_rows(events).sort(pl.all())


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
    blocks = EventBlocks.of(to_spark(spark, rows), ROWS)
    assert table(blocks.sample(ROWS)[0]).equals(rows.sort(pl.all()))
    events, share = blocks.sample(ROWS // 4)
    sample = table(events)
    assert sample.equals(rows.join(sample, "customer", "semi").sort(pl.all()))
    assert len(sample) / ROWS == pytest.approx(share, abs=0.06)
    assert share == 0.25


def test_many_pairs_make_more_tasks_and_no_customer_is_in_two(spark, rows):
    blocks = EventBlocks.of(to_spark(spark, rows), ROWS)._replace(window=(100, 3000))

    def customers(events):
        yield pa.record_batch({"customer": np.unique(events.headers["customer"])})

    tasks = blocks.tasks(pairs=5e8)
    found = to_polars(blocks.by_bucket(customers, pa.schema({"customer": pa.int64()}), tasks))
    inside = rows.filter(pl.col("time").is_between(100, 3000))
    assert tasks > 6
    assert sorted(found["customer"]) == sorted(inside["customer"].unique())
    assert to_polars(blocks.rows()).sort(pl.all()).equals(inside.sort(pl.all()))


def test_the_checksum_sees_any_change_but_that_of_order(rows):
    original = checksum(from_rows(rows))
    assert checksum(from_rows(rows.sample(fraction=1, shuffle=True, seed=0))) == original
    for name in rows.columns:
        changed = rows.with_columns(pl.col(name) + (pl.int_range(pl.len()) == 7))
        assert checksum(from_rows(changed.cast(rows.schema))) != original
