"""EASE (Steck, 2019) over customers: what else those who buy some products also buy.

With G the customers that each pair of products shares, and P the inverse of G + ridge * I, the
weight of product i in the forecast of product j is -P[i, j] / P[j, j].
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

RIDGE, _SHARE_PRIOR = 2000, 20


def ease(shared: np.ndarray, targets: int) -> tuple[np.ndarray, np.ndarray]:
    """From the upper triangle of G: the weights of its first `targets` columns, and their shares of
    all customers' products. Each weight is divided by that share. The last row and column are 0."""
    size, customers = len(shared), shared.diagonal().clip(min=0)
    gram = shared.T.astype(np.float32)  # in the order that LAPACK works on in place
    np.fill_diagonal(gram, customers + RIDGE)
    factor = cho_factor(gram, lower=True, overwrite_a=True, check_finite=False)
    identity = np.eye(size, targets, dtype=np.float32, order="F")
    inverse = cho_solve(factor, identity, overwrite_b=True, check_finite=False)
    share = ((customers[:targets] + _SHARE_PRIOR) / (customers.sum() + _SHARE_PRIOR)).astype("f4")
    weights = inverse / (-inverse.diagonal() * share)
    np.fill_diagonal(weights, 0)
    return np.pad(np.ascontiguousarray(weights), (0, 1)), np.pad(share, (0, 1))
