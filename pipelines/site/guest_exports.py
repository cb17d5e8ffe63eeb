"""Each customer's bundles as a file, and the list of such files that lie in the warehouse."""

import glob
import json
import re
from pathlib import Path

import polars as pl

from pipelines.errors import UsageError
from pipelines.personal.table import PERSONAL
from pipelines.site.export import writer_for
from pipelines.site.guests import Ranked
from pipelines.site.output import draft_of
from pipelines.site.reader import Reader
from pipelines.warehouse.files import Folder
from pipelines.warehouse.personal import PersonalTable
from pipelines.warehouse.store import Warehouse

_LIST = "personal_exports.json"
_NOW = {"bundle_id": pl.String} | dict.fromkeys(("product_ids", "titles"), pl.List(pl.String))


def export_guests(warehouse: Warehouse, location: str) -> pl.DataFrame:
    """Write the table under today's blocks and stock, and return the rows."""
    writer_for(location)  # refuses a wrong name before it is listed
    if not (name := _name_within(warehouse, location)):  # so the warehouse may be read-only
        return _write(_rows(warehouse), location)
    with PersonalTable(warehouse).lock():
        warehouse.root.write(_LIST, json.dumps(sorted({*_listed(warehouse), name})))
        return _write(_rows(warehouse), location)


def unlist(warehouse: Warehouse, location: str) -> None:
    """Another kind of export has taken this name."""
    if (name := _name_within(warehouse, location)) in _listed(warehouse):
        with PersonalTable(warehouse).lock():
            warehouse.root.write(_LIST, json.dumps([x for x in _listed(warehouse) if x != name]))


def renew_exports(warehouse: Warehouse) -> list[str]:
    """Write those in the warehouse again, from the table as it is now, and name them."""
    for name in _listed(warehouse):
        target = Path(warehouse.uri, name)
        for draft in target.parent.glob(f".{glob.escape(target.name)}.*"):  # of a killed export
            draft.unlink()
    names = [name for name in _listed(warehouse) if warehouse.root.stamp(name)]
    if not warehouse.delta(PERSONAL):
        for name in names:
            (warehouse.root / name).remove()
        return []
    for name in names:
        export_guests(warehouse, f"{warehouse.uri}/{name}")
    return names


def _rows(warehouse: Warehouse) -> pl.DataFrame:
    if not warehouse.delta(PERSONAL):
        raise UsageError(
            f"{warehouse.uri} has no bundles for guests. Run `gotogether personalize` first."
        )
    rows, reader = warehouse.read(PERSONAL), Reader.from_warehouse(warehouse.uri)
    now = [
        (bundle.bundle_id, ids, [reader.title_and_price(id)[0] or id for id in ids])
        for bundle in Ranked.all_in(rows)
        if (ids := bundle.products_now(reader))
    ]
    rows = rows.drop("product_ids").join(pl.DataFrame(now, _NOW, orient="row"), "bundle_id")
    cited = pl.when(pl.col("product_ids").list.contains(pl.col("because_id"))).then("because_id")
    rank = pl.int_range(1, pl.len() + 1, dtype=pl.Int32).over("customer_id")
    rows = rows.sort("customer_id", "rank").with_columns(rank=rank, because_id=cited)
    return rows.select(*PERSONAL.schema, "titles").drop(PERSONAL.partitions)


def _write(rows: pl.DataFrame, location: str) -> pl.DataFrame:
    with draft_of(location) as draft:
        writer_for(location)(rows, draft)
    return rows


def _listed(warehouse: Warehouse) -> list[str]:
    return json.loads(warehouse.root.read(_LIST) or "[]")


def _name_within(warehouse: Warehouse, location: str) -> str | None:
    folder, name = Folder.holding(location)
    path, root = (re.sub("^s3a:", "s3:", x) for x in (f"{folder.uri}/{name}", f"{warehouse.uri}/"))
    return path.removeprefix(root) if path.startswith(root) else None
