"""Settings of the models and of their training. Imports nothing heavier than pydantic."""

from typing import Literal

from pydantic import Field

from seal.config import Config


class BuncaConfig(Config):
    """The graphs that BunCa sees, and the size of its network."""

    width: int = Field(default=64, ge=1)
    """Width of an embedding. Multiples of 16 are fastest."""

    views: Literal["both", "cohesive", "coherent"] = "both"
    """Cohesive learns from who took which bundle; coherent from the items of both."""

    neighbours: int = Field(default=3, ge=0)
    """How many of its strongest neighbours an item attends to. With 0 there is no attention."""

    peers: int = Field(default=0, ge=0)
    """How many of the bundles most like it a bundle hears from, in the cohesive view."""

    min_shared: int = Field(default=4, ge=1)
    """The guests, or bundles, that two neighbours or two peers must have in common."""

    heads: int = Field(default=2, ge=1)
    """Attention heads, which are averaged."""

    attention_weight: float = Field(default=0.1, gt=0)
    """The weight of what an item hears from its neighbours, beside 1 for its own embedding."""

    bundle_side: float = Field(default=0.9, ge=0, le=1)
    """The share of the coherent view that comes from bundle-item edges, not guest-item edges."""


class TrainConfig(Config):
    """How `fit` trains: Adam, on few large batches, since each step propagates the whole graph."""

    max_steps: int = Field(default=300, ge=1)
    """The most optimiser steps."""

    max_seconds: float | None = Field(default=None, gt=0)
    """Stop after the step that passes this time. If it does, a seed no longer fixes the result."""

    check_every: int = Field(default=20, ge=1)
    """Steps between checks on the tune pairs."""

    patience: int = Field(default=3, ge=1)
    """Stop after this many checks without a better one."""

    batch_size: int = Field(default=8192, ge=1)
    """Guest-bundle pairs in a step, but never more than a quarter of them all."""

    negatives: int = Field(default=64, ge=1)
    """Random bundles that each pair of a step is ranked against."""

    learning_rate: float = Field(default=0.01, gt=0)
    """Adam's learning rate."""

    l2: float = Field(default=3e-3, ge=0)
    """Adam's L2 penalty on the embeddings."""

    edge_dropout: float = Field(default=0.2, ge=0, lt=1)
    """Share of the edges dropped at each step."""

    ranking_temperature: float = Field(default=0.3, gt=0)
    """Temperature of the ranking loss."""

    contrast_weight: float = Field(default=0.04, ge=0)
    """Weight of the two contrastive losses."""

    contrast_temperature: float = Field(default=0.25, gt=0)
    """Temperature of the contrastive losses."""

    seed: int = Field(default=0, ge=0, lt=2**63)
    """Fixes the starting weights, the batches and the dropped edges."""


class EaseConfig(Config):
    """EASE's columns and penalty. Time grows with the cube of the columns, memory the square."""

    max_bundles: int = Field(default=5000, ge=1)
    """The most-taken bundles that are read and scored. The others score 0."""

    max_items: int = Field(default=2000, ge=0)
    """The most-taken items that are read beside them. With 0, this is the paper's EASE."""

    item_weight: float = Field(default=0.5, gt=0)
    """What an item counts in a guest's row, beside 1 for a bundle."""

    l2: float = Field(default=200.0, gt=0)
    """The ridge penalty."""
