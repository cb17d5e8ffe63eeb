"""Bringing rows to the driver, whatever `spark.driver.maxResultSize` allows one job.

That limit is fixed when a session starts, and is often a cluster's or a caller's to set.
"""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa
from pyspark import StorageLevel, TaskContext
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from pipelines.errors import PipelineError

_PIECES = pa.schema({"place": pa.int64(), "attempt": pa.int64(), "bytes": pa.binary()})
"""`place` orders them, by partition and within it. `attempt` names the task that wrote them."""
_PIECES_A_JOB = 4
_LARGEST_PIECE = 32 * 2**20
_TRIES = 4


def fetch(frame: DataFrame) -> pa.Table:
    """Like `frame.toArrow()`. Under a limit, the rows wait on the executors' disks as Arrow
    streams, cut into pieces, and each job brings as many pieces as fit in half of it."""
    settings = frame.sparkSession.sparkContext.getConf()
    if (limit := _in_bytes(settings.get("spark.driver.maxResultSize", "1g"))) <= 0:
        return frame.toArrow()
    size = min(limit // 2 // _PIECES_A_JOB, _LARGEST_PIECE)
    numbered = frame.toDF(*(f"_{i}" for i in range(len(frame.columns))))
    pieces = numbered.mapInArrow(partial(_cut, size), "place long, attempt long, bytes binary")
    pieces.persist(StorageLevel.DISK_ONLY)
    try:
        for _ in range(_TRIES):
            if (streams := _bring(pieces, size)) is not None:
                break
        else:
            raise PipelineError(
                "Executors were lost again and again while the driver read their results. "
                "Run again, or raise spark.driver.maxResultSize so that one job brings them all."
            )
    finally:
        pieces.unpersist()
    if not streams:
        return frame.limit(0).toArrow()
    tables = (pa.ipc.open_stream(pa.py_buffer(stream)).read_all() for stream in streams)
    return pa.concat_tables(tables).rename_columns(frame.columns)


def _in_bytes(size: str) -> int:
    """From Spark's notation, such as 512m or 1GB."""
    number = (text := size.strip().lower().removesuffix("b")).rstrip("kmgtp")
    return int(number) * 1024 ** " kmgtp".index(text.removeprefix(number))


def _cut(size: int, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    if not (held := list(batches)):
        return
    task, sink = TaskContext.get(), pa.BufferOutputStream()
    assert task
    with pa.ipc.new_stream(sink, held[0].schema) as writer:
        while held:
            writer.write_batch(held.pop(0))
    stream = sink.getvalue()
    for number, start in enumerate(range(0, stream.size, size)):
        place, piece = task.partitionId() << 32 | number, stream[start : start + size]
        yield pa.record_batch([[place], [task.taskAttemptId()], [piece.to_pybytes()]], _PIECES)


def _bring(pieces: DataFrame, size: int) -> list[bytearray] | None:
    """Each partition's stream. None if a lost executor's were computed anew on the way."""
    index = sorted(pieces.select("place", "attempt", F.length("bytes")).collect())
    jobs: list[list[tuple[int, int]]] = []
    room = 0
    for place, attempt, length in index:
        if length > room:
            jobs.append([])
            room = _PIECES_A_JOB * size
        jobs[-1].append((place, attempt))
        room -= length
    streams: dict[int, bytearray] = {}
    for wanted in jobs:
        part = pieces.where(F.col("place").between(wanted[0][0], wanted[-1][0])).toArrow()
        places, attempts, contents = part.sort_by("place").columns
        if list(zip(places.to_pylist(), attempts.to_pylist(), strict=True)) != wanted:
            return None
        for (_, attempt), content in zip(wanted, contents, strict=True):
            streams.setdefault(attempt, bytearray()).extend(content.as_buffer())
    return list(streams.values())
