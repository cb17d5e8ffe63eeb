import shutil
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pytest

from pipelines.publishing.live import Live
from pipelines.sample.config import MARKER, SampleConfig
from pipelines.sample.store import generate
from pipelines.warehouse.store import Warehouse


@dataclass
class Shop:
    """A small shop's files, which count as real data, and its warehouse."""

    folder: Path
    events: pl.DataFrame
    catalog: pl.DataFrame

    @property
    def warehouse(self):
        return self.folder / "warehouse"

    def flags(self):
        """Save the tables as they are now, and name them."""
        self.folder.mkdir(exist_ok=True)
        for name in ("events", "catalog"):
            getattr(self, name).write_parquet(self.folder / f"{name}.parquet")
        return [
            *(f"--{x}={self.folder}/{x}.parquet" for x in ("events", "catalog")),
            f"--warehouse={self.warehouse}",
        ]

    def buy(self, customer, carts, products):
        """Add `carts` identical carts, on the last day."""
        lines = pl.DataFrame({"cart_id": [f"{customer}-{i}" for i in range(carts)]}).join(
            pl.DataFrame({"product_id": products}), how="cross"
        )
        rest = {
            "customer_id": customer,
            "event_type": "purchase",
            "event_time": self.events["event_time"].max(),
        }
        added = lines.with_columns(pl.lit(value).alias(name) for name, value in rest.items())
        self.events = pl.concat([self.events, added], how="diagonal_relaxed")

    def stock(self, category, ids):
        """Add products, each of its own type."""
        added = pl.DataFrame({"product_id": ids, "product_type": ids, "category": category})
        self.catalog = pl.concat([self.catalog, added], how="diagonal_relaxed")


@pytest.fixture(scope="session")
def new_shop():
    store = generate(SampleConfig(scale=0.2))
    return lambda folder: Shop(folder, store.events.drop(MARKER), store.catalog.drop(MARKER))


@pytest.fixture(scope="session")
def _opened(new_shop, gotogether, tmp_path_factory):
    shop = new_shop(tmp_path_factory.mktemp("shop"))
    result = gotogether(
        "build", *shop.flags(), "--run-id=first", "--set=method=padded", "--as-of=2025-12-30"
    )
    assert result.code == 0, result.err
    return shop


@pytest.fixture
def shop(_opened, new_shop, tmp_path):
    """Published once, as run `first`, up to the day before its last, with no model."""
    shutil.copytree(_opened.warehouse, tmp_path / "warehouse")
    return new_shop(tmp_path)


@pytest.fixture(scope="session")
def live():
    return lambda path: Live(Warehouse(str(path)))
