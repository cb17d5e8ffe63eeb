"""A sparse matrix that compiled code can read, and a way to fill a row with the best entries."""

from typing import NamedTuple

import numpy as np

from seal.jit import inlined


class Rows(NamedTuple):
    """Row i holds `values[offsets[i]:offsets[i + 1]]`, in those `columns`."""

    offsets: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, columns: np.ndarray, values: np.ndarray, size: int) -> "Rows":
        """From entries in any order; each row keeps the order of its own."""
        order = np.argsort(rows, kind="stable")
        offsets = np.concatenate([[0], np.bincount(rows, minlength=size).cumsum()])
        return cls(offsets, columns[order].astype(np.int32), values[order].astype(np.float32))

    def row_of_entry(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.offsets) - 1, dtype=np.int32), np.diff(self.offsets))

    def place_in_row(self) -> np.ndarray:
        return np.arange(len(self.columns)) - self.offsets[self.row_of_entry()]


@inlined
def keep_best(
    items: np.ndarray, values: np.ndarray, start: int, held: int, room: int, item: int, value: float
) -> int:
    """Insert into the `held` best, which stand in order from `start`. Returns the new count."""
    at = start + held
    while at > start and values[at - 1] < value:
        if at < start + room:
            items[at], values[at] = items[at - 1], values[at - 1]
        at -= 1
    if at < start + room:
        items[at], values[at] = item, value
    return min(held + 1, room)
