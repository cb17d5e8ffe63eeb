"""Write settings as YAML, each under its documentation."""

from collections.abc import Iterator
from textwrap import indent
from typing import Any

import yaml
from pydantic import BaseModel


def commented_yaml(settings: dict[str, Any], model: type[BaseModel]) -> str:
    return "\n".join(_lines(settings, model)) + "\n"


def inline(value: Any) -> str:
    """A value as YAML on one line, quoted so that any text reads back as it is."""
    dumped = yaml.safe_dump(
        [value], default_flow_style=True, default_style='"', allow_unicode=True, width=float("inf")
    )
    return dumped.strip()[1:-1]


def _lines(settings: dict[str, Any], model: type[BaseModel]) -> Iterator[str]:
    for key, field in model.model_fields.items():
        if key not in settings:
            continue
        value = settings[key]
        if field.description:
            yield indent(field.description, "# ")
        if isinstance(field.default, BaseModel) and value:
            yield f"{key}:"
            yield from (indent(line, "  ") for line in _lines(value, type(field.default)))
        else:
            yield f"{key}: {_scalar(value)}"


def _scalar(value: Any) -> str:
    if value is None or isinstance(value, int | float):
        return yaml.safe_dump(value).splitlines()[0]
    return inline(value)
