"""Who took what, and what each bundle holds, as sparse tables of ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from bunca.errors import BuncaError
from seal.checks import as_ids, check_count

_MAX_COUNT = 2**29  # so that guests, bundles and items together are numbered within int32


def incidence(name: str, pairs: ArrayLike, shape: tuple[int, int]) -> csr_array:
    """A float32 table with a 1 at each (row, column) of `pairs`. Repeats count once."""
    for axis, length in zip(("rows", "columns"), shape, strict=True):
        check_count(f"The number of {axis} of {name}", length, 0, _MAX_COUNT)
    ids = _as_pairs(name, pairs)
    rows, columns = (
        as_ids(f"{name}[:, {axis}]", ids[:, axis], length, (None,)).astype(np.int32)
        for axis, length in enumerate(shape)
    )
    table = csr_array((np.ones(len(ids), np.float32), (rows, columns)), shape=shape)
    table.data[:] = 1
    return table


@dataclass(frozen=True, eq=False)
class Guests:
    """Some guests' histories, a row each: [guests, bundles] and [guests, items]."""

    bundles: csr_array
    items: csr_array

    @classmethod
    def from_pairs(
        cls,
        *,
        bundles: ArrayLike,
        items: ArrayLike,
        num_guests: int,
        num_bundles: int,
        num_items: int,
    ) -> Self:
        """From (guest, bundle) and (guest, item) pairs. The guests may be new to a model."""
        return cls(
            incidence("bundles", bundles, (num_guests, num_bundles)),
            incidence("items", items, (num_guests, num_items)),
        )

    def __len__(self) -> int:
        return self.bundles.shape[0]

    def __getitem__(self, index: slice | np.ndarray) -> "Guests":
        return Guests(self.bundles[index], self.items[index])

    def check(self, num_bundles: int, num_items: int | None = None) -> None:
        """Refuse histories that are numbered otherwise than a model's."""
        for name, expected, found in (
            ("bundles", num_bundles, self.bundles.shape[1]),
            ("items", num_items, self.items.shape[1]),
        ):
            if expected not in (None, found):
                raise BuncaError(
                    f"The model knows {expected} {name}, and the guests' histories have {found}. "
                    f"Build them with num_{name}={expected}."
                )


@dataclass(frozen=True, eq=False)
class Dataset:
    """What a model learns from: `bundle_items` is [bundles, items], `tune` [guests, bundles]."""

    guests: Guests
    bundle_items: csr_array
    tune: csr_array

    @classmethod
    def from_pairs(
        cls,
        *,
        train: ArrayLike,
        guest_items: ArrayLike,
        bundle_items: ArrayLike,
        tune: ArrayLike | None = None,
        num_guests: int | None = None,
        num_bundles: int | None = None,
        num_items: int | None = None,
    ) -> Self:
        """From integer pairs [n, 2]; `train` and `tune` are (guest, bundle).

        A number that is left out is the largest id plus 1. Tune pairs that are also in `train`
        are dropped, since a guest's own bundles are never ranked when a model is judged.
        """
        taken, held_out = _as_pairs("train", train), _as_pairs("tune", [] if tune is None else tune)
        bought = _as_pairs("guest_items", guest_items)
        contents = _as_pairs("bundle_items", bundle_items)
        if not len(taken):
            raise BuncaError("train is empty. Give at least one (guest, bundle) pair.")
        guests = _count(num_guests, taken[:, 0], held_out[:, 0], bought[:, 0])
        bundles = _count(num_bundles, taken[:, 1], held_out[:, 1], contents[:, 0])
        items = _count(num_items, bought[:, 1], contents[:, 1])
        histories = Guests(
            incidence("train", taken, (guests, bundles)),
            incidence("guest_items", bought, (guests, items)),
        )
        unseen = incidence("tune", held_out, (guests, bundles)) > histories.bundles
        return cls(
            histories,
            incidence("bundle_items", contents, (bundles, items)),
            unseen.astype(np.float32),
        )


def _as_pairs(name: str, pairs: ArrayLike) -> np.ndarray:
    ids = np.asarray(pairs)
    return as_ids(name, ids if ids.size else ids.reshape(0, 2), _MAX_COUNT, (None, 2))


def _count(given: int | None, *ids: np.ndarray) -> int:
    if given is not None:
        return given
    return max((int(column.max()) + 1 for column in ids if len(column)), default=0)
