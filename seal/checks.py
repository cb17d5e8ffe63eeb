"""Checks on the arrays that callers hand in. The compiled kernels check no bounds themselves."""

import numpy as np
from numpy.typing import ArrayLike

from seal.errors import SealError


def as_ids(name: str, values: ArrayLike, limit: int, shape: tuple[int | None, ...]) -> np.ndarray:
    """Return `values` as integers in [0, limit), without copying an integer array."""
    ids = np.asarray(values)
    check_shape(name, ids, shape)
    if ids.size == 0:
        return ids.astype(np.int64)
    if ids.dtype.kind not in "iu":
        raise SealError(f"{name} must be integers, not {ids.dtype}.")
    for extreme in (ids.min(), ids.max()):
        if not 0 <= extreme < limit:
            raise SealError(f"{name} holds {extreme}, outside the range 0 to {limit - 1}.")
    return ids


def as_floats(name: str, values: ArrayLike, shape: tuple[int | None, ...]) -> np.ndarray:
    """Return `values` as finite float32, without copying an array that already is."""
    floats = np.asarray(values, dtype=np.float32)
    check_shape(name, floats, shape)
    # The extremes carry any NaN or infinity, and finding them allocates nothing.
    if floats.size and not np.isfinite([floats.min(), floats.max()]).all():
        where = np.argwhere(~np.isfinite(floats))[0].tolist()
        raise SealError(f"{name}{where} is {floats[tuple(where)]}. Every value must be finite.")
    return floats


def check_count(name: str, value: int, low: int, high: int) -> None:
    if not isinstance(value, int | np.integer) or not low <= value <= high:
        raise SealError(f"{name} must be a whole number from {low} to {high}, not {value!r}.")


def check_shape(name: str, array: np.ndarray, shape: tuple[int | None, ...]) -> None:
    """Refuse an array of another shape. None in `shape` stands for any length."""
    if array.ndim != len(shape) or any(
        wanted not in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
    ):
        expected = ", ".join("any" if length is None else str(length) for length in shape)
        raise SealError(f"{name} must have shape [{expected}], not {list(array.shape)}.")


def finite_loss(value: float, phase: str) -> float:
    if not np.isfinite(value):
        raise SealError(
            f"The {phase} loss is {value}. "
            "Lower the learning rate, or check the loss function and its targets."
        )
    return value
