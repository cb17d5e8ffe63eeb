import pyarrow as pa

from pipelines.spark.arrow import mapped
from pipelines.spark.objects import map_tasks, small_batches


def test_large_objects_reach_python_a_few_at_a_time(spark):
    objects = map_tasks(spark, 1, lambda _: ((key, bytes(10 * 2**20)) for key in range(6)))
    schema = pa.schema({"rows": pa.int64()})

    def sizes(batches):
        return (pa.record_batch([[len(batch)]], schema) for batch in batches)

    with small_batches(spark):
        assert mapped(objects, sizes, schema).toArrow()["rows"].to_pylist() == [2, 2, 2]
