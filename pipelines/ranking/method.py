"""The interface between the stages and a way of ranking go-togethers."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from pipelines.graphs.kinds import Kind, Period
from pipelines.ranking.config import RankingConfig
from pipelines.settings import Settings

if TYPE_CHECKING:
    import numpy as np

    from pipelines.graphs.edges import Counted
    from pipelines.ranking.candidates import Pairs
    from pipelines.ranking.estimates import Estimates

ModelFiles = dict[str, bytes]
"""A saved model, by file name."""


class Trained(NamedTuple):
    files: ModelFiles
    links: int
    curve: list[tuple[int, float | None, float | None]]
    """Each epoch with its training and validation loss."""


class Method(ABC):
    """Each module of `methods/` defines one, and gives it its name.

    The config imports them all, so they import numba and torch only inside their functions.
    """

    rung: ClassVar[int]
    """Its place in an evaluation's ladder, simplest first."""
    reads: ClassVar[tuple[Kind, ...]] = ()
    """The kinds of edge that it needs, in the order in which an explanation prefers them."""
    otherwise: ClassVar[str] = "taste"
    """The `origin` of a pair that none of those edges speaks for."""
    section: ClassVar[tuple[str, Settings] | None] = None
    """The name and the defaults of its own section of the config."""
    trains_on: ClassVar[Period | None] = None
    """The graph that `train` gets. The earlier one comes with labels from the later carts."""

    def __init__(self, ranking: RankingConfig, settings: Any = None) -> None:
        self.ranking, self.settings = ranking, settings
        self.model: ModelFiles = {}

    @property
    def name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    def train(self, estimates: Estimates, later: Counted | None, seed: int) -> Trained | None:
        """None if there is too little to learn from."""
        return None

    @abstractmethod
    def rank(self, estimates: Estimates, drivers: np.ndarray) -> tuple[Pairs, np.ndarray]:
        """The candidates of some drivers of one graph, with scores that are above 0 if worthy."""
