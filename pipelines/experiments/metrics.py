"""What is measured of each arm, as means or ratios of the customers' figures."""

from typing import NamedTuple

from pipelines.experiments.sums import ALL, PARTS


class Metric(NamedTuple):
    name: str
    numerator: str
    denominator: str | None = None
    covariate: str | None = None
    is_share: bool = False
    part: str = ALL
    needs: tuple[str, ...] = ()
    """The optional columns of the log without which it cannot be told."""

    @property
    def key(self) -> str:
        name = self.name.replace(" ", "_").replace("-", "_")
        return name if self.part == ALL else f"{name}.{self.part}"

    def written(self, value: float) -> str:
        return f"{value:.1%}" if self.is_share else f"{value:,.2f}"


def _of_bundles(part: str) -> list[Metric]:
    shown, covered = ("shown",) if part == ALL else ("shown", "driver_id"), f"covered_{part}"
    clicked, added = (*shown, "clicked"), (*shown, "added")
    return [
        Metric("click-through", f"clicked_{part}", covered, None, True, part, clicked),
        Metric("attach rate", f"added_{part}", covered, None, True, part, added),
        Metric("click-based revenue", f"click_revenue_{part}", None, None, False, part, clicked),
        Metric("coverage", covered, "views", None, True, part, shown),
    ]


REVENUE = Metric("revenue per customer", "revenue", covariate="earlier")
"""The one that decides."""
METRICS = [
    REVENUE,
    Metric("conversion", "bought", is_share=True),
    Metric("order value", "revenue", "orders"),
    *(metric for part in PARTS for metric in _of_bundles(part)),
]
