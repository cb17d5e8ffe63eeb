"""Weighted sums of node states: the one sparse operation that the network needs."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch_geometric.nn import MessagePassing

from seal.intrinsics import add_scaled
from seal.jit import kernel

_CLEARED_AHEAD = 128


class Messages(NamedTuple):
    """Slot `receivers[i]` gets `weights[i]` times the state of node `senders[i]`."""

    senders: Tensor
    receivers: Tensor
    weights: Tensor
    num_slots: int


class WeightedSum(MessagePassing):
    """Delivers messages: [nodes, width] to [slots, width].

    On a GPU this is PyG's gather and scatter. On a CPU, writing out a row per message would take
    most of the network's time, so one compiled loop does both.
    """

    def __init__(self) -> None:
        super().__init__(aggr="sum")

    def forward(self, states: Tensor, messages: Messages) -> Tensor:
        if states.is_cpu and states.dtype == torch.float32:
            return _FusedSum.apply(states, messages)
        edge_index = torch.stack([messages.senders, messages.receivers]).long()
        size = (len(states), messages.num_slots)
        return self.propagate(edge_index, x=(states, None), weight=messages.weights, size=size)

    def message(self, x_j: Tensor, weight: Tensor) -> Tensor:
        return weight.unsqueeze(1) * x_j


class _FusedSum(torch.autograd.Function):
    """The sum is linear, so its gradient is the same sum with every message sent back."""

    @staticmethod
    def forward(ctx: Any, states: Tensor, messages: Messages) -> Tensor:
        senders, receivers, weights, num_slots = messages
        ctx.replies = Messages(receivers, senders, weights, len(states))
        sums = states.new_empty(num_slots, states.shape[1])
        arrays = (sums, states.detach().contiguous(), senders, receivers, weights)
        _accumulator(states.shape[1])(*(array.numpy() for array in arrays))
        return sums

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _FusedSum.apply(gradient, ctx.replies), None


@cache
def _accumulator(width: int) -> Callable[..., None]:
    """The loop, compiled for one width, so that a message is a few vector instructions."""

    @kernel
    def accumulate(
        sums: np.ndarray,
        states: np.ndarray,
        senders: np.ndarray,
        receivers: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        cleared = 0
        for message, weight in enumerate(weights):
            receiver = receivers[message]
            if receiver >= cleared:  # just ahead of its use, so that it is still in the cache
                _clear(sums[cleared : receiver + _CLEARED_AHEAD])
                cleared = receiver + _CLEARED_AHEAD
            add_scaled(sums, receiver * width, states, senders[message] * width, weight, width)
        _clear(sums[cleared:])

    return accumulate


@kernel
def _clear(rows: np.ndarray) -> None:
    rows.ravel()[:] = 0
