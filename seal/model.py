"""The network: graph layers over the enclosing subgraph, then a read-out."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.nn import MLP

from seal.batches import Batch, SubgraphTensors
from seal.checks import check_count
from seal.config import SealConfig
from seal.convolution import convolve
from seal.encoding import count_slots, count_structural_inputs
from seal.errors import SealError
from seal.links import Links
from seal.messages import deliver
from seal.standardiser import Standardiser


class SubgraphEncoder(nn.Module):
    """Relational graph convolutions (Schlichtkrull et al., 2018), to one vector per link.

    A layer sums its neighbours' states by edge kind and direction before its matrix product, and
    the last layer is computed only at the link's two ends. The vector holds every layer's state
    at both ends, and the subgraph's mean state after each layer but the last.
    """

    def __init__(self, config: SealConfig, inputs: int, num_kinds: int, directed: bool) -> None:
        super().__init__()
        self.directed = directed
        self.width = (3 * config.layers - 1) * config.hidden
        slots = count_slots(num_kinds, directed)
        widths = [inputs] + [config.hidden] * (config.layers - 1)
        self.layers = nn.ModuleList(nn.Linear(slots * width, config.hidden) for width in widths)

    def forward(self, subgraphs: SubgraphTensors) -> Tensor:
        *inner, last = cast(Sequence[nn.Linear], self.layers)
        states, summaries = subgraphs.inputs, []
        for layer in inner:
            states = convolve(layer, states, subgraphs.to_nodes).relu_()
            summaries.append(deliver(states, subgraphs.to_links).unflatten(0, (-1, 3)))
        summaries.append(convolve(last, states, subgraphs.to_ends).relu_().unflatten(0, (-1, 2)))
        return torch.cat([self._flatten(summary) for summary in summaries], dim=1)

    def _flatten(self, summary: Tensor) -> Tensor:
        """Without direction, the two ends are combined so that their order cannot matter."""
        if self.directed:
            return summary.flatten(1)
        source, target, *mean = summary.unbind(1)
        return torch.cat([source + target, source * target, *mean], dim=1)


class Seal(nn.Module):
    """Scores a link from its enclosing subgraph and its features: [links, outputs].

    `num_kinds` and `directed` describe the graphs that it will see, and the feature names the
    columns of their `Links`. An untrained model outputs 0.
    """

    def __init__(
        self,
        config: SealConfig,
        *,
        num_kinds: int = 1,
        directed: bool = True,
        node_features: Sequence[str] = (),
        pair_features: Sequence[str] = (),
        outputs: int = 1,
    ) -> None:
        super().__init__()
        check_count("outputs", outputs, 1, 2**16)
        if not config.layers and not pair_features:
            raise SealError("With layers=0 a model reads only pair features, and it has none.")
        self.config = config
        self.num_kinds = num_kinds
        self.directed = directed
        self.node_features = tuple(node_features)
        self.pair_features = tuple(pair_features)
        self.outputs = outputs

        inputs = count_structural_inputs(config) + len(node_features)
        self.node_scaler = Standardiser(inputs)
        self.pair_scaler = Standardiser(len(pair_features))
        self.encoder = (
            SubgraphEncoder(config, inputs, num_kinds, directed) if config.layers else None
        )
        width = len(pair_features) + (self.encoder.width if self.encoder else 0)
        hidden = config.readout_hidden
        self.readout = MLP([width, hidden, hidden, outputs], dropout=config.dropout, norm=None)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        for module in self.modules():
            if isinstance(module, nn.Linear):
                module.reset_parameters()
        self.readout.reset_parameters()
        for parameter in self.readout.lins[-1].parameters():
            nn.init.zeros_(parameter)

    def fit_scalers(self, links: Links, rows: np.ndarray) -> None:
        """Standardise by all of the graph's nodes, and by the given rows of the pairs."""
        self.node_scaler.fit(links.node_features, np.arange(links.graph.num_nodes))
        self.pair_scaler.fit(links.pair_features, rows)

    def check(self, links: Links) -> None:
        """Refuse links of another form than the model was made for."""
        for name, expected, found in (
            ("num_kinds", self.num_kinds, links.graph.num_kinds),
            ("directed", self.directed, links.graph.directed),
            ("node feature columns", len(self.node_features), links.node_features.shape[1]),
            ("pair feature columns", len(self.pair_features), links.pair_features.shape[1]),
        ):
            if expected != found:
                raise SealError(
                    f"The model and the links differ in {name}: {expected} and {found}."
                )

    def forward(self, batch: Batch) -> Tensor:
        evidence = self.pair_scaler(batch.pair_features)
        if self.encoder is not None and batch.subgraphs is not None:
            evidence = torch.cat([self.encoder(batch.subgraphs), evidence], dim=1)
        return self.readout(evidence)
