"""An experiment and its arms, as `experiment start` is given them."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel

from pipelines.config import flatten, parse_assignments, validate
from pipelines.errors import UsageError
from pipelines.ranking.methods import METHODS

CONTROL, OFF = "control", "off"

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
_NEXT_SETTING = re.compile(r",(?=\s*[\w.]+\s*=)")
_SELECTING = ("bundles.size", "bundles.min_score", "bundles.observed_")
_SCORING = (
    "ranking.",
    "bundles.max_price_ratio",  # candidates that it would refuse are not scored
    *(f"{x.section[0]}." for x in METHODS.values() if x.section and not x.trains_on),
)


class Arm(BaseModel, frozen=True):
    """Settings, under dotted keys, that are laid over those of each build."""

    name: str
    settings: dict[str, Any] = {}

    @classmethod
    def parse(cls, text: str) -> Self:
        """From `NAME:KEY=VALUE,KEY=VALUE`, or `off`."""
        if text == OFF:
            return cls(name=OFF)
        name, _, assignments = text.partition(":")
        if "=" not in assignments:
            raise UsageError(
                f"--arm takes NAME:KEY=VALUE,... such as counts:method=co_cart, or off for no "
                f"bundles, not {text!r}."
            )
        if check_name(name, "an arm").lower() in (CONTROL, OFF):
            raise UsageError(f"An arm with settings cannot be called {name}. Give it another name.")
        given = parse_assignments(_NEXT_SETTING.split(assignments))
        typed = flatten(validate(given))
        for key in flatten(given):
            if key != "method" and not key.startswith(_SELECTING + _SCORING):
                raise UsageError(
                    f"Arm {name} cannot set {key}: all arms share one reading of the inputs, one "
                    "counting and one training. An arm can set method, ranking.*, a method's own "
                    "settings other than model.*, and bundles.* other than within_category."
                )
        return cls(name=name, settings={key: typed[key] for key in flatten(given)})

    @property
    def is_off(self) -> bool:
        return self.name == OFF

    @property
    def scoring(self) -> dict[str, Any]:
        """The settings that change the reserves, and not only what is selected from them."""
        return {key: x for key, x in self.settings.items() if not key.startswith(_SELECTING)}

    def __str__(self) -> str:
        listed = ", ".join(f"{key}={value}" for key, value in self.settings.items())
        return f"{self.name} ({listed or 'no bundles'})"


class Experiment(BaseModel, frozen=True):
    name: str
    arms: list[Arm]
    """All but the control."""
    smallest_effect: float = 0.01
    """The smallest change in revenue per customer that would matter, as a share."""
    started: datetime
    stopped: datetime | None = None
    kept: str | None = None

    @classmethod
    def parse(
        cls, name: str, arms: Sequence[str], smallest_effect: float, started: datetime
    ) -> Self:
        parsed = [Arm.parse(text) for text in arms]
        if len({arm.name.lower() for arm in parsed}) < len(parsed):
            raise UsageError("Two arms have the same name. Give each its own.")
        if not 0 < smallest_effect < 1:
            raise UsageError("--smallest-effect is a percentage, above 0 and below 100.")
        name = check_name(name, "an experiment")
        return cls(name=name, arms=parsed, smallest_effect=smallest_effect, started=started)

    @property
    def arm_names(self) -> list[str]:
        """In the order that the assignment counts them."""
        return [CONTROL, *(arm.name for arm in self.arms)]

    def arm(self, name: str) -> Arm | None:
        """None is the control."""
        if name not in self.arm_names:
            raise UsageError(
                f"Experiment {self.name} has no arm {name}. Its arms: {', '.join(self.arm_names)}."
            )
        return next((arm for arm in self.arms if arm.name == name), None)


def check_name(name: str, of_what: str) -> str:
    if not _NAME.fullmatch(name):
        raise UsageError(
            f"{name!r} cannot be the name of {of_what}. Use up to 64 letters, digits and _ . -"
        )
    return name
