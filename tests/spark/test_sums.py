from functools import partial

import numpy as np

from pipelines.spark.objects import map_tasks
from pipelines.spark.sums import add_up


def test_sparse_vectors_add_up_exactly(spark):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(3, 1003)).astype("f4") * (random.random((3, 1003)) < 0.3)
    vectors[:, :400] = 0  # a whole slice
    tasks = map_tasks(spark, 3, lambda task: [(task, task)])
    total = add_up(tasks, partial(np.take, vectors, axis=0), parts=4)
    assert total.dtype == np.float32
    assert np.array_equal(total, sum(vectors))
