"""Weighted sums of node states: the one sparse operation that the network needs."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch_geometric.utils import scatter

from seal.jit import kernel


class Messages(NamedTuple):
    """Slot `receivers[i]` gets `weights[i]` times the state of node `senders[i]`."""

    senders: Tensor
    receivers: Tensor
    weights: Tensor
    num_slots: int


def deliver(states: Tensor, messages: Messages) -> Tensor:
    """The sum that each slot receives: [nodes, width] to [slots, width].

    On a GPU this is a gather and PyG's scatter. On a CPU, writing out a row per message would take
    most of the network's time, so one compiled loop does both.
    """
    if states.is_cpu and states.dtype == torch.float32:
        return _FusedSum.apply(states, messages)
    sent = messages.weights.unsqueeze(1) * states.index_select(0, messages.senders)
    return scatter(sent, messages.receivers.long(), dim_size=messages.num_slots)


class _FusedSum(torch.autograd.Function):
    """The sum is linear, so its gradient is the same sum with every message sent back."""

    @staticmethod
    def forward(ctx: Any, states: Tensor, messages: Messages) -> Tensor:
        senders, receivers, weights, num_slots = messages
        ctx.replies = Messages(receivers, senders, weights, len(states))
        sums = states.new_empty(num_slots, states.shape[1])
        arrays = (sums, states.detach().contiguous(), senders, receivers, weights)
        _accumulate(*(array.numpy() for array in arrays))
        return sums

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _FusedSum.apply(gradient, ctx.replies), None


@kernel
def _accumulate(
    sums: np.ndarray,
    states: np.ndarray,
    senders: np.ndarray,
    receivers: np.ndarray,
    weights: np.ndarray,
) -> None:
    """The width must not be a constant: LLVM would unroll the inner loop, and not vectorise it."""
    sums.ravel()[:] = 0
    for message in range(len(weights)):
        sender, receiver = np.uint32(senders[message]), np.uint32(receivers[message])
        weight = weights[message]
        for column in range(states.shape[1]):
            sums[receiver, column] += weight * states[sender, column]
