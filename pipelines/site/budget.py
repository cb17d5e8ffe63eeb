"""The best bundle within a budget: a knapsack with conflicts, solved by branch and bound."""

from collections.abc import Sequence
from typing import NamedTuple

_UNITS = 10**6
"""Prices are added as whole millionths, so that 0.1 and 0.2 fit a budget of 0.3."""


class Option(NamedTuple):
    """`shuts_out` holds the places of the later options that cannot share a bundle with it."""

    score: float
    price: float
    is_pin: bool
    shuts_out: frozenset[int]


def best_within(options: Sequence[Option], budget: float, size: int) -> list[int]:
    """The places of the pins that fit, in order, and of the rest with the highest total score.

    `options` are best first. One without a price (NaN) cannot be known to fit, and is left out.
    """
    open_ = [place for place, option in enumerate(options) if option.price <= budget]
    costs = {place: round(options[place].price * _UNITS) for place in open_}
    room = round(min(budget * _UNITS, sum(map(abs, costs.values()))))
    search, pins = _Search(options, costs), list[int]()
    while open_ and options[open_[0]].is_pin and len(pins) < size:
        pins.append(open_[0])
        open_, room = search.after(open_, room)
    search.extend([], 0, [x for x in open_ if options[x].score >= 0], room, size - len(pins))
    return pins + search.best


class _Search:
    def __init__(self, options: Sequence[Option], costs: dict[int, int]) -> None:
        self._options, self._costs = options, costs
        self.best: list[int] = []
        self._best_total = -1.0

    def after(self, open_: list[int], room: int) -> tuple[list[int], int]:
        """What stays open, and the money left, once the first of `open_` is taken."""
        shut, room = self._options[open_[0]].shuts_out, room - self._costs[open_[0]]
        return [x for x in open_[1:] if x not in shut and self._costs[x] <= room], room

    def extend(
        self, taken: list[int], total: float, open_: list[int], room: int, slots: int
    ) -> None:
        if not (open_ and slots) and total > self._best_total:
            self.best, self._best_total = taken, total
        while open_ and slots and total + self._bound(open_, room, slots) > self._best_total:
            first, score = open_[0], self._options[open_[0]].score
            self.extend([*taken, first], total + score, *self.after(open_, room), slots - 1)
            open_ = open_[1:]

    def _bound(self, open_: list[int], room: int, slots: int) -> float:
        """The most that could be added: with no budget, or with no slots and divisible products."""
        options, costs, by_value = self._options, self._costs, 0.0
        for place in sorted(open_, key=lambda x: costs[x] / (options[x].score or 1e-300)):
            if costs[place] > room:
                by_value += options[place].score * room / costs[place]
                break
            by_value, room = by_value + options[place].score, room - costs[place]
        return min(by_value, sum(options[place].score for place in open_[:slots]))
