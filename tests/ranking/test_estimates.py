import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.config import validate
from pipelines.ranking.candidates import Pairs, best
from pipelines.ranking.config import RankingConfig
from pipelines.ranking.estimates import Rates
from pipelines.ranking.features import Features
from pipelines.ranking.reserves import reserves
from pipelines.ranking.seal_graph import seal_graph
from tests import small_shops as shop
from tests.small_shops import SmallShop, catalog_of, to_rows

PADDED = validate({}).ranker("padded")


def pairs(*ends):
    return Pairs(*np.array(ends, np.int32).T.copy())


def ranked(estimates, driver):
    return reserves(estimates, np.array([driver]), PADDED).sort("score", descending=True)


def test_a_pair_has_lift_a_shared_habit_has_only_taste_and_a_best_seller_has_neither(grocer):
    estimates = grocer.estimates()
    asked = pairs((shop.BUNS, shop.FRANKS), (shop.TOFU, shop.KALE), (shop.TOFU, shop.BANANA))
    rates = estimates.smoothed(asked, estimates.counts(asked))
    assert rates.lift[0] > 2.5
    assert rates.taste[1] > 2 > 1.3 > rates.lift[1]
    assert rates.taste[2] * rates.lift[2] < 1.2
    assert ranked(estimates, shop.TOFU)["product"][0] == shop.KALE  # the second best


def test_rare_and_new_products_get_the_partner_of_their_article(grocer):
    for driver in (shop.BUNS, shop.RARE_BUNS, shop.NEW_BUNS):
        assert ranked(grocer.estimates(), driver)["product"][0] == shop.FRANKS
    first = ranked(grocer.estimates(), shop.NEW_BUNS).row(0, named=True)
    assert (first["origin"], first["via"], first["carts"]) == ("similar", shop.BUNS, None)


def test_a_matching_title_is_a_candidate_though_neither_ever_sold(grocer):
    found = grocer.estimates().shortlist(np.array([shop.BLAZER]), RankingConfig(candidates=2))
    assert found.product[0] == shop.ITS_TROUSERS


def test_customers_with_one_cart_are_compared_with_the_whole_shop():
    carts = [(i, [i % 10, 10 + i % 10]) for i in range(1, 500)]
    estimates = SmallShop(catalog_of("abcdefghijklmnopqrst"), to_rows(carts)).estimates()
    rates = estimates.smoothed(pairs((0, 10)), estimates.counts(pairs((0, 10))))
    assert rates.taste[0] == pytest.approx(1, abs=0.01)
    assert ranked(estimates, 0).row(0, named=True)["habit_lift"] is None
    assert rates.lift[0] > 4


def test_no_place_goes_to_what_selection_would_refuse_or_to_an_accessorys_main_product():
    columns = {"price": [10.0, 10, 51, 10, None, 10, 20], "withheld": [None] * 5 + ["free", None]}
    products = catalog_of("aabcdef", available=[True] * 3 + [False] + [True] * 3, **columns)
    carts = [(i, [0, 1, 2, 3, 4, 5, 6] if i < 4 else [6, 0]) for i in range(60)]
    assert ranked(SmallShop(products, to_rows(carts)).estimates(), 0)["product"].to_list() == [4]


@given(*[st.floats(0.01, 20)] * 2, st.floats(0, 1))
def test_a_score_is_positive_only_above_chance(taste, lift, habit_share):
    score = Rates(0.01, taste, lift).score(RankingConfig(habit_share=habit_share))
    assert score <= 0 or taste * lift > 1
    assert abs(score) <= 0.01 * max(taste * lift, taste, 1)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3), st.integers(-5, 5))))
def test_the_best_are_those_that_a_plain_loop_takes(rows):
    rows, expected = sorted(rows, key=lambda row: row[0]), []
    for i in sorted(range(len(rows)), key=lambda i: (rows[i][0], -rows[i][2])):
        taken = [rows[j][1] for j in expected if rows[j][0] == rows[i][0]]
        expected += [i] * (len(taken) < 3 and taken.count(rows[i][1]) < 2)
    driver, group, scores = np.array(rows, np.int32).reshape(-1, 3).T.copy()
    assert best(driver, group, scores.astype(np.float32), 2, 3).tolist() == expected


def test_features_are_finite_and_say_what_their_names_do(grocer):
    asked = pairs(
        (shop.BUNS, shop.FRANKS), (shop.NEW_BUNS, shop.FRANKS), (shop.BLAZER, shop.ITS_TROUSERS)
    )
    columns, _ = Features(grocer.estimates()).of_pairs(asked)
    assert all(np.isfinite(values).all() for values in columns.values())
    assert (columns["co_cart_followed"] > 0).tolist() == [True, False, False]
    assert (columns["article_lift"] > 0.5).tolist() == [True, True, False]
    assert (columns["shared_words"] > 0.3).tolist() == [False, False, True]
    assert columns["same_graph"].tolist() == [False, False, True]


def test_seal_sees_a_new_product_tied_through_its_article_to_the_partner(grocer):
    estimates = grocer.estimates()
    graph = seal_graph(estimates, Features(estimates), 0)
    edges = set(zip(graph.nodes[graph.sources], graph.nodes[graph.targets], strict=True))
    article = len(grocer.products) + grocer.catalog.pools.article.of[shop.NEW_BUNS]
    assert {(shop.NEW_BUNS, article), (article, shop.FRANKS), (shop.BUNS, shop.FRANKS)} <= edges
    assert set(estimates.shortlist(np.arange(3), RankingConfig()).product) <= set(graph.nodes)
    assert 0 < graph.weights.min() <= graph.weights.max() <= 1
