"""The cart model is learned in a thread, beside the count."""

import pytest

from pipelines.graphs.co_cart import ShopCarts
from pipelines.stages.completion import CartLearner
from pipelines.warehouse.store import Warehouse


def fail(*_):
    raise ZeroDivisionError


def test_a_failed_count_does_not_leave_the_learner_waiting(gotogether, tmp_path, monkeypatch):
    monkeypatch.setattr(ShopCarts, "count", fail)
    with pytest.raises(ZeroDivisionError):
        gotogether("graphs", "--warehouse", tmp_path, "--set", "sample.scale=0.2")


def test_a_category_is_built_with_the_live_cart_model(gotogether, warehouse, monkeypatch):
    monkeypatch.setattr(CartLearner, "learn", fail)
    result = gotogether("graphs", "--warehouse", warehouse, "--run-id=part", "--category=kitchen")
    assert result.code == 0, result.err
    stored = Warehouse(str(warehouse))
    assert stored.cart_model("part") == stored.cart_model("first") != {}
