"""One graph layer: sum the messages slot by slot, then take one matrix product."""

import math

import torch
from torch import Tensor, nn

from seal.messages import Messages, deliver

_WITH_ONEDNN = (
    torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
)
_ROW_STEP = 64
"""oneDNN compiles a product for each shape, so it is given few shapes."""


def convolve(layer: nn.Linear, states: Tensor, messages: Messages) -> Tensor:
    """`layer` of each receiver's slots, laid side by side.

    torch's usual product leaves AVX-512 unused on AMD's processors, where oneDNN's is twice as
    fast. That one has no gradient, so only scoring takes it.
    """
    if torch.is_grad_enabled() or not (_WITH_ONEDNN and states.is_cpu):
        return layer(deliver(states, messages).view(-1, layer.in_features))
    slots = layer.in_features // states.shape[1]
    rows = messages.num_slots // slots
    padded = messages._replace(num_slots=slots * _ROW_STEP * math.ceil(rows / _ROW_STEP))
    sums = deliver(states, padded).view(-1, layer.in_features)
    return torch.ops.mkldnn._linear_pointwise(sums, layer.weight, layer.bias, "none", [], "")[:rows]
