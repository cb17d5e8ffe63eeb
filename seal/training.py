"""Training. Subgraphs are extracted afresh for every step, and never stored."""

import math
from collections.abc import Callable
from copy import deepcopy
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from seal.batches import Batcher
from seal.checks import as_floats, check_shape, finite_loss
from seal.config import TrainConfig
from seal.devices import resolve_device
from seal.errors import SealError
from seal.links import Links
from seal.model import Seal
from seal.scoring import score_rows, split_rows

Loss = Callable[[Tensor, Tensor], Tensor]

_WARM_UP_SHARE, _AVERAGED_SHARE = 0.05, 0.2


class Epoch(NamedTuple):
    """One pass over the training links. Epoch 0 is the untrained model, with no training loss."""

    epoch: int
    train_loss: float | None
    validation_loss: float | None


def binary_cross_entropy(outputs: Tensor, targets: Tensor) -> Tensor:
    """The default loss: outputs are logits, and targets lie between 0 and 1."""
    if outputs.numel() != targets.numel():
        raise SealError("Binary cross-entropy needs one target per output. Pass another loss.")
    return binary_cross_entropy_with_logits(outputs, targets.view_as(outputs))


def fit(
    model: Seal,
    links: Links,
    targets: ArrayLike,
    *,
    config: TrainConfig = TrainConfig(),  # noqa: B008 (frozen)
    loss: Loss = binary_cross_entropy,
    validation: ArrayLike | None = None,
    device: str | torch.device = "cpu",
) -> list[Epoch]:
    """Train `model` from fresh weights, in place, and leave it on `device`.

    `loss` gets outputs [batch, outputs] and the same rows of `targets`, which is [links] or
    [links, k]. Links under the boolean mask `validation` are not trained on: they choose the
    epoch whose weights are kept, which may be epoch 0. On a CPU, a seed fixes the result.

    The weights that are judged and kept are a moving average over the steps. Those of any one
    step are calibrated by the last few batches, which a validation loss hardly shows.
    """
    model.check(links)
    device = resolve_device(device)
    targets = as_floats("targets", targets, (len(links), None)[: max(np.ndim(targets), 1)])
    train_rows, validation_rows = _split(len(links), validation)
    if loss is binary_cross_entropy and not 0 <= targets.min() <= targets.max() <= 1:
        raise SealError("Binary cross-entropy needs targets from 0 to 1. Pass another loss.")

    with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
        torch.manual_seed(config.seed)
        model.cpu().reset_parameters()
        model.fit_scalers(links, train_rows)
        trainer = _Trainer(model, links, targets, train_rows, config, loss, device)
        if len(validation_rows):
            history = _keep_best_epoch(trainer, validation_rows, config.epochs)
        else:
            history = [Epoch(n, trainer.run_epoch(), None) for n in range(1, config.epochs + 1)]
    model.eval()
    return history


class _Trainer:
    """Steps a copy of the model, and after each epoch gives the model the copy's mean weights."""

    def __init__(
        self,
        model: Seal,
        links: Links,
        targets: np.ndarray,
        rows: np.ndarray,
        config: TrainConfig,
        loss: Loss,
        device: torch.device,
    ) -> None:
        self.model = model.to(device)
        self._learner = deepcopy(model).train()
        self._batcher = Batcher(links, model.config, model.node_scaler, device)
        self._targets = torch.tensor(targets, device=device)
        self._rows = rows
        self._batch_size = config.batch_size
        self._loss = loss
        self._random = np.random.default_rng(config.seed)
        self._optimiser = torch.optim.AdamW(
            self._learner.parameters(),
            config.learning_rate,
            weight_decay=config.weight_decay,
            fused=True,
        )
        steps = config.epochs * math.ceil(len(rows) / config.batch_size)
        decay = max(0, 1 - 1 / (_AVERAGED_SHARE * steps))
        self._average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(decay))
        self._schedule = torch.optim.lr_scheduler.LambdaLR(
            self._optimiser,
            lambda step: min((step + 1) / (_WARM_UP_SHARE * steps), 1 - step / steps),
        )

    def run_epoch(self) -> float:
        """Take one pass in a new random order, and return the mean loss."""
        groups = list(split_rows(self._random.permutation(self._rows), self._batch_size))
        total = 0.0
        for rows, batches in zip(groups, self._batcher.steps(groups), strict=True):
            outputs = torch.cat([self._learner(batch) for batch in batches])
            loss = self._loss(outputs, self._targets[rows])
            self._optimiser.zero_grad()
            loss.backward()
            self._optimiser.step()
            self._schedule.step()
            self._average.update_parameters(self._learner)
            total += finite_loss(loss.item(), "training") * len(rows)
        self.model.load_state_dict(self._average.module.state_dict())
        return total / len(self._rows)

    def evaluate(self, rows: np.ndarray) -> float:
        outputs = torch.from_numpy(score_rows(self.model, self._batcher, rows))
        loss = self._loss(outputs.to(self._targets.device), self._targets[rows])
        return finite_loss(loss.item(), "validation")


def _keep_best_epoch(trainer: _Trainer, rows: np.ndarray, epochs: int) -> list[Epoch]:
    history = []
    best_loss, best_state = math.inf, {}
    for epoch in range(epochs + 1):
        train_loss = trainer.run_epoch() if epoch else None
        validation_loss = trainer.evaluate(rows)
        history.append(Epoch(epoch, train_loss, validation_loss))
        if validation_loss < best_loss:
            best_loss, best_state = validation_loss, deepcopy(trainer.model.state_dict())
    trainer.model.load_state_dict(best_state)
    return history


def _split(count: int, validation: ArrayLike | None) -> tuple[np.ndarray, np.ndarray]:
    mask = np.zeros(count, bool) if validation is None else np.asarray(validation)
    check_shape("validation", mask, (count,))
    if mask.dtype != bool:
        raise SealError(f"validation must be a boolean mask, not {mask.dtype}.")
    if mask.all():
        raise SealError("There are no links to train on, outside the validation mask.")
    return np.flatnonzero(~mask), np.flatnonzero(mask)
