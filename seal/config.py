"""Settings of the model and of its training. Imports nothing heavier than pydantic."""

from pydantic import BaseModel, ConfigDict, Field


class Config(BaseModel):
    """Frozen, and refuses unknown keys."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )


class SealConfig(Config):
    """What a model sees of a link, and the size of its network. Saved with the model."""

    hops: int = Field(default=1, ge=1)
    """How far the enclosing subgraph reaches from each end of the link, in either direction."""

    max_neighbours: int | None = Field(default=10, ge=1)
    """Neighbours followed from each node at each hop: strongest first, ties by id. None is all."""

    hide_target: bool = True
    """Leave out every edge between the link's two ends. Needed whenever that edge is the label."""

    max_distance: int = Field(default=2, ge=1)
    """The longest distance to an end that node labels tell apart; beyond it, a node is 'far'."""

    hidden: int = Field(default=32, ge=1)
    """Width of the graph layers. Multiples of 16 are fastest."""

    layers: int = Field(default=2, ge=0)
    """Number of graph layers. With 0, nothing is extracted and only pair features are used."""

    readout_hidden: int = Field(default=64, ge=1)
    """Width of the read-out's two hidden layers."""

    dropout: float = Field(default=0.0, ge=0, lt=1)
    """Share of the read-out's hidden units dropped during training."""


class TrainConfig(Config):
    """How `fit` trains: AdamW, with a short warm-up and then a linear decay to zero."""

    epochs: int = Field(default=3, ge=1)
    """Passes over the training links."""

    batch_size: int = Field(default=256, ge=1)
    """Links per optimiser step."""

    learning_rate: float = Field(default=3e-3, gt=0)
    """The peak learning rate."""

    weight_decay: float = Field(default=0.01, ge=0)
    """AdamW's decoupled weight decay."""

    seed: int = Field(default=0, ge=0, lt=2**63)
    """Fixes the starting weights, the order of the links and dropout."""
