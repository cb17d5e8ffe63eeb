"""The interface between the stages and a way of ranking go-togethers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from pipelines.ranking.config import RankingConfig
from pipelines.settings import Settings

if TYPE_CHECKING:
    import numpy as np

    from pipelines.ranking.candidates import Candidates
    from pipelines.ranking.evidence import Evidence
    from pipelines.ranking.examples import Graphs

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
    section: ClassVar[tuple[str, Settings] | None] = None
    """The name and the defaults of its own section of the config."""
    periods: ClassVar[tuple[str, ...]] = ()
    """The periods of the graphs that `train` reads. A method without any has no model."""

    def __init__(self, ranking: RankingConfig, settings: Any = None) -> None:
        self.ranking, self.settings = ranking, settings
        self.model: ModelFiles = {}

    @property
    def name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    def train(self, graphs: Graphs, seed: int) -> Trained | None:
        """None if there is too little to learn from."""
        return None

    @abstractmethod
    def rank(self, evidence: Evidence, drivers: np.ndarray) -> tuple[Candidates, np.ndarray]:
        """The candidates of some drivers, and a score for each."""
