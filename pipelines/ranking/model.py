"""Training the link predictor in `seal`, and scoring with it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

import seal
from pipelines.errors import PipelineError
from pipelines.ranking.candidates import Pairs
from pipelines.ranking.config import ModelConfig
from pipelines.ranking.estimates import Estimates, Rates
from pipelines.ranking.examples import Examples
from pipelines.ranking.features import Features, matrix
from pipelines.ranking.gpus import assigned_gpus
from pipelines.ranking.method import ModelFiles, Trained
from pipelines.ranking.seal_graph import EDGE_KINDS, SealGraph, seal_graph

_MIN_VALIDATION_DRIVERS = 10


def train(
    examples: Iterable[Examples], config: ModelConfig, seed: int, outputs: int, loss: Callable
) -> Trained | None:
    parts = [part for part in examples if len(part.links)]
    if sum(len(np.unique(x.links[x.validation, 0])) for x in parts) < _MIN_VALIDATION_DRIVERS:
        return None
    # Batches this small gain little from more threads, and one keeps the order of sums fixed.
    torch.set_num_threads(1)
    with _explained(), TemporaryDirectory() as folder:
        model = seal.Seal(
            config.network,
            num_kinds=len(EDGE_KINDS),
            node_features=list(parts[0].graph.features),
            pair_features=list(parts[0].features),
            outputs=outputs,
        )
        links = _links(parts, model)
        curve = seal.fit(
            model,
            links,
            np.concatenate([part.targets for part in parts], dtype=np.float32),
            config=config.training.model_copy(update={"seed": config.training.seed + seed}),
            loss=loss,
            validation=np.concatenate([part.validation for part in parts]),
            device=seal.resolve_device(config.device),
        )
        seal.save(model, folder)
        files = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    return Trained(files, len(links), [*curve])


def _links(parts: list[Examples], model: seal.Seal) -> seal.Links:
    graphs = [part.graph for part in parts]
    starts = np.cumsum([0, *(len(graph.nodes) for graph in graphs[:-1])])
    return seal.Links(
        _union(graphs),
        np.concatenate([part.links + start for part, start in zip(parts, starts, strict=True)]),
        np.concatenate([matrix(x.features, model.node_features, len(x.nodes)) for x in graphs]),
        np.concatenate([matrix(x.features, model.pair_features, len(x.links)) for x in parts]),
    )


class Scorer:
    """A trained model, ready to score the candidates of one graph after another."""

    def __init__(self, files: ModelFiles, device: str, estimates: Estimates) -> None:
        with _explained(), TemporaryDirectory() as folder:
            for name, content in files.items():
                Path(folder, name).write_bytes(content)
            self._model = seal.load(folder)
            self._device = seal.resolve_device(device, None if device == "cpu" else assigned_gpus())
        self.estimates, self._features, self._number = estimates, Features(estimates), -1

    def outputs(self, pairs: Pairs) -> tuple[np.ndarray, Rates]:
        """The model's, with the smoothed rates. The drivers must be of one graph."""
        model, (columns, prior) = self._model, self._features.of_pairs(pairs)
        if not len(pairs.driver):
            return np.zeros((0, model.outputs), np.float32), prior
        if (number := self.estimates.graph.catalog.pools.graph.of[pairs.driver[0]]) != self._number:
            graph = seal_graph(self.estimates, self._features, number)
            self._number, self._graph = number, _union([graph])
            self._place_of = np.bincount(graph.nodes).cumsum(dtype=np.int32) - 1
            self._node_features = matrix(graph.features, model.node_features, len(graph.nodes))
        ends = self._place_of[np.column_stack(pairs)]
        with _explained():
            features = matrix(columns, model.pair_features, len(ends))
            links = seal.Links(self._graph, ends, self._node_features, features)
            return seal.score(model, links, device=self._device), prior


def _union(graphs: list[SealGraph]) -> seal.Graph:
    """The graphs as one, with no edge between them."""
    size, edge_lists = 0, []
    for nodes, _, sources, targets, weights, kinds in graphs:
        edge_lists.append((sources + size, targets + size, weights, kinds))
        size += len(nodes)
    columns = (np.concatenate(column) for column in zip(*edge_lists, strict=True))
    return seal.Graph.from_edges(size, *columns, num_kinds=len(EDGE_KINDS))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except seal.SealError as error:
        raise PipelineError(f"The model failed. {error}") from error
