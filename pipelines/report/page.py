"""Filling in the page."""

import base64
import hashlib
from importlib.resources import files

import polars as pl
from jinja2 import Environment, StrictUndefined

from pipelines.publishing.live import Live
from pipelines.report.figures import SOURCES, coverage, since_previous
from pipelines.report.payload import pack


def render(live: Live) -> str:
    bundles, built = live.bundles(), pl.col("category").is_in(list(live.publish.live))
    categories, since = (
        coverage(live.products.filter(built), bundles),
        since_previous(live, bundles),
    )
    script = _asset("page.js")
    environment = Environment(autoescape=True, undefined=StrictUndefined)
    environment.filters |= {"number": "{:,}".format, "share": _share}
    return environment.from_string(_asset("page.html")).render(
        synthetic=live.synthetic,
        publish=live.publish,
        since=since,
        sources=SOURCES,
        categories=categories.to_dicts(),
        total=categories.drop("category").sum().row(0, named=True),
        payload=pack(live.products, bundles, since.changed if since else None),
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> str:
    return files("pipelines.report").joinpath(name).read_text("utf-8")


def _share(part: int, whole: int) -> str:
    """A percentage that reads 0% only for none, and 100% only for all."""
    percent = 100 * part / whole if whole else 0
    return f"{min(max(percent, 0.1), 99.9):.1f}%" if 0 < percent < 100 else f"{percent:.0f}%"
