"""A sparse matrix that compiled code can read, and a way to fill a row with the best entries."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seal.jit import inlined, kernel


class Rows(NamedTuple):
    """Row i holds `values[offsets[i]:offsets[i + 1]]`, in those `columns`."""

    offsets: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, columns: np.ndarray, values: np.ndarray, size: int) -> Rows:
        """From entries in any order; each row keeps the order of its own."""
        order = np.argsort(rows, kind="stable")
        offsets = np.concatenate([[0], np.bincount(rows, minlength=size).cumsum()])
        return cls(offsets, columns[order].astype(np.int32), values[order].astype(np.float32))

    @classmethod
    def stacked(cls, parts: Sequence[Rows]) -> Rows:
        lengths = np.concatenate([[0], *(np.diff(part.offsets) for part in parts)])
        columns, values = (np.concatenate([part[i] for part in parts]) for i in (1, 2))
        return cls(lengths.cumsum(), columns, values)

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    def between(self, low: int, high: int) -> Rows:
        entries = slice(self.offsets[low], self.offsets[high])
        offsets = self.offsets[low : high + 1] - self.offsets[low]
        return Rows(offsets, self.columns[entries], self.values[entries])

    def where(self, keep: np.ndarray) -> Rows:
        kept = np.concatenate([[0], keep.cumsum()])
        return Rows(kept[self.offsets], self.columns[keep], self.values[keep])

    def joined(self, rows: np.ndarray, columns: np.ndarray, values: np.ndarray) -> Rows:
        """With those of these entries that it lacks, at the end of their rows."""
        ours = self.row_of_entry(), self.columns, self.values
        rows, columns, values = map(np.concatenate, zip(ours, (rows, columns, values), strict=True))
        both = Rows.of(rows, columns, values, self.size)
        return both.where(_is_first_in_row(both))

    def first(self, rows: np.ndarray, count: int) -> np.ndarray:
        """The first `count` columns of each of `rows`, in a new last axis. -1 stands for none."""
        at = self.offsets[rows][..., None] + np.arange(count)
        exists = (at < self.offsets[rows + 1][..., None]) & (rows[..., None] >= 0)
        return (
            np.where(exists, self.columns.take(at, mode="clip"), -1) if exists.any() else at * 0 - 1
        )

    def row_of_entry(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.offsets) - 1, dtype=np.int32), np.diff(self.offsets))

    def place_in_row(self) -> np.ndarray:
        return np.arange(len(self.columns)) - self.offsets[self.row_of_entry()]


@kernel
def _is_first_in_row(rows: Rows) -> np.ndarray:
    is_first = np.empty(len(rows.columns), np.bool_)
    latest_row = np.full(rows.columns.max() + 1 if len(is_first) else 0, -1, np.int32)
    for row in range(len(rows.offsets) - 1):
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            is_first[entry] = latest_row[rows.columns[entry]] != row
            latest_row[rows.columns[entry]] = row
    return is_first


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
