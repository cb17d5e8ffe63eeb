"""What a customer's earlier carts say of each product in them."""

import numpy as np

from pipelines.completion.questions import Question

OF_HABITS = (
    *("often", "lately", "just_now", "carts", "recency", "loyalty"),
    *("in_like_carts", "further_on", "after_these", "before_these", "beside_last", "usual_place"),
)
_DECAYS = np.array([0.97, 0.85, 0.5])[:, None]
_PLACE_DECAY, _SCALE, _LEAST_CHANCE = 0.93, 30, 0.15


def habits(question: Question) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The products in order, the share of recent carts that each was in, and rows OF_HABITS.

    People fill their carts in much the same order each time, so a usual product is less likely
    once the cart is past its usual place.
    """
    cart, (items, sizes) = question
    own, which = np.unique(items, return_inverse=True)
    ages, starts = np.arange(len(sizes))[::-1], sizes.cumsum() - sizes
    of_cart = np.arange(len(sizes)).repeat(sizes)
    place = np.arange(len(items)) - starts[of_cart]

    def share(of_carts: np.ndarray, of_lines: np.ndarray | float = 1) -> np.ndarray:
        return np.bincount(which, (of_carts / of_carts.sum())[of_cart] * of_lines)

    in_cart = (items[:, None] == cart).any(axis=1)
    shared, seen = np.bincount(of_cart, in_cart), in_cart.cumsum() - in_cart
    passed, length = seen - seen[starts][of_cart], max(len(cart), 1)
    is_last = items == (cart[-1] if len(cart) else -1)
    beside = np.convolve(is_last, [0.3, 0, 1, 0.5])[1:-2]  # just before it, and the two after
    fading = _PLACE_DECAY**ages
    frequencies = [share(weights) for weights in _DECAYS**ages]
    shares = [
        share((shared + 0.05) / np.sqrt(sizes) * fading),
        share(fading, place >= len(cart)),
        share(fading, passed / length),
        share(fading, (shared[of_cart] - passed) / length),
        share(fading, beside),
    ]
    carts, age = np.bincount(which), ages[of_cart]
    newest, oldest = np.full(len(own), len(sizes)), np.zeros(len(own), np.int64)
    np.minimum.at(newest, which, age)
    np.maximum.at(oldest, which, age)
    lateness = np.bincount(which, (place + 0.5) / sizes[of_cart] - 0.5) / (carts + 1)
    rows = [
        *np.log1p(_SCALE * np.array(frequencies)),
        *(np.log(carts), (1 + newest) ** -0.5, (carts - 0.5) / (oldest + 2)),
        *np.log1p(_SCALE * np.array(shares)),
        lateness,
    ]
    return own, frequencies[0], np.array(rows, np.float32)


def least_chance(of_habits: np.ndarray) -> np.ndarray:
    """A floor for products that a customer keeps buying, given their columns OF_HABITS.

    A shop whose customers seldom buy anything twice has no examples of those who do.
    """
    lately, carts = (of_habits[:, OF_HABITS.index(name)] for name in ("lately", "carts"))
    return _LEAST_CHANCE * np.expm1(lately) / _SCALE * -np.expm1(-carts)
