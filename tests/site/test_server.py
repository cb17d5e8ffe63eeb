"""The real server, in a process of its own."""

import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import quote

import pytest
import requests

from pipelines.site.server.messages import MAX_BODY_BYTES, MAX_CART, MAX_HISTORY
from tests.publishing.conftest import SCORES, Store

ODD = "a/b c?é%2F"
EDITS = {
    "frank": {"title": "Beef Franks", "price": 4.2},
    "mustard": {"title": "Mustard", "price": 1.1},
    "ketchup": {"price": 2.0},
    ODD: {"category": "bakery"},
}


class Client:
    def __init__(self, url):
        self.url, self._session = url, requests.Session()
        self._session.trust_env = False

    def get(self, path, **query):
        return self._session.get(self.url + path, params=query)

    def post(self, **options):
        return self._session.post(f"{self.url}/v1/complete", **options)

    def bundle(self, driver, **query):
        return ids(self.get(f"/v1/bundles/{quote(driver, safe='')}", **query))

    def until(self, condition):
        """Asks for a bundle all the while, so that a failed request fails the test."""
        deadline = time.monotonic() + 60
        while not condition():
            assert self.bundle("bun") and time.monotonic() < deadline
            time.sleep(0.01)

    def health(self):
        return self.get("/healthz").json()


def ids(response):
    assert response.status_code == 200, response.text
    return [offer["product_id"] for offer in response.json()["go_togethers"]]


@contextmanager
def serving(log, *flags):
    command = [sys.executable, "-c", "from pipelines.cli import program; program()"]
    command += ["serve", "--port=0", *map(str, flags)]
    with (
        log.open("w") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as server,
    ):
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())
            assert url, log.read_text()
            yield Client(url[0])
        finally:
            server.terminate()


def files_of(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def client(gotogether, tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("served"), gotogether)
    store.build("first", 10, edits=EDITS, scores=SCORES | {ODD: {"burger": 1}})
    log, before = store.folder / "log", files_of(store.folder / "warehouse")
    with serving(log, "--warehouse", store.warehouse.uri) as client:
        yield client
    assert files_of(store.folder / "warehouse") == before
    assert "secret" not in log.read_text()


def test_a_bundle_has_titles_prices_its_total_and_its_publish(client):
    answer = client.get("/v1/bundles/bun").json()
    tie = {"source": "predicted", "driver_id": "bun"}
    assert answer["go_togethers"] == [
        {"product_id": "frank", "title": "Beef Franks", "price": 4.2, "score": 3} | tie,
        {"product_id": "mustard", "title": "Mustard", "price": 1.1, "score": 2} | tie,
    ]
    assert (answer["total"], answer["publish"]["number"]) == (5.3, 1)
    assert client.get("/v1/bundles/roll").json()["total"] is None


def test_it_takes_the_readers_arguments_and_any_id(client):
    assert client.bundle("bun", exclude=["frank", "mustard"]) == ["ketchup"]
    assert client.bundle("bun", budget=3.1) == ["mustard", "ketchup"]
    assert client.bundle(ODD) == ["burger"]
    assert client.bundle("unknown") == []
    asked = {"cart": ["bun", "frank"], "history": [["secret"]], "exclude": ["mustard"], "size": 3}
    assert ids(client.post(json=asked)) == ["ketchup"]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({"cart": ["secret"] * (MAX_CART + 1)}, "cart: List should have at most 500"),
        ({"cart": [], "history": [["secret"]] * (MAX_HISTORY + 1)}, "history: List should"),
        ({"cart": [], "history": ["secret"]}, "history.0: Input should be a valid array"),
        ({"cart": [], "histroy": []}, "histroy: Extra inputs"),
        ("secret", "body: Input should be an object"),
    ],
)
def test_a_wrong_cart_is_refused_without_being_repeated(client, body, said):
    response = client.post(json=body)
    assert response.status_code == 422
    assert said in response.text and "secret" not in response.text


def test_a_wrong_budget_and_a_large_body_are_refused(client):
    assert {client.get("/v1/bundles/bun", budget=x).status_code for x in (-1, "nan", "x")} == {422}
    assert client.post(data=b" " * (MAX_BODY_BYTES + 1)).status_code == 413


def test_it_describes_and_counts_itself_with_nothing_from_another_host(client):
    page = client.get("/docs").text
    assert "://" not in page
    assert all(client.get(x).ok for x in re.findall(r'(?:src|href)="(.+?)"', page))
    route = client.get("/openapi.json").json()["paths"]["/v1/bundles/{driver_id}"]["get"]
    names = [x["name"] for x in route["parameters"]]
    assert names == ["driver_id", "exclude", "customer_id", "budget"]

    def count():
        name = r'request_seconds_count{route="bundle",status="200"} (\d+)'
        return client.bundle("bun") and int(re.search(name, client.get("/metrics").text)[1])

    assert count() + 1 == count()


def test_it_follows_a_warehouse_and_outlasts_a_damaged_one(store):
    with serving(log := store.folder / "log", "--warehouse", store.warehouse.uri) as client:
        store.say("block", "frank")
        client.until(lambda: client.bundle("bun") == ["mustard", "ketchup"])
        store.build("second", 11, scores=SCORES | {"roll": {"ketchup": 1}}, force=True)
        client.until(lambda: client.bundle("roll") == ["ketchup"])

        (store.folder / "warehouse/rules.json").write_text("{")
        client.until(lambda: client.health()["status"] == "stale")
        assert client.bundle("bun") == ["mustard", "ketchup"]
        assert client.health()["publish"]["number"] == 3
        assert "gotogether_stale 1.0" in client.get("/metrics").text
    assert "the old ones stay" in log.read_text()


def test_it_follows_an_export_and_recovers_from_a_damaged_one(store):
    store.say("export", "--reserves", "--out", file := store.folder / "bundles.parquet")
    with serving(store.folder / "log", "--export", file) as client:
        file.write_bytes(file.read_bytes()[:-100])
        client.until(lambda: "is damaged" in (client.health()["problem"] or ""))
        store.say("block", "frank")
        store.say("export", "--reserves", "--out", file)
        client.until(lambda: client.health()["status"] == "ok")
        assert client.bundle("bun") == ["mustard", "ketchup"]


def test_it_says_why_it_cannot_start(store, gotogether):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = store.command("serve", "--port", taken.getsockname()[1])
    assert (result.code, "--port" in result.err) == (2, True)
    assert "does not exist" in gotogether("serve", "--export", store.folder / "no.parquet").err
