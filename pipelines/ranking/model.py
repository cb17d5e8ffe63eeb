"""The one module that crosses to `seal`: training the link predictor, and scoring with it.

The default model corrects the counts rather than replacing them. Its two outputs are log factors
on a candidate's lift and on its chance, so an untrained model ranks as the padded graph does.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor

import seal
from pipelines.errors import PipelineError
from pipelines.graphs.padded import EdgeList
from pipelines.ranking.candidates import Candidates
from pipelines.ranking.config import ModelConfig
from pipelines.ranking.evidence import Evidence
from pipelines.ranking.examples import Examples
from pipelines.ranking.features import Features, matrix
from pipelines.ranking.method import ModelFiles, Trained
from pipelines.spark.arrow import assigned_device

_CHANCE_LOSS_WEIGHT = 0.3
_MIN_VALIDATION_DRIVERS = 10
_MAX_LOG_FACTOR = 10


def train(
    examples: Iterator[Examples], on_later_carts: bool, settings: ModelConfig, seed: int
) -> Trained | None:
    parts = [part for part in examples if len(part.pairs)]
    validation_drivers = sum(len(np.unique(part.pairs[part.validation, 0])) for part in parts)
    if validation_drivers < _MIN_VALIDATION_DRIVERS:
        return None
    # Batches this small gain little from more threads, and one keeps the order of sums fixed.
    torch.set_num_threads(1)
    with _explained(), TemporaryDirectory() as folder:
        model = seal.Seal(
            settings.network if on_later_carts else _for_edges(settings.network),
            num_kinds=2,
            node_features=list(parts[0].node_features),
            pair_features=list(parts[0].pair_features),
            outputs=2 if on_later_carts else 1,
        )
        seed += settings.training.seed
        curve = seal.fit(
            model,
            _links(parts, model),
            np.concatenate([part.targets for part in parts]).astype(np.float32),
            config=settings.training.model_copy(update={"seed": seed}),
            validation=np.concatenate([part.validation for part in parts]),
            device=seal.resolve_device(settings.device),
            **({"loss": _poisson_loss} if on_later_carts else {}),
        )
        seal.save(model, folder)
        files = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    return Trained(files, sum(len(part.pairs) for part in parts), [*curve])


def _links(parts: list[Examples], model: seal.Seal) -> seal.Links:
    graphs = [part.graph for part in parts]
    starts = np.cumsum([0, *(graph.size for graph in graphs[:-1])])
    return seal.Links(
        _union(graphs),
        np.concatenate([part.pairs + start for part, start in zip(parts, starts, strict=True)]),
        np.concatenate([matrix(x.node_features, model.node_features, x.graph.size) for x in parts]),
        np.concatenate([matrix(x.pair_features, model.pair_features, len(x.pairs)) for x in parts]),
    )


def _for_edges(network: seal.SealConfig) -> seal.SealConfig:
    """Where an edge is the label, it must be hidden, and the subgraph is all there is to see."""
    return network.model_copy(update={"hide_target": True, "layers": network.layers or 2})


def _poisson_loss(outputs: Tensor, targets: Tensor) -> Tensor:
    """Lift is judged against the later carts' own chance, so that fashions do not blur it."""
    rate, chance, weight, prior_rate, prior_chance = targets.unbind(1)
    log_lift = outputs[:, 0] + (prior_rate / prior_chance).log()
    log_chance = outputs[:, 1] + prior_chance.log()
    exposure = chance + 0.05 * prior_chance
    of_lift = exposure * log_lift.exp() - rate * (log_lift + exposure.log())
    of_chance = log_chance.exp() - chance * log_chance
    return 100 * (weight * (of_lift + _CHANCE_LOSS_WEIGHT * of_chance)).sum() / weight.sum()


class Scorer:
    """A trained model, ready to score the candidates of one graph after another."""

    def __init__(self, files: ModelFiles, device: str) -> None:
        with _explained(), TemporaryDirectory() as folder:
            for name, content in files.items():
                Path(folder, name).write_bytes(content)
            self._model, self._device = (
                seal.load(folder),
                seal.resolve_device(assigned_device(device)),
            )
        self._features: Features | None = None

    def _use(self, features: Features) -> None:
        self._features, self._graph = features, _union([features.graph.edge_list()])
        self._nodes = matrix(features.of_nodes, self._model.node_features, features.graph.size)

    def score(self, evidence: Evidence, found: Candidates, chance_share: float) -> np.ndarray:
        if not len(found.driver):
            return np.zeros(0)
        if not (features := self._features) or features.evidence is not evidence:
            self._use(features := Features(evidence))
        names = self._model.pair_features
        pairs = np.column_stack([found.driver, found.product])
        columns = matrix(features.of_pairs(found) if names else {}, names, len(pairs))
        with _explained():
            links = seal.Links(self._graph, pairs, self._nodes, columns)
            outputs = seal.score(self._model, links, device=self._device)
        if self._model.outputs == 1:
            return expit(outputs[:, 0].astype(np.float64))
        on_lift, on_chance = np.exp(outputs.clip(-_MAX_LOG_FACTOR, _MAX_LOG_FACTOR)).T
        rate, chance = features.evidence.prior(found)
        return on_chance * (on_lift * rate - chance_share * chance)


def _union(graphs: list[EdgeList]) -> seal.Graph:
    """The padded graphs as one, with no edge between them."""
    size, edge_lists = 0, []
    for nodes, sources, targets, weights, kinds in graphs:
        edge_lists.append((sources + size, targets + size, weights, kinds))
        size += nodes
    columns = (np.concatenate(column) for column in zip(*edge_lists, strict=True))
    return seal.Graph.from_edges(size, *columns, num_kinds=2)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except seal.SealError as error:
        raise PipelineError(f"The model failed. {error}") from error
