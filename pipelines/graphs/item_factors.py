"""A product's taste: a short vector that sums up what else its customers buy.

It finds go-togethers for products with too few carts to have edges. A truncated SVD of customers
by products, on a bounded sample, gives a basis. Every customer is then placed in that basis, and a
product's taste is the mean place of its customers.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from pipelines.graphs.carts import Lines
from pipelines.graphs.pairs import ONE
from seal.jit import kernel

BASIS_PRODUCTS = 30_000
# Imagined purchases and customers, which draw small counts towards the average.
_CUSTOMER_PRIOR, _PRODUCT_PRIOR, TASTE_PRIOR = 3, 20, 5


class Basis(NamedTuple):
    """A vector for each of the most bought products.

    They are in fixed point, held as floats: sums of whole numbers are exact in any order.
    """

    items: np.ndarray
    vectors: np.ndarray


def fit_basis(lines: Lines, size: int, dimensions: int) -> Basis:
    from sklearn.utils.extmath import randomized_svd  # slow to import, and workers never need it

    bought = _bought(lines, size)
    customers = bought.sum(axis=0)
    items = np.argsort(-customers, kind="stable")[:BASIS_PRODUCTS]
    items = items[customers[items] >= 2]
    vectors = np.zeros((len(items), dimensions), np.float32)
    if (rank := min(dimensions, len(items) // 4, bought.shape[0] // 4)) > 0:
        by_customer = diags_array((bought.sum(axis=1) + _CUSTOMER_PRIOR) ** -0.5)
        by_product = (customers[items] + _PRODUCT_PRIOR) ** -0.5
        matrix = by_customer @ bought[:, items] @ diags_array(by_product)
        _, strength, axes = randomized_svd(matrix, rank + 1, n_iter=3, random_state=0)
        # The first axis is popularity, which has features of its own.
        scale = np.sqrt(customers.sum()) / np.where(strength[1:] > 1e-3, strength[1:], np.inf)
        vectors[:, :rank] = axes[1:].T * by_product[:, None] * scale
    return Basis(items, np.rint(vectors * ONE).astype(np.float64))


def summed_places(lines: Lines, basis: Basis, size: int, items: np.ndarray) -> np.ndarray:
    """For each of `items`, the sum of its customers' places, in fixed point."""
    bought = _bought(lines, size)
    places = (
        bought[:, basis.items] @ basis.vectors / (np.diff(bought.indptr) + _CUSTOMER_PRIOR)[:, None]
    )
    return (bought[:, items].T @ np.rint(places)).astype(np.int64)


def _bought(lines: Lines, size: int) -> csr_array:
    """1 where a customer bought a product, however often."""
    offsets, items = _distinct(lines, size)
    return csr_array((np.ones(len(items), np.float32), items, offsets), (len(offsets) - 1, size))


@kernel
def _distinct(lines: Lines, size: int) -> tuple[np.ndarray, np.ndarray]:
    offsets = np.zeros(lines.customer[-1] + 2 if len(lines.item) else 1, np.int32)
    items, buyer, found = np.empty_like(lines.item), np.full(size, -1, np.int32), 0
    for customer, item in zip(lines.customer, lines.item):  # noqa: B905 (numba has no strict)
        items[found] = item
        is_new = buyer[item] != customer
        found += is_new
        offsets[customer + 1] += is_new
        buyer[item] = customer
    return offsets.cumsum().astype(np.int32), items[:found]
