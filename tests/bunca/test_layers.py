from unittest.mock import patch

import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from torch.nn.functional import normalize
from torch_geometric.nn import LGConv

from bunca.layers import Propagation
from bunca.neighbours import strongest_neighbours


def random_table(seed, shape=(12, 9)):
    return (np.random.default_rng(seed).random(shape) < 0.4).astype(np.float32)


@given(st.integers(0), st.integers(0, 10), st.integers(1, 4), st.integers(1, 100))
def test_neighbours_are_the_most_alike_that_share_enough(seed, count, min_shared, block):
    table = random_table(seed)
    with patch("bunca.ranking._BLOCK_SCORES", block):
        graph = strongest_neighbours(csr_array(table), count, min_shared).toarray()
    shared, totals = table.T @ table, table.sum(axis=0)
    for i, row in enumerate(graph):
        alike = {
            j: shared[i, j] / np.sqrt(totals[i] * totals[j])
            for j in range(9)
            if j != i and shared[i, j] >= min_shared
        }
        chosen = np.flatnonzero(row)
        best = sorted(alike.values(), reverse=True)[:count]
        np.testing.assert_allclose(sorted((alike[j] for j in chosen), reverse=True), best, 1e-5)
        np.testing.assert_allclose(row[chosen] * totals[i], shared[i, chosen], 1e-5)


@settings(max_examples=20)
@given(st.integers(0, 2**32))
def test_propagation_is_a_normalised_lightgcn_layer(seed):
    table = csr_array(random_table(seed))
    states = torch.randn(21, 64, generator=torch.Generator().manual_seed(seed))
    rows, columns = table.nonzero()
    edges = torch.tensor(np.stack([rows, columns + 12])).long()
    expected = normalize(LGConv()(states, torch.cat([edges, edges.flip(0)], dim=1)))
    found = Propagation(table, dropout=0.5).eval()(states[:12], states[12:])
    torch.testing.assert_close(torch.cat(found), expected)


@settings(max_examples=20)
@given(st.integers(0, 2**32))
def test_a_hidden_pair_carries_nothing_either_way(seed):
    table = csr_array(random_table(seed))
    hidden = seed % table.nnz
    row, column = (ids[hidden] for ids in table.nonzero())
    states = torch.eye(64)[:21]  # so that a state shows who was heard
    rows, columns = Propagation(table, dropout=0)(states[:12], states[12:], torch.tensor([hidden]))
    expected = table.toarray() > 0
    expected[row, column] = False
    np.testing.assert_array_equal(rows[:, 12:21] > 0, expected)
    np.testing.assert_array_equal(columns[:, :12] > 0, expected.T)


def test_a_column_hears_its_peers():
    peers = csr_array(np.array([[0, 0.5], [0, 0]], np.float32))
    states = torch.eye(64)[:4]
    _, heard = Propagation(csr_array(np.eye(2)), 0, peers)(states[:2], states[2:])
    torch.testing.assert_close(
        heard[:, :4], normalize(torch.tensor([[1.0, 0, 0, 1], [0, 1, 0, 0]]))
    )
