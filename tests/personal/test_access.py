import pytest
from fastapi import HTTPException, Request

from pipelines.errors import UsageError
from pipelines.site.server.access import VARIABLE, Access

TOKEN = "a-token-made-for-this-test"


@pytest.mark.parametrize(
    ("listening_on", "token", "headers", "status"),
    [
        ("127.0.0.1", "", {}, 200),
        ("::1", "", {"host": "[::1]:8000"}, 200),
        ("0.0.0.0", "", {}, 403),
        ("0.0.0.0", "", {"authorization": "Bearer "}, 403),
        ("127.0.0.1", "", {"host": "localhost.example.com"}, 403),
        ("127.0.0.1", "", {"x-forwarded-for": "192.0.2.1"}, 403),
        ("127.0.0.1", TOKEN, {}, 401),
        ("0.0.0.0", TOKEN, {"authorization": f"Bearer {TOKEN[:-1]}é"}, 401),
        ("0.0.0.0", TOKEN, {"authorization": f"Basic {TOKEN}"}, 401),
        ("0.0.0.0", TOKEN, {"authorization": f"bearer {TOKEN}", "host": "example.com"}, 200),
    ],
)
def test_who_may_see_a_customers_bundles(monkeypatch, listening_on, token, headers, status):
    monkeypatch.setenv(VARIABLE, token)
    sent = [(x.encode(), y.encode()) for x, y in ({"host": "localhost:8000"} | headers).items()]
    try:
        Access(listening_on).check(Request({"type": "http", "headers": sent}))
    except HTTPException as refusal:
        assert refusal.status_code == status
    else:
        assert status == 200


def test_a_short_token_is_refused_without_being_repeated(monkeypatch):
    monkeypatch.setenv(VARIABLE, "hunter2")
    with pytest.raises(UsageError, match="16 or more") as error:
        Access("127.0.0.1")
    assert "hunter2" not in str(error.value)
