"""EASE: what else the customers, or the carts, that have some products also have."""

import numpy as np

from bunca.ease import regression_weights

RIDGE, _SHARE_PRIOR = 2000, 20


def ease(shared: np.ndarray, targets: int) -> tuple[np.ndarray, np.ndarray]:
    """The weights of the first `targets` products, each over its share, and those shares.

    The upper triangle of `shared` counts those that have both of two products. The results
    end in a row and a column of zeros, for all other products.
    """
    holders, gram = shared.diagonal(), shared.astype(np.float32)
    np.fill_diagonal(gram, holders + RIDGE)
    share = ((holders[:targets] + _SHARE_PRIOR) / (holders.sum() + _SHARE_PRIOR)).astype("f4")
    return np.pad(regression_weights(gram, targets) / share, (0, 1)), np.pad(share, (0, 1))
