"""A logistic regression with one hidden layer beside it, and an offset:

    logit = offset + linear . x + output . relu(hidden x)

scikit-learn's networks take no offset, and a site must be able to run this with numpy alone.
"""

from typing import NamedTuple, Self

import numpy as np

_WIDTH, _BATCH, _STEPS, _PASSES, _RATE = 32, 1024, 1200, 30, 0.02
_DECAY, _PRIOR_EXAMPLES = 2e-5, 6


class Network(NamedTuple):
    """The last row of `hidden` and the last entry of `linear` are the biases."""

    hidden: np.ndarray
    output: np.ndarray
    linear: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        inner = np.maximum(features @ self.hidden[:-1] + self.hidden[-1], 0)
        return inner @ self.output + features @ self.linear[:-1] + self.linear[-1]

    @classmethod
    def fit(
        cls,
        features: np.ndarray,
        labels: np.ndarray,
        offsets: np.ndarray,
        prior: np.ndarray,
        random: np.random.Generator,
    ) -> Self:
        """Adam on the log loss. With few examples it stays near `prior`, a value of `linear`."""
        size = features.shape[1]
        hidden = random.normal(0, 0.5 / np.sqrt(size), (size + 1, _WIDTH)).astype(np.float32)
        network = cls(hidden, np.zeros(_WIDTH, np.float32), np.zeros(size + 1, np.float32))
        if not labels.any():
            return network._replace(linear=prior)
        centre, spread = features.mean(axis=0), features.std(axis=0) + 0.05
        offsets = offsets + network._replace(linear=prior)(features)
        network._descend((features - centre) / spread, labels, offsets.astype(np.float32), random)
        for weights in (network.hidden, network.linear[:, None]):  # so that it takes raw features
            weights[:-1] /= spread[:, None]
            weights[-1] -= centre @ weights[:-1]
        return network._replace(linear=network.linear + prior)

    def _descend(
        self, x: np.ndarray, labels: np.ndarray, offsets: np.ndarray, random: np.random.Generator
    ) -> None:
        x, pull = np.column_stack([x, np.ones(len(x), np.float32)]), _PRIOR_EXAMPLES / len(x)
        means, squares = ([np.zeros_like(weights) for weights in self] for _ in range(2))
        steps = min(_STEPS, 100 + _PASSES * len(x) // _BATCH)
        for step in range(1, steps + 1):
            batch = x[rows := random.integers(len(x), size=_BATCH)]
            inner = np.maximum(batch @ self.hidden, 0)
            logits = inner @ self.output + batch @ self.linear + offsets[rows]
            error = (0.5 + 0.5 * np.tanh(logits / 2) - labels[rows]) / _BATCH
            gradients = (
                batch.T @ (error[:, None] * self.output * (inner > 0))
                + (_DECAY + pull) * self.hidden,
                error @ inner + (_DECAY + pull) * self.output,
                error @ batch + pull * self.linear,
            )
            rate = _RATE * (1 - step / steps)
            for weights, mean, square, gradient in zip(
                self, means, squares, gradients, strict=True
            ):
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient**2 - square)
                weights -= rate * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
