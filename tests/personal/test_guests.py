import polars as pl
import pytest

from pipelines.errors import DataError
from pipelines.site.guests import Guests
from pipelines.site.reader import Reader
from tests.personal.conftest import ANN, BOB, rank
from tests.site.test_server import serving

TOKEN = "a-token-made-for-this-test"


def offered(store, customer, **options):
    """On which the warehouse and its exports must agree."""
    files = store.folder / "guests.parquet", store.folder / "bundles.parquet"
    store.say("export", "--guests", "--out", files[0])
    store.say("export", "--reserves", "--out", files[1])
    uri, options = store.warehouse.uri, {"size": 9} | options
    found = Guests.from_warehouse(uri).bundles(customer, Reader.from_warehouse(uri), **options)
    exported = Guests.from_export(files[0]), Reader.from_export(files[1])
    assert exported[0].bundles(customer, exported[1], **options) == found
    return {bundle.bundle_id: bundle.product_ids for bundle in found}


def test_a_customer_gets_their_own_and_then_the_stores_best(ranked):
    assert list(offered(ranked, ANN)) == ["frank", "picnic", "mustard", "bun", "roll"]
    assert offered(ranked, "new") == {
        "bun": ["bun", "frank", "mustard"],
        "roll": ["roll", "burger"],
    }
    assert offered(ranked, ANN, exclude={"bun", "roll"}, size=1) == {
        "frank": ["frank", "mustard", "ketchup"]
    }


def test_blocks_and_stock_apply_without_ranking_again(ranked):
    ranked.say("block", "frank")
    assert offered(ranked, ANN) == {
        "picnic": ["roll", "ketchup"],
        "bun": ["bun", "mustard", "ketchup"],
        "roll": ["roll", "burger"],
    }
    rows = pl.read_parquet(ranked.folder / "guests.parquet").filter(customer_id=ANN)
    assert rows.select("rank", "bundle_id").rows() == [(1, "picnic")]
    ranked.build("second", 11, edits={"ketchup": {"available": False}}, force=True)
    assert offered(ranked, ANN) == {"bun": ["bun", "mustard"], "roll": ["roll", "burger"]}


def test_a_reason_names_no_product_that_has_left_the_bundle(ranked):
    for expected in ({None, "frank"}, {None}):
        offered(ranked, BOB)
        assert set(pl.read_parquet(ranked.folder / "guests.parquet")["because_id"]) == expected
        ranked.say("block", "frank")


def test_restricted_goods_that_came_since_reach_only_those_who_bought_their_kind(store):
    rank(store, {ANN: ["frank"], BOB: ["roll", "mustard"]}, restricted=["alcohol"])
    store.build("second", 11, edits={"mustard": {"restricted": "alcohol"}}, force=True)
    store.load("action,driver_id,product_id\npin,roll,mustard\npin,frank,mustard\n")
    assert offered(store, BOB) == {"roll": ["roll", "burger"]}
    assert offered(store, ANN) == {"frank": ["frank", "mustard", "bun"]}


def test_a_wrong_export_is_explained(store):
    assert "personalize" in store.command("export", "--guests", "--out", store.folder / "a.csv").err
    store.say("export", "--out", file := store.folder / "bundles.parquet")
    with pytest.raises(DataError, match="export --guests"):
        Guests.from_export(file)


def test_the_server_follows_the_table_and_tells_no_id(store):
    def bundles(customer="bob-55102", **query):
        response = client.get(f"/v1/guests/{customer}/bundles", **query)
        return [x["bundle_id"] for x in response.json().get("bundles", ())]

    with serving(log := store.folder / "log", "--warehouse", store.warehouse.uri) as client:
        assert client.get(f"/v1/guests/{BOB}/bundles").status_code == 404
        rank(store)
        client.until(lambda: bundles() == ["roll", "bun"])
        assert bundles("ann%2F7f3a %C3%A9@example.com", size=2) == ["frank", "picnic"]
        assert bundles(exclude=["burger"]) == ["bun"]
        store.say("forget", BOB)
        client.until(lambda: bundles() == ["bun", "roll"])
        store.say("block", "bun")
        client.until(lambda: bundles() == ["roll"])
        assert 'route="guest"' in (metrics := client.get("/metrics").text)
    assert "55102" not in metrics + log.read_text()


def test_the_server_takes_an_export_and_a_token(ranked, monkeypatch):
    offered(ranked, BOB)
    monkeypatch.setenv("GOTOGETHER_TOKEN", TOKEN)
    flags = f"--export={ranked.folder}/bundles.parquet", f"--guests={ranked.folder}/guests.parquet"
    with serving(ranked.folder / "log", *flags) as client:
        assert client.get(f"/v1/guests/{BOB}/bundles").status_code == 401
        assert client.bundle("roll") == ["burger"]
        client._session.headers["Authorization"] = f"Bearer {TOKEN}"
        response = client.get(f"/v1/guests/{BOB}/bundles", size=1)
    assert response.headers["Cache-Control"] == "no-store"
    assert response.json()["bundles"] == [
        {
            "bundle_id": "roll",
            "driver_id": "roll",
            "products": [
                {"product_id": x, "title": None, "price": None} for x in ("roll", "burger")
            ],
            "total": None,
            "score": 1,
            "reason": "bought_before",
            "because_id": None,
        }
    ]
