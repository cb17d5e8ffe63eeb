import random

import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.spark import objects
from pipelines.spark.arrow import mapped
from pipelines.spark.objects import PIECE_BYTES


def noise(size):
    return np.random.default_rng(size).integers(256, size=size, dtype=np.uint8)


@settings(max_examples=20)
@given(st.lists(st.tuples(st.integers(-1, 1), st.integers(0, 3 * PIECE_BYTES)), max_size=4))
def test_objects_are_whole_in_whatever_order_their_pieces_arrive(sizes):
    made = [(key, noise(size)) for key, size in sizes]
    rows = [row for origin in (0, 1) for row in objects.as_rows(made, origin)]
    random.Random(0).shuffle(rows)
    found = list(objects._unpickled(rows))
    expected = sorted(made * 2, key=lambda keyed: keyed[0])
    assert [(key, x.tobytes()) for key, x in found] == [(key, x.tobytes()) for key, x in expected]
    assert all(x.flags.writeable for _, x in found)


def test_a_worker_keeps_nothing_of_what_it_has_sent():
    before = pa.total_allocated_bytes()
    assert sum(map(len, objects.as_rows([(0, noise(10 * PIECE_BYTES))], 0))) > 10
    assert pa.total_allocated_bytes() - before < PIECE_BYTES


def test_more_keys_than_tasks_are_reduced_each_in_the_order_of_origin(spark):
    def make(task):
        return ((key, np.full(PIECE_BYTES, 10 * key + task)) for key in range(5))

    reduced = objects.reduce_by_key(objects.map_tasks(spark, 3, make), 2, np.column_stack)
    found = [x[-1].tolist() for x in objects.collect(reduced)]
    assert found == np.add.outer(range(0, 50, 10), range(3)).tolist()


def test_a_large_object_reaches_python_a_part_at_a_time(spark):
    def make(task):
        return [(task, np.random.default_rng(0).bytes(20 * 2**20))]

    schema = pa.schema({"bytes": pa.int64()})

    def sizes(batches):
        return (pa.record_batch([[batch.nbytes]], schema) for batch in batches)

    with objects.small_batches(spark):
        found = mapped(objects.map_tasks(spark, 1, make), sizes, schema).toArrow()["bytes"]
    assert max(found.to_pylist()) < 5 * 2**20 < sum(found.to_pylist())
