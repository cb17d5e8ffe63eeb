"""Training, with early stopping on the tune pairs."""

import math
import time
from collections.abc import Iterator
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from bunca.config import BuncaConfig, TrainConfig
from bunca.dataset import Dataset
from bunca.losses import contrastive_loss, ranking_loss
from bunca.metrics import TUNE_K, choose_judges, evaluate
from bunca.model import Bunca
from bunca.network import Network
from bunca.ranking import recommend
from seal.checks import finite_loss
from seal.devices import resolve_device

_AVERAGE_DECAY = 0.96
_CONTRASTED = 512  # pairs of a step; the contrastive losses cost the square of this


class Check(NamedTuple):
    """The mean loss since the last check, and Recall@20 and NDCG@20 on any tune pairs."""

    step: int
    loss: float
    recall: float | None = None
    ndcg: float | None = None


def fit(
    data: Dataset,
    model: BuncaConfig = BuncaConfig(),  # noqa: B008 (frozen)
    training: TrainConfig = TrainConfig(),  # noqa: B008 (frozen)
    *,
    device: str | torch.device = "cpu",
) -> tuple[Bunca, list[Check]]:
    """Train BunCa, and return the model of the best check: without tune pairs, that of the last.

    On a CPU, a seed fixes the result.
    """
    deadline = time.monotonic() + (training.max_seconds or math.inf)
    device = resolve_device(device)
    with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
        torch.manual_seed(training.seed)
        trainer = _Trainer(Network(data, model, training.edge_dropout).to(device), training)
        stretches = trainer.run(deadline)
        if data.tune.nnz:
            return _keep_best(trainer, stretches, data)
        history = list(stretches)
        return trainer.export(), history


class _Trainer:
    """Steps a network, and keeps a moving average of its weights, which is what is exported."""

    def __init__(self, network: Network, config: TrainConfig) -> None:
        self.config = config
        self._network = network
        pairs = np.stack(network.data.guests.bundles.nonzero())
        self._pairs = torch.tensor(pairs, dtype=torch.int64, device=network.guests.device)
        embeddings = list(network.parameters(recurse=False))
        attention = [weight for layer in network.children() for weight in layer.parameters()]
        groups: list[dict[str, Any]] = [
            {"params": embeddings, "weight_decay": config.l2},
            {"params": attention},
        ]
        self._optimiser = torch.optim.Adam(groups, config.learning_rate, fused=True)
        self._average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(_AVERAGE_DECAY))

    def run(self, deadline: float) -> Iterator[Check]:
        """Take steps, and pause whenever a check is due and at the end."""
        losses = []
        for step in range(1, self.config.max_steps + 1):
            losses.append(self._step())
            last = step == self.config.max_steps or time.monotonic() > deadline
            if last or step % self.config.check_every == 0:
                yield Check(step, float(np.mean(losses)))
                losses = []
            if last:
                return

    def export(self) -> Bunca:
        return cast(Network, self._average.module).export()

    def _step(self) -> float:
        loss = self._loss()
        self._optimiser.zero_grad()
        loss.backward()
        self._optimiser.step()
        self._average.update_parameters(self._network)
        return finite_loss(loss.item(), "training")

    def _loss(self) -> Tensor:
        """Of a random batch of pairs, which are hidden from the graph, as later ones will be.

        Each group of pairs has its own negatives. With one set for the whole batch, a rare bundle
        is pushed down so seldom that Adam lets it drift to the top.
        """
        config, device, count = self.config, self._pairs.device, self._pairs.shape[1]
        size = min(config.batch_size, math.ceil(count / 4))
        group = min(config.negatives, size)
        batch = torch.randperm(count, device=device)[: size - size % group]
        guest_ids, bundle_ids = self._pairs[:, batch]
        other_ids = _draw_evenly(len(self._network.bundles), len(batch), device)

        views = self._network(hidden=batch).values()
        guests = [view.guests.index_select(0, guest_ids) for view in views]
        taken = [view.bundles.index_select(0, bundle_ids) for view in views]
        others = [view.bundles.index_select(0, other_ids) for view in views]
        grouped = [
            torch.cat(side, dim=1).unflatten(0, (-1, group)) for side in (guests, taken, others)
        ]
        ranking = ranking_loss(grouped[0], grouped[1], grouped[2], config.ranking_temperature)
        contrast = sum(
            contrastive_loss([rows[:_CONTRASTED] for rows in side], config.contrast_temperature)
            for side in (guests, taken)
        )
        return ranking + config.contrast_weight * contrast / 2


def _draw_evenly(limit: int, count: int, device: torch.device) -> Tensor:
    """Random ids below `limit`, in rounds that each hold every id once."""
    rounds = torch.rand(math.ceil(count / limit), limit, device=device).argsort()
    return rounds.flatten()[:count]


def _keep_best(
    trainer: _Trainer, stretches: Iterator[Check], data: Dataset
) -> tuple[Bunca, list[Check]]:
    judges = choose_judges(data.tune)
    guests, truth = data.guests[judges], data.tune[judges]
    history, best_quality, waited = [], -math.inf, 0
    for check in stretches:
        model = trainer.export()
        ranking = recommend(model, guests, TUNE_K, exclude=guests.bundles)
        recall, ndcg, _ = evaluate(ranking.bundles, truth)
        history.append(check._replace(recall=recall, ndcg=ndcg))
        waited += 1
        if recall + ndcg > best_quality:
            best, best_quality, waited = model, recall + ndcg, 0
        if waited == trainer.config.patience:
            break
    return best, history
