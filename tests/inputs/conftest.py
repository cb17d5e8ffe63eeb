import gzip
from textwrap import dedent

import polars as pl
import pytest

from pipelines.config import merge, read_file, validate
from pipelines.inputs.event_kinds import EventKind
from pipelines.inputs.load import load_inputs


@pytest.fixture
def write(tmp_path):
    """Save text, bytes or a dict of columns (as Parquet), and return the path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            pl.DataFrame(content).write_parquet(path)
        else:
            data = dedent(content).encode() if isinstance(content, str) else content
            path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return str(path)

    return write


@pytest.fixture
def load(spark):
    """Load the given paths, under an optional preset and further settings."""

    def load(events, catalog=None, preset=None, settings=None, **options):
        paths = {"events": {"path": events}, "catalog": {"path": catalog}}
        config = validate(merge(read_file(preset) if preset else {}, paths, settings or {}))
        return load_inputs(spark, config, **options)

    return load


@pytest.fixture
def kept():
    """The kept events on the driver, with their product ids; or else the returns."""

    def kept(inputs, returns=False):
        events = pl.DataFrame(inputs.events.rows().toArrow())
        events = events.filter((pl.col("kind") == EventKind.RETURN) == returns)
        named = events.with_columns(product_id=inputs.catalog["product_id"].gather(events["item"]))
        return named.sort("time", "position", "product_id")

    return kept
