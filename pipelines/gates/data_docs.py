"""A gate's results as one Data Docs page, which loads nothing and runs no script.

Great Expectations renders the sections. Its own frame around them calls half a dozen other sites.
"""

from collections.abc import Iterable
from html import escape
from importlib.resources import files
from typing import Any

from great_expectations.render.renderer import ValidationResultsPageRenderer
from great_expectations.render.view import DefaultJinjaPageView

from pipelines.gates.expectations import Validation

_MOST_VALIDATIONS = 40


def page(title: str, validations: Iterable[tuple[str, Validation]]) -> str:
    """Each validation comes with its heading. Those that failed go first."""
    ordered = sorted(validations, key=lambda named: bool(named[1].success))
    view, renderer = DefaultJinjaPageView(), ValidationResultsPageRenderer()
    parts = [
        (heading, validation.success, _sections(renderer.render(validation)))
        for heading, validation in ordered[:_MOST_VALIDATIONS]
    ]
    template = view.env.from_string((files(__package__) / "data_docs.html").read_text("utf-8"))
    return template.render(title=title, parts=parts, left_out=len(ordered) - len(parts))


def _sections(document: Any) -> list[Any]:
    """Without the overview, which is of links to a site that there is not."""
    return _as_text(document.to_json_dict()["sections"][1:])


def _as_text(block: Any, is_content: bool = False) -> Any:
    """The view escapes a template's parameters, but not a bare cell, which may hold any title."""
    if isinstance(block, dict):
        return {key: _as_text(x, key in ("table", "bullet_list")) for key, x in block.items()}
    if isinstance(block, list):
        return [_as_text(x, is_content) for x in block]
    return escape(block) if is_content and isinstance(block, str) else block
