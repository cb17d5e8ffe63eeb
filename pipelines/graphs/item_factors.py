"""A product's taste: a short vector that sums up what else its customers buy.

A truncated SVD of customers by products, on a bounded sample, gives the vectors. A ridge regression
then learns a vector for each title word, type and brand, which stands in where customers are few.
"""

import numpy as np
from scipy.sparse import csr_array, diags_array

from pipelines.graphs.carts import Lines
from pipelines.graphs.sparse_rows import Rows

# Pseudo-counts, which draw small counts towards the average.
_CUSTOMER_PRIOR, _PRODUCT_PRIOR, _WORDS_PRIOR = 3, 20, 8
_RIDGE, _RIDGE_STEPS = 0.3, 8


def tastes(lines: Lines, words: Rows, dimensions: int) -> np.ndarray:
    """A row per product. Zero for all, if the carts are too few."""
    from sklearn.utils.extmath import randomized_svd  # slow to import

    ones = np.ones(len(lines.item), bool)
    shape = lines.customer.max(initial=0) + 1, words.size
    bought = csr_array((ones, (lines.customer, lines.item)), shape).astype(np.float32)
    customers = bought.sum(axis=0)
    known = np.flatnonzero(customers >= 2)
    vectors = np.zeros((words.size, dimensions), np.float32)
    if not (rank := min(dimensions, len(known) // 4, shape[0] // 4)):
        return vectors
    count = customers[known, None]
    by_customer = diags_array((bought.sum(axis=1) + _CUSTOMER_PRIOR) ** -0.5)
    matrix = by_customer @ bought[:, known] @ diags_array((count[:, 0] + _PRODUCT_PRIOR) ** -0.5)
    _, strength, axes = randomized_svd(matrix, rank + 1, n_oversamples=7, n_iter=2, random_state=0)
    # The first axis is popularity, which has features of its own.
    own = axes[1:].T * strength[1:] * np.sqrt((count + _PRODUCT_PRIOR) * customers.sum()) / count
    titles = csr_array((words.values, words.columns, words.offsets))
    trust = count / (count + _WORDS_PRIOR)
    vectors[:, :rank] = titles @ _ridge(titles[known], trust, own)
    vectors[known, :rank] += trust * (own - vectors[known, :rank])
    return vectors


def _ridge(inputs: csr_array, weight: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Conjugate gradients on (X'WX + rI) B = X'WY, for all of Y's columns at once.

    scipy's and scikit-learn's solvers take one column at a time, which is ten times slower.
    """
    transposed = inputs.T.tocsr()
    scale = 1 / (transposed.power(2) @ weight + _RIDGE)
    residual = transposed @ (weight * targets)
    solution, direction = np.zeros_like(residual), scale * residual
    error = (residual * direction).sum(axis=0) + 1e-20
    for _ in range(_RIDGE_STEPS):
        change = transposed @ (weight * (inputs @ direction)) + _RIDGE * direction
        step = error / ((direction * change).sum(axis=0) + 1e-20)
        solution += step * direction
        residual -= step * change
        error, last = (scale * residual**2).sum(axis=0) + 1e-20, error
        direction = scale * residual + error / last * direction
    return solution
