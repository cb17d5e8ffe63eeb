"""Feature scaling that travels with the model."""

import numpy as np
import torch
from torch import Tensor, nn

_BLOCK_ROWS = 2**16


class Standardiser(nn.Module):
    """Brings columns to mean 0 and deviation 1. A column that never varied in `fit` becomes 0."""

    mean: Tensor
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))

    def fit(self, features: np.ndarray, rows: np.ndarray) -> None:
        """Take the statistics of the last columns from `features[rows]`, a block at a time."""
        blocks = np.array_split(rows, len(rows) // _BLOCK_ROWS + 1)
        mean = sum(features[block].sum(axis=0, dtype=np.float64) for block in blocks) / len(rows)
        squares = sum(np.square(features[block] - mean).sum(axis=0) for block in blocks)
        deviation = np.sqrt(squares / len(rows))
        varies = deviation > 1e-7 * np.abs(mean) + 1e-30
        scale = np.divide(1, deviation, out=np.zeros_like(deviation), where=varies)
        first = len(self.mean) - features.shape[1]
        self.mean[first:] = torch.from_numpy(mean)
        self.scale[first:] = torch.from_numpy(scale)

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.mean.to(features.device)).mul_(self.scale.to(features.device))
