"""Settings of candidates, ranking and the model."""

from pydantic import Field, NonNegativeInt, PositiveInt

from pipelines.settings import Settings
from seal.config import SealConfig, TrainConfig


class RankingConfig(Settings):
    """Which candidates are scored, and what a score is."""

    chance_share: float = Field(default=1, ge=0, le=1)
    """The share of what customers would have added anyway that is taken off a score. 0 earns the
    most hits, and shows best sellers everywhere."""
    habit_share: float = Field(default=0.7, ge=0, le=1)
    """How far "anyway" means the same customers' other carts, and not the whole shop's. At 1, a
    shared taste earns a pair nothing."""
    candidates: PositiveInt = 32
    """Candidates scored per driver."""
    reserves: PositiveInt = 20
    """Scored candidates kept per driver, from which rules and blocks refill bundles."""


class ModelConfig(Settings):
    """The SEAL model and its training."""

    use_promoted: bool = True
    """Score with the promoted model if there is one. If false, every build trains."""
    device: str = Field(default="auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    """`auto`, `cpu`, `cuda` or `cuda:N`. A Spark task that is assigned a GPU uses that one. Under
    `auto`, any other task scores on the CPU."""
    later_share: float = Field(default=0.3, gt=0, lt=1)
    """The latest share of the window's lines, which gives the labels."""
    hidden_share: float = Field(default=0.1, ge=0, lt=1)
    """The share of products whose history is hidden in training, to teach the model new ones."""
    min_carts: NonNegativeInt = 3_000
    """With fewer carts a model learns noise, so none is trained and the padded graph ranks."""
    max_links: PositiveInt = 1_000_000
    """Labelled candidates to train on. More are sampled down."""
    network: SealConfig = SealConfig(
        hidden=16, max_neighbours=6, hide_target=False, readout_hidden=96
    )
    """The subgraphs and the network. Labels come from later carts, so a pair's own edge is
    evidence, and is not hidden."""
    training: TrainConfig = TrainConfig(batch_size=1024)
    """The optimiser. Its seed is added to the run's."""
