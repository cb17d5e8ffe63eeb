"""Giving roles to a table's columns, each with its reason."""

from collections.abc import Callable
from dataclasses import dataclass, field

from pipelines.onboarding.names import NAMINGS, USUAL, is_ruled_out, suggestion
from pipelines.onboarding.samples import Sampled

Score = Callable[[Sampled], float]


@dataclass
class Choices:
    """`table` is events or catalog. A role that has a reason is settled, with a column or not."""

    table: str
    columns: list[Sampled]
    chosen: dict[str, Sampled] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)

    @property
    def free(self) -> list[Sampled]:
        return [column for column in self.columns if column not in self.chosen.values()]

    def suggestion(self, role: str, column: Sampled) -> float:
        return suggestion(self.table, role, column.name)

    def is_named_otherwise(self, role: str, column: Sampled) -> bool:
        """A second code for the product says nothing: it may be that of the parent."""
        others = NAMINGS[self.table].keys() - {role} - ({"product_id"} & self.reasons.keys())
        return (
            max(self.suggestion(other, column) for other in others)
            >= USUAL
            > self.suggestion(role, column)
        )

    def settle(self, role: str, column: Sampled | None, reason: str) -> None:
        self.reasons[role] = reason
        if column:
            self.chosen[role] = column

    def by_name(self, role: str, fit: Score, values: str) -> None:
        """Choose among columns whose names suggest the role, by name and by `fit`, from 0 to 1."""

        def score(column: Sampled) -> float:
            named = self.suggestion(role, column)
            return named and (fitting := fit(column)) and named + fitting

        self._choose(role, score, f"its name, and {values}")

    def by_values(self, role: str, fit: Score, values: str) -> None:
        """Choose among all other columns, by `fit` alone."""

        def score(column: Sampled) -> float:
            barred = column.is_few or is_ruled_out(self.table, role, column.name)
            return not barred and fit(column)

        self._choose(role, score, values)

    def _choose(self, role: str, score: Score, reason: str) -> None:
        if role not in self.reasons:
            scores = {x: score(x) for x in self.free if not self.is_named_otherwise(role, x)}
            if any(scores.values()):
                self.settle(role, max(scores, key=scores.__getitem__), reason)
