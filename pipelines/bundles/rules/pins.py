"""Pins that could never be shown."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date

import numpy as np
import polars as pl

from pipelines.bundles.rules.model import Rule
from pipelines.bundles.substitutes import Substitutes


def futile_pins(
    rules: list[Rule], products: pl.DataFrame, sizes: Mapping[str, int], today: date
) -> Iterator[tuple[int, str]]:
    """Each one's row, and why. `sizes` holds the slots of each category that is built."""
    judge, by_driver = _PinJudge(products, sizes), defaultdict(list)
    for pin in rules:
        if pin.action == "pin" and (pin.end or today) >= today:
            by_driver[pin.driver_id].append(pin)
    for pins in by_driver.values():
        starts = sorted({max(pin.start or today, today) for pin in pins})
        sound: list[Rule] = []
        for pin in pins:
            days = filter(pin.is_active, starts)
            company = ([other for other in sound if other.is_active(day)] for day in days)
            if problem := next(filter(None, (judge.problem(pin, x) for x in company)), None):
                yield pin.row, problem
            elif judge.is_listed(pin):
                sound.append(pin)


class _PinJudge:
    def __init__(self, products: pl.DataFrame, sizes: Mapping[str, int]) -> None:
        self._products, self._sizes = products, sizes
        self._rows = {id: row for row, id in enumerate(products["product_id"].to_list())}
        self._substitutes = Substitutes(products)

    def is_listed(self, pin: Rule) -> bool:
        return pin.driver_id in self._rows and pin.product_id in self._rows

    def problem(self, pin: Rule, earlier: list[Rule]) -> str | None:
        """`earlier` are the driver's pins in rows above that are in force on the same day."""
        driver, product = pin.driver_id, pin.product_id
        if driver == product:
            return f"{driver} is pinned to itself."
        if not self.is_listed(pin):
            return self._parent_problem(driver) or self._parent_problem(product)
        if self._alike(driver, product):
            return f"{product} is a substitute of {driver}, so it cannot be in its bundle."
        others = {other.product_id: other.row for other in earlier if other.product_id != product}
        for other, row in others.items():
            if self._alike(other, product):
                return f"{product} is a substitute of {other} (row {row}). A bundle holds only one."
        size = self._sizes.get(self._products["category"][self._rows[driver]])
        if size and len(others) >= size:
            rows = ", ".join(map(str, others.values()))
            return f"{driver} has {size} slots, and rows {rows} pin them all."
        return None

    def _alike(self, first: str | None, second: str | None) -> bool:
        one, other = np.array([[self._rows[first]], [self._rows[second]]])
        return self._substitutes.test(one, other, by_type=False)[0]

    def _parent_problem(self, id: str | None) -> str | None:
        variants = self._products.filter(parent_id=id)["product_id"]
        if id in self._rows or variants.is_empty():
            return None
        return f"{id} is a parent_id, and a pin names single products, such as {variants[0]}."
