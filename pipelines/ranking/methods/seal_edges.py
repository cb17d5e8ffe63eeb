"""SEAL as Target trains it: the padded graph's edges against as many random pairs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pipelines.ranking.method import Trained
from pipelines.ranking.methods.seal import Seal

if TYPE_CHECKING:
    from pipelines.ranking.examples import Graphs


class SealEdges(Seal):
    rung = 50
    periods = ("current",)

    def train(self, graphs: Graphs, seed: int) -> Trained | None:
        from pipelines.ranking import examples, model

        parts = examples.edges_against_random_pairs(graphs, self.settings, seed)
        return model.train(parts, False, self.settings, seed)
