"""A trained BunCa, as numpy arrays: it scores guests without torch or the training graphs."""

from dataclasses import dataclass

import numpy as np

from bunca.dataset import Guests


@dataclass(frozen=True, eq=False)
class Bunca:
    """A score is the inner product of two vectors: the cohesive view, then the coherent one.

    No array has a row for a guest. A guest is known by their history, trained on or not.
    """

    bundle_vectors: np.ndarray
    """[bundles, 2 * width]."""

    bundle_messages: np.ndarray
    """[bundles, width]: what a bundle tells the guests who took it."""

    item_messages: np.ndarray
    """[items, width]: what an item tells the guests who took it."""

    item_vectors: np.ndarray
    """[items, width]: an item after it has heard from its bundles."""

    bundle_side: float
    """The share of `item_vectors` in the coherent view."""

    leaders: np.ndarray
    """[bundles]: the item that leads the others, or -1 for an empty bundle."""

    def scores(self, guests: Guests) -> np.ndarray:
        return self.guest_vectors(guests) @ self.bundle_vectors.T

    def guest_vectors(self, guests: Guests) -> np.ndarray:
        """Float32 [guests, 2 * width]: what the network makes of these histories."""
        guests.check(len(self.bundle_vectors), len(self.item_vectors))
        sizes = np.maximum(guests.items.sum(axis=1), 1)[:, None]
        by_guests = _unit(guests.items @ self.item_messages)
        by_bundles = guests.items @ self.item_vectors / sizes
        coherent = (1 - self.bundle_side) * by_guests + self.bundle_side * by_bundles
        return np.hstack([_unit(guests.bundles @ self.bundle_messages), coherent])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
