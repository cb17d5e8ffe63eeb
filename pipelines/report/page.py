"""Filling in the page."""

import base64
import hashlib
import re
from importlib.resources import files

import polars as pl
from jinja2 import Environment, FunctionLoader, StrictUndefined

from pipelines.publishing.live import Live
from pipelines.report.figures import SOURCES, coverage, most_offered, since_previous
from pipelines.report.payload import pack, web_address
from pipelines.warehouse.experiments import all_results

_IMPORT = re.compile(r'^import [^;]* from "\./(.+)";\n', re.MULTILINE)


def render(live: Live) -> str:
    bundles, products = live.bundles(), live.products
    categories = coverage(
        products.filter(pl.col("category").is_in(list(live.publish.live))), bundles
    )
    since, script = since_previous(live, bundles), _joined("main.js", set())
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, loader=FunctionLoader(_asset)
    )
    environment.filters |= {"number": "{:,}".format, "share": _share}
    return environment.get_template("page.html").render(
        synthetic=live.synthetic,
        publish=live.publish,
        dates=sorted(set(map(live.dates, live.runs)) - {""}),
        since=since,
        sources=SOURCES,
        categories=categories.to_dicts(),
        category_names=products["category"].unique().sort().to_list(),
        total=categories.drop("category").sum().row(0, named=True),
        most_offered=most_offered(products, bundles),
        experiments=all_results(live.warehouse),
        has_pictures=products.select(web_address("image_url").count()).item() > 0,
        payload=pack(live, bundles, since),
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _joined(module: str, seen: set[str]) -> str:
    """A module after those that it imports. They share one scope, so their names must differ."""
    if module in seen:
        return ""
    seen.add(module)
    source = _asset(f"script/{module}")
    imported = (_joined(name, seen) for name in _IMPORT.findall(source))
    return "".join([*imported, _IMPORT.sub("", source)])


def _asset(name: str) -> str:
    return files("pipelines.report").joinpath(name).read_text("utf-8")


def _share(part: int, whole: int) -> str:
    """A percentage that reads 0% only for none, and 100% only for all."""
    percent = 100 * part / whole if whole else 0
    return f"{min(max(percent, 0.1), 99.9):.1f}%" if 0 < percent < 100 else f"{percent:.0f}%"
