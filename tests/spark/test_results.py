from contextlib import contextmanager

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pyspark.sql import functions as F

from pipelines.sample.config import MARKER, SampleConfig
from pipelines.sample.store import generate
from pipelines.spark.results import fetch

LIMIT = "spark.driver.maxResultSize"


@contextmanager
def limited(spark, limit):
    """The scheduler reads its limit anew for every job."""
    conf = spark.sparkContext._conf
    before = conf.get(LIMIT)
    conf.set(LIMIT, limit)
    try:
        yield
    finally:
        conf.set(LIMIT, before)


@pytest.fixture
def rows(spark):
    """Three partitions, one of them empty, and a row that is over the limit by itself."""
    text = F.repeat(F.sha2(F.col("id").cast("string"), 256), F.expr("if(id = 7, 4000, 1)"))
    columns = "id", text.alias("a.b"), F.timestamp_seconds("id").alias("time")
    return spark.range(3000, numPartitions=3).where("id < 2000").select(*columns)


def test_more_than_the_limit_arrives_whole_and_in_order(spark, rows):
    expected = pl.DataFrame(rows.toArrow())
    with limited(spark, "200KB"):
        with pytest.raises(Exception, match="maxResultSize"):
            rows.toArrow()
        assert_frame_equal(pl.DataFrame(fetch(rows)), expected)
        assert_frame_equal(pl.DataFrame(fetch(rows.where("id < 0"))), expected.clear())


def test_pieces_of_two_computations_are_never_mixed(spark, rows, monkeypatch):
    jvm, to_arrow, jobs = spark.sparkContext._jsc, type(rows).toArrow, []

    def losing_the_pieces_once(frame):
        jobs.append(to_arrow(frame))
        if len(jobs) == 1:
            pieces = (cached := jvm.getPersistentRDDs())[max(cached)]
            level = pieces.getStorageLevel()
            pieces.unpersist(True).persist(level)
        return jobs[-1]

    shuffled = rows.sortWithinPartitions(F.expr("reflect('java.lang.Math', 'random')"))
    monkeypatch.setattr(type(rows), "toArrow", losing_the_pieces_once)
    with limited(spark, "400k"):
        found = pl.DataFrame(fetch(shuffled))
    assert jobs[0]["attempt"][0] != jobs[2]["attempt"][0]
    assert jobs[0]["place"][0] == jobs[2]["place"][0]
    assert_frame_equal(found.sort("id"), pl.DataFrame(to_arrow(rows)))


def test_an_evaluation_does_not_depend_on_the_limit(spark, tmp_path):
    import gotogether

    store = generate(SampleConfig(scale=0.2))
    random = np.random.default_rng(0)  # text that Spark cannot compress
    notes = {f"note {i}": [random.bytes(400).hex() for _ in store.catalog.rows()] for i in range(4)}
    catalog = store.catalog.drop(MARKER).hstack(pl.DataFrame(notes))
    assert catalog.estimated_size() > 1.5 * 2**20

    settings = {"method": "co_cart", "evaluation.methods": ["best_sellers"]}
    with limited(spark, "1m"):
        found = gotogether.evaluate(store.events.drop(MARKER), catalog, tmp_path, settings=settings)
    assert found.inputs.products == len(catalog)
    best_sellers, co_cart = found.figures.filter(part="all", metric="beyond_chance")["value"]
    assert co_cart > best_sellers
