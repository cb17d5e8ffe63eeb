"""Directed graphs of the things that occur together most."""

import numpy as np
from scipy.sparse import csr_array

from bunca.ranking import blocks


def strongest_neighbours(table: csr_array, count: int, min_shared: int) -> csr_array:
    """Tie each column of `table` to the `count` others most like it, by cosine.

    Neighbours share at least `min_shared` rows. Entry [i, j] of the result is the share of i's rows
    that also hold j, so it differs from [j, i].
    """
    totals = table.sum(axis=0)
    shape = len(totals), len(totals)
    common = np.flatnonzero(totals >= min_shared)
    if not count or not len(common):
        return csr_array(shape, dtype=np.float32)
    table = table[:, common]
    transposed, roots = table.T.tocsr(), np.sqrt(totals[common])
    edges = []
    for block in blocks(len(common), len(common)):
        shared = (transposed[block] @ table).tocoo()
        rows, columns, counts = shared.row + block.start, shared.col, shared.data
        kept = np.flatnonzero((counts >= min_shared) & (rows != columns))
        kept = kept[_best_in_groups(rows[kept], count, counts[kept] / roots[columns[kept]])]
        edges.append((common[rows[kept]], common[columns[kept]], counts[kept]))
    listeners, neighbours, counts = map(np.concatenate, zip(*edges, strict=True))
    return csr_array((counts / totals[listeners], (listeners, neighbours)), shape=shape)


def find_leaders(bundle_items: csr_array, influence: csr_array, takers: np.ndarray) -> np.ndarray:
    """Each bundle's item with most influence on the others: -1 for an empty bundle.

    `influence[i, j]` is that of j on i. Ties go to the item with more `takers`.
    """
    leaders = np.full(bundle_items.shape[0], -1, np.int32)
    bundles, items = bundle_items.nonzero()
    if len(items):
        received = (bundle_items @ influence)[bundles, items]
        best = _best_in_groups(bundles, 1, received, takers[items])
        leaders[bundles[best]] = items[best]
    return leaders


def _best_in_groups(groups: np.ndarray, count: int, *keys: np.ndarray) -> np.ndarray:
    """The positions of each group's `count` highest entries, by the first key that differs."""
    order = np.lexsort((*(-key for key in reversed(keys)), groups))
    ranks = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return order[ranks < count]
