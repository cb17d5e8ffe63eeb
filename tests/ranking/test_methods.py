"""The contract that every module of `methods/` keeps."""

import pickle

import numpy as np
import pytest

from pipelines.config import validate
from pipelines.graphs.kinds import Kind, Period
from pipelines.ranking.examples import to_label
from pipelines.ranking.methods import METHODS
from pipelines.ranking.reserves import reserves
from pipelines.stages.stored_graphs import counted_kinds
from tests.small_shops import BUNS, FRANKS

BAKERY, REST = np.arange(3), np.arange(3, 160)


def only_what_it_reads(grocer, method, period):
    estimates = grocer.estimates(period)
    edges = {kind: estimates.graph.counted.edges[kind] for kind in counted_kinds(method)}
    graph = estimates.graph._replace(counted=estimates.graph.counted._replace(edges=edges))
    return type(estimates)(graph, lambda driver, product: product != driver, np.ones(160, bool))


@pytest.fixture(scope="module", params=list(METHODS))
def method(request, grocer):
    config = validate({"model": {"training": {"batch_size": 256}}})
    method = config.ranker(request.param)
    if method.trains_on:
        estimates, later = only_what_it_reads(grocer, method, method.trains_on), None
        if method.trains_on == Period.EARLIER:
            pairs = to_label(estimates, grocer.plan.sales, config.ranking, config.model, 0)
            later = grocer.count({Period.LATER: {Kind.CO_CART: pairs}})[Period.LATER]
        method.model = method.train(estimates, later, seed=0).files
    return method


def test_it_gives_bounded_finite_allowed_reserves_with_an_origin(method, grocer):
    found = reserves(only_what_it_reads(grocer, method, Period.CURRENT), REST, method)
    assert found["score"].is_finite().all()
    assert set(found["driver"]) <= set(REST)
    assert 0 < found["driver"].value_counts()["count"].max() <= method.ranking.reserves
    assert not found.select("driver", "product").is_duplicated().any()
    assert (found["driver"] != found["product"]).all()
    assert not found["origin"].has_nulls()


def test_a_score_is_the_same_on_an_executor_and_in_any_company(method, grocer):
    sent = pickle.loads(pickle.dumps(validate({}).ranker(method.name)))
    sent.model = method.model
    alone = reserves(grocer.estimates(), BAKERY[:1], sent)
    among = reserves(grocer.estimates(), BAKERY, method).filter(driver=BUNS)
    assert alone["product"].to_list() == among["product"].to_list()
    assert alone["score"].to_list() == pytest.approx(among["score"].to_list(), rel=1e-3, abs=1e-7)


def test_a_planted_pair_is_offered_with_its_counts(method, grocer):
    [pair] = (
        reserves(grocer.estimates(), BAKERY, method).filter(driver=BUNS, product=FRANKS).to_dicts()
    )
    assert pair["score"] > 0
    assert (pair["origin"], pair["carts"] > 300, pair["lift"] > 2) == ("co_cart", True, True)
