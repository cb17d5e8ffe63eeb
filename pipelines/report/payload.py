"""The products, bundles, changes and rules that the page's script draws, packed small."""

import base64
import gzip
import json
from typing import Any

import polars as pl

from pipelines.bundles.rules.model import Rules
from pipelines.bundles.rules.sheet import COLUMNS
from pipelines.publishing.live import Live
from pipelines.report.causes import explained_changes, with_evidence, with_status
from pipelines.report.figures import Since
from pipelines.tables import row_numbers

_SHOWN = (
    *("product_id", "title", "category", "product_type", "brand", "price", "carts"),
    *("restricted", "withheld", "barred", "why_none", "family", "substitutes"),
)


def pack(live: Live, bundles: pl.DataFrame, since: Since | None) -> str:
    """Gzipped JSON in base64, which no title can break out of. Products are named by row number."""
    slots, identity = with_evidence(live, bundles), live.warehouse.identity()
    listed = _listed(with_status(live), bundles, since.changed if since else None)
    sheet_digest = Rules(sheet=live.rules.sheet).digest()
    content = {
        "products": listed.to_dict(as_series=False),
        "slots": _slots(listed, slots),
        "changes": _changes(listed, explained_changes(live, since, slots)),
        "sheet": {
            "columns": COLUMNS,
            "rules": [rule.model_dump(mode="json", exclude_none=True) for rule in live.rules.sheet],
        },
        "sizes": _sizes(live),
        # Where the browser keeps changes to these rules until they are loaded.
        "key": f"gotogether {identity.id if identity else ''} {sheet_digest}",
    }
    text = json.dumps(content, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


def web_address(column: str) -> pl.Expr:
    """Null unless it is http or https: any other scheme could run a script or open a file."""
    address = pl.col(column).str.strip_chars().str.replace("^//", "https://")
    return pl.when(address.str.contains("(?i)^https?://")).then(address)


def _listed(
    products: pl.DataFrame, bundles: pl.DataFrame, changed: pl.DataFrame | None
) -> pl.DataFrame:
    """The catalog, best sellers first, then any product that has left it and is still named."""
    named = [bundles["driver_id"], bundles["product_id"]]
    if changed is not None:
        named += [changed["driver_id"], changed["removed"].explode().drop_nulls()]
    ids = pl.concat(named).unique().sort().to_frame("product_id")
    # A run that recorded no sales still tells how many carts had a driver's go-togethers.
    shared = bundles.group_by(product_id="driver_id").agg(shared=pl.sum("carts"))
    catalog = (
        products.join(shared, "product_id", "left")
        .sort("carts", "shared", "product_id", descending=[True, True, False], nulls_last=True)
        .select(*_SHOWN, web_address("image_url"), web_address("url"))
    )
    return pl.concat([catalog, ids.join(catalog, "product_id", "anti")], how="diagonal")


def _slots(listed: pl.DataFrame, slots: pl.DataFrame) -> dict[str, Any]:
    """`slots` is in order of driver and rank. Each sentence of evidence is stored once."""
    sentences = slots["evidence"].unique().sort()
    return {
        "driver": row_numbers(listed, slots["driver_id"]).to_list(),
        "product": row_numbers(listed, slots["product_id"]).to_list(),
        "source": slots["source"].to_list(),
        "evidence": sentences.search_sorted(slots["evidence"]).to_list(),
        "sentences": sentences.to_list(),
    }


def _changes(listed: pl.DataFrame, changes: list[dict[str, Any]]) -> list[dict[str, Any]]:
    row = {id: number for number, id in enumerate(listed["product_id"].to_list())}
    return [
        {"driver": row[change["driver"]]}
        | {side: [(row[id], why) for id, why in change[side]] for side in ("removed", "added")}
        for change in changes
    ]


def _sizes(live: Live) -> dict[str, int]:
    """The slots of a bundle, in each category that is built."""
    sizes = {id: run.config.bundles.size for id, run in live.runs.items()}
    return {category: sizes[id] for category, id in live.publish.live.items()}
