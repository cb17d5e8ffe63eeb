"""Bounds on figures, and the report of those that a run kept or broke."""

from dataclasses import dataclass
from typing import Any, NamedTuple


@dataclass(frozen=True)
class Check:
    """Bounds on one figure. `--force` cannot override an invariant."""

    name: str
    meaning: str
    low: float | None = None
    high: float | None = None
    invariant: bool = False

    def admits(self, value: float) -> bool:
        return (self.low is None or value >= self.low) and (self.high is None or value <= self.high)

    @property
    def bounds(self) -> str:
        named = (("at least", self.low), ("at most", self.high))
        return " and ".join(f"{word} {bound:g}" for word, bound in named if bound is not None)


class Figure(NamedTuple):
    value: float
    detail: str = ""


class Outcome(NamedTuple):
    subject: str
    check: Check
    figure: Figure
    passed: bool
    validation: Any = None
    """What Great Expectations found, if it was the judge. Outcomes may share one."""

    def __str__(self) -> str:
        value = f"{self.figure.value:,.3f}".rstrip("0").rstrip(".")
        detail = f" ({self.figure.detail})" if self.figure.detail else ""
        finding = f"{self.check.meaning} is {value}{detail}"
        return f"{self.subject}: {self.check.name}: {finding}, and must be {self.check.bounds}"


class Report(NamedTuple):
    outcomes: list[Outcome]
    force: bool

    @property
    def failures(self) -> list[Outcome]:
        return [x for x in self.outcomes if not x.passed and (x.check.invariant or not self.force)]

    @property
    def forced(self) -> list[Outcome]:
        return [x for x in self.outcomes if not x.passed and not x.check.invariant and self.force]

    def failed_subjects(self) -> set[str]:
        return {outcome.subject for outcome in self.failures}

    def text(self) -> str:
        passed = [outcome for outcome in self.outcomes if outcome.passed]
        groups = {"FAILED": self.failures, "FORCED": self.forced, "passed": passed}
        return "".join(f"{word}  {x}\n" for word, outcomes in groups.items() for x in outcomes)

    def files(self, name: str) -> dict[str, str]:
        """The text, and the Data Docs page."""
        from pipelines.gates.data_docs import page

        judged: dict[int, list[Outcome]] = {}
        for outcome in (x for x in self.outcomes if x.validation is not None):
            judged.setdefault(id(outcome.validation), []).append(outcome)
        validations = (
            ("Built-in checks" if more else f"{x.subject}: {x.check.name}", x.validation)
            for x, *more in judged.values()
        )
        title = name.replace("_", " ").capitalize()
        return {f"{name}.txt": self.text(), f"{name}.html": page(title, validations)}

    def complaint(self) -> str:
        lines = [f"  {outcome}" for outcome in self.failures]
        if not all(outcome.check.invariant for outcome in self.failures):
            lines.append(
                "If the change is real, run again with --force, or adjust the `gates` settings."
            )
        return "\n".join(lines)


def validate(
    checks: list[Check], figures: dict[str, dict[str, Figure]], force: bool, quick: bool = False
) -> Report:
    """`figures` holds each subject's figures by check name. A check without one does not apply.

    Great Expectations judges them, except where a command must be `quick`, as a recall must.
    """
    checks = [check for check in checks if any(check.name in own for own in figures.values())]
    rows = [{name: float(x.value) for name, x in own.items()} for own in figures.values()]
    validation = None
    if quick or not checks:
        failed = {
            (number, check.name)
            for number, row in enumerate(rows)
            for check in checks
            if check.name in row and not check.admits(row[check.name])
        }
    else:
        from pipelines.gates.expectations import out_of_bounds

        bounds = {check.name: (check.low, check.high) for check in checks}
        failed, validation = out_of_bounds(rows, bounds)
    outcomes = [
        Outcome(subject, check, own[check.name], (number, check.name) not in failed, validation)
        for number, (subject, own) in enumerate(figures.items())
        for check in checks
        if check.name in own
    ]
    return Report(outcomes, force)
