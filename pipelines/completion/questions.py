"""What the cart model is asked. Products are row numbers."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

LATEST_CARTS = 100
"""Carts before these are not read."""


class History(NamedTuple):
    """A customer's earlier carts, end to end, oldest first."""

    items: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, carts: Sequence[Sequence[int] | np.ndarray]) -> Self:
        carts = [cart for cart in carts if len(cart)][-LATEST_CARTS:]
        items = np.concatenate([np.zeros(0, np.int64), *carts])
        return cls(items, np.array([len(cart) for cart in carts], np.int64))


class Question(NamedTuple):
    cart: np.ndarray
    """In the order that it was filled."""
    history: History
