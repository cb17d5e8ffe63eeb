from datetime import date

import polars as pl
import pytest

from pipelines.config import validate
from pipelines.inputs.summary import InputSummary
from pipelines.publishing.live import Live
from pipelines.publishing.publish import publish
from pipelines.publishing.releases import new_releases
from pipelines.site.reader import Reader
from pipelines.tables import PRODUCTS, RESERVES
from pipelines.warehouse.records import Run
from pipelines.warehouse.store import Warehouse

CATALOG = {
    **{id: {"category": "bakery"} for id in ("bun", "roll")},
    **{id: {"category": "meat"} for id in ("frank", "burger")},
    **{id: {"category": "sauces"} for id in ("mustard", "ketchup")},
}
SCORES = {
    "bun": {"frank": 3, "mustard": 2, "ketchup": 1},
    "roll": {"burger": 2},
    "frank": {"bun": 3, "mustard": 2, "ketchup": 1},
    "mustard": {"frank": 1},
}


class Store:
    """A warehouse of hand-written runs, with bundles of two."""

    def __init__(self, folder, gotogether):
        self.folder, self._gotogether = folder, gotogether
        self.warehouse = Warehouse(str(folder / "warehouse"))
        self.warehouse.claim(synthetic=False, settings={})

    def score(self, id, day, only=None, edits=None, scores=SCORES, bundles=None, **fields):
        """`edits` changes or adds products; None delists one. `only` names categories."""
        edits, end = edits or {}, date(2030, 1, day)
        products = pl.DataFrame(
            {"product_id": x, "product_type": x, "family": x, "available": True}
            | CATALOG.get(x, {})
            | edits.get(x, {})
            for x in CATALOG | edits
            if edits.get(x, {}) is not None
        ).with_columns(run_id=pl.lit(id), graph="category")
        graphs = dict(products.select("product_id", "graph").rows())
        categories = only or sorted(set(graphs.values()))
        reserves = pl.DataFrame(
            {"graph": graphs[driver], "driver_id": driver, "product_id": x, "score": score}
            for driver, own in scores.items()
            for x, score in own.items()
            if graphs.get(driver) in categories
        ).with_columns(run_id=pl.lit(id), origin=pl.lit("type"))
        self.warehouse.replace(PRODUCTS, products, run_id=[id])
        self.warehouse.replace(RESERVES, reserves, run_id=[id])
        inputs = InputSummary(
            **dict.fromkeys(("rows", "kept", "products", "categories"), 1),
            **dict.fromkeys(("ordered", "has_views", "synthetic"), False),
            dropped={},
            rows_per_day={date(2030, 1, 1): 1, end: 1},
            window_start=date(2030, 1, 1),
            window_end=fields.get("as_of", end),
        )
        config = validate({"bundles": {"size": 2} | (bundles or {})})
        run = Run(
            **{"given": {}, "fingerprint": "", "tracking_id": "", "seen_until": 0} | fields,
            id=id,
            settings=config.model_dump(mode="json"),
            inputs=inputs,
            carts=1,
            graphs={name: [name] for name in categories},
            is_full=not only,
        )
        self.warehouse.save_run(run)
        self.warehouse.mark_scored(run, categories)
        return run

    def build(self, *args, force=False, **options):
        run = self.score(*args, **options)

        def plan(latest):
            return new_releases(self.warehouse, latest, run, run.categories, run.is_full, force)

        return publish(self.warehouse, f"build {run.id}", plan, compare=True, force=force)

    @property
    def live(self):
        return Live(self.warehouse)

    def command(self, *args):
        return self._gotogether(*args, "--warehouse", self.warehouse.uri)

    def say(self, *args):
        result = self.command(*args)
        assert result.code == 0, result.err
        return result.out

    def load(self, sheet):
        (self.folder / "rules.csv").write_text(sheet)
        return self.say("rules", self.folder / "rules.csv")

    def bundles(self):
        """Each driver's go-togethers, on which the export and both readers must agree."""
        for name, flags in (("plain", ()), ("all", ("--reserves",))):
            self.say("export", "--out", self.folder / f"{name}.parquet", *flags)
        rows, bundles = pl.read_parquet(self.folder / "plain.parquet"), {}
        for driver, product in rows.select("driver_id", "product_id").rows():
            bundles.setdefault(driver, []).append(product)
        exported = Reader.from_export(self.folder / "all.parquet")
        for reader in (exported, Reader.from_warehouse(self.warehouse.uri)):
            for driver in {*CATALOG, *bundles}:
                assert [x.product_id for x in reader.bundle(driver)] == bundles.get(driver, [])
        return bundles


@pytest.fixture
def empty_store(tmp_path, gotogether):
    return Store(tmp_path, gotogether)


@pytest.fixture
def store(empty_store):
    """Published once, as run `first`."""
    empty_store.build("first", 10)
    return empty_store
