import io
import zipfile

import polars as pl
import pyarrow.parquet as pq
import pytest

from pipelines.warehouse.personal import PersonalTable
from tests.publishing.conftest import empty_store, store  # noqa: F401

ANN, BOB = "ann/7f3a é@example.com", "bob-55102"
KITS = {"picnic": ["roll", "ketchup"]}
LISTS = {ANN: ["frank", "picnic", "mustard"], BOB: ["roll", "bun"], None: ["bun", "roll"]}


def rank(store, lists=LISTS, restricted=()):  # noqa: F811
    """Write the table by hand: each customer's bundles, in order. Ann and Bob share a part."""
    rows = pl.DataFrame(
        {
            "customer_id": customer,
            "rank": place,
            "bundle_id": id,
            "driver_id": None if id in KITS else id,
            "product_ids": KITS.get(id, [id]),
            "restricted": list(restricted if customer == ANN else ()),
            "score": 1 / place,
            "reason": "bought_before" if customer else "popular",
            "because_id": "frank" if customer and id == "bun" else None,
            "part": "0" if customer else "store",
        }
        for customer, ids in lists.items()
        for place, id in enumerate(ids, 1)
    )
    PersonalTable(store.warehouse).replace([rows], retention_days=7)


def holding(folder, text):
    """The files that have `text` in any byte, as they lie or once they are unpacked."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {str(x.relative_to(folder)) for x in files if text.encode() in _unpacked(x.read_bytes())}


def _unpacked(content):
    parts = [content]
    if content.startswith(b"PAR1"):
        chunks = (x for column in pq.read_table(io.BytesIO(content)).columns for x in column.chunks)
        parts += [bytes(buffer) for chunk in chunks for buffer in chunk.buffers() if buffer]
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as zipped:
            parts += [_unpacked(zipped.read(name)) for name in zipped.namelist()]
    return b"".join(parts)


@pytest.fixture
def ranked(store):  # noqa: F811
    rank(store)
    return store
