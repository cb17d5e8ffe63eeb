"""Layers that each own one fixed graph."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn.functional import normalize
from torch_geometric.nn import GATv2Conv

from bunca.config import BuncaConfig
from bunca.neighbours import strongest_neighbours
from seal.messages import Messages, deliver


class SparseProduct(nn.Module):
    """`matrix @ states`. In training, a share `dropout` of the entries is left out."""

    senders: Tensor
    receivers: Tensor
    weights: Tensor

    def __init__(self, matrix: csr_array, dropout: float) -> None:
        super().__init__()
        entries = matrix.tocoo()
        self.rows, self.dropout = matrix.shape[0], dropout
        self.register_buffer("senders", torch.tensor(entries.col, dtype=torch.int32), False)
        self.register_buffer("receivers", torch.tensor(entries.row, dtype=torch.int32), False)
        self.register_buffer("weights", torch.tensor(entries.data, dtype=torch.float32), False)

    def forward(self, states: Tensor, hidden: Tensor | None = None) -> Tensor:
        """The entries numbered `hidden`, in the order that they are stored, are left out too."""
        weights = self.weights
        if self.training:
            kept = torch.rand_like(weights).ge_(self.dropout)
            weights = kept.mul_(weights).div_(1 - self.dropout)
        if hidden is not None:
            weights = weights.index_fill(0, hidden, 0)
        return deliver(states, Messages(self.senders, self.receivers, weights, self.rows))


class Mean(SparseProduct):
    """For each row of a table of ones, the mean state of its columns."""

    def __init__(self, table: csr_array, dropout: float) -> None:
        super().__init__(table / np.maximum(table.sum(axis=1), 1)[:, None], dropout)


class Propagation(nn.Module):
    """A LightGCN layer (He et al., 2020) between the rows and the columns of a table of ones.

    A node hears the L2-normalised sum of its neighbours' states, each divided by the root of its
    degree. Its own degree, which LightGCN also divides by, cancels in the normalisation.
    `peers` are further edges, among the columns.
    """

    def __init__(self, table: csr_array, dropout: float, peers: csr_array | None = None) -> None:
        super().__init__()
        row_scale, self.column_scale = (np.maximum(table.sum(axis), 1) ** -0.5 for axis in (1, 0))
        self.to_rows = SparseProduct(table * self.column_scale, dropout)
        self.to_columns = SparseProduct((table * row_scale[:, None]).T, dropout)
        self.among_columns = None
        if peers is not None and peers.nnz:
            self.among_columns = SparseProduct(peers.sign() * self.column_scale, dropout)

    def forward(
        self, rows: Tensor, columns: Tensor, hidden: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """What each side hears. The table's entries numbered `hidden` carry nothing."""
        to_rows, to_columns = self.to_rows(columns, hidden), self.to_columns(rows, hidden)
        if self.among_columns is not None:
            to_columns = to_columns + self.among_columns(columns)
        return normalize(to_rows), normalize(to_columns)


class ItemAttention(nn.Module):
    """GATv2 (Brody et al., 2022) with a residual, among the columns of a table of ones.

    An item attends to the few that share most rows with it. Items with no edge cost nothing.
    """

    items: Tensor
    edges: Tensor

    def __init__(self, table: csr_array, config: BuncaConfig) -> None:
        super().__init__()
        self.graph = strongest_neighbours(table, config.neighbours, config.min_shared).tocoo()
        items, edges = np.unique(np.stack([self.graph.col, self.graph.row]), return_inverse=True)
        self.register_buffer("items", torch.tensor(items, dtype=torch.int64), False)
        self.register_buffer("edges", torch.tensor(edges, dtype=torch.int64), False)
        self.weight = config.attention_weight
        self.convolution = GATv2Conv(
            config.width, config.width, config.heads, concat=False, add_self_loops=False, bias=False
        )

    def forward(self, states: Tensor) -> Tensor:
        if not len(self.items):
            return states
        heard = self.convolution(states.index_select(0, self.items), self.edges)
        return states.index_add(0, self.items, heard, alpha=self.weight)

    def influence(self, states: Tensor) -> csr_array:
        """[i, j] is the attention that i pays to j, times the share of i's rows that hold j."""
        if not len(self.items):
            return self.graph.tocsr()
        _, (_, attention) = self.convolution(
            states[self.items], self.edges, return_attention_weights=True
        )
        shares = self.graph.data * attention.mean(dim=1).numpy(force=True)
        return csr_array((shares, self.graph.coords), shape=self.graph.shape)
