"""Adding up a long vector from every task. Each is cut into slices, and sent without its zeros."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from pyspark.sql import DataFrame

from pipelines.spark.objects import Keyed, collect, flat_map, reduce_by_key


class _Slice(NamedTuple):
    size: int
    is_nonzero: np.ndarray
    """Packed, a bit for each entry."""
    values: np.ndarray


def add_up(objects: DataFrame, work: Callable[[Any], np.ndarray], parts: int) -> np.ndarray:
    """The sum of the vectors that `work` makes of each object, added in `parts` tasks."""
    return add_slices(flat_map(objects, lambda value: sliced(work(value), parts)), parts)


def sliced(vector: np.ndarray, parts: int) -> Keyed:
    for key, part in enumerate(np.array_split(vector, parts)):
        is_nonzero = part != 0
        yield key, _Slice(len(part), np.packbits(is_nonzero), part.compress(is_nonzero))


def add_slices(slices: DataFrame, parts: int) -> np.ndarray:
    """The sum of vectors that were each `sliced` into so many parts."""
    return np.concatenate(collect(reduce_by_key(slices, parts, _sum)))


def _sum(slices: list[_Slice]) -> np.ndarray:
    total = np.zeros(slices[0].size, slices[0].values.dtype)
    for _, is_nonzero, values in slices:
        total[np.flatnonzero(np.unpackbits(is_nonzero).view(bool))] += values
    return total
