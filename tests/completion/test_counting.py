from collections import Counter
from itertools import pairwise, permutations

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from pipelines.completion.counting import CUSTOMER_CAP, Packed, Tally
from pipelines.completion.ease import RIDGE
from pipelines.completion.habits import OF_HABITS, habits
from pipelines.completion.learning import hold_out
from pipelines.completion.questions import History, Question
from pipelines.graphs.carts import to_carts
from pipelines.graphs.edges import OF_PRODUCTS, Counted
from tests.small_shops import to_events, to_rows

CARTS = st.lists(st.lists(st.integers(0, 6), min_size=1, unique=True), min_size=1, max_size=8)
COUNTED = Counted({}, np.ones((7, len(OF_PRODUCTS))), np.zeros((7, 0)))


def packed(carts):
    return Packed.of(to_carts(to_events(to_rows(enumerate(carts, 1))), 30).bought)


def empty_tally():
    return Tally(np.arange(7, 0, -1), np.arange(7))


def entries(table):
    return {(a, b): count for (a, b), count in np.ndenumerate(table) if count}


@given(CARTS, CARTS)
def test_pairs_are_those_of_a_plain_loop_once_other_carts_are_taken_out(carts, others):
    tally = empty_tally()
    tally.add(packed(carts + others))
    tally.add(packed(others), times=-1)
    found = tally.statistics(COUNTED)
    together = Counter(pair for cart in carts for pair in permutations(cart, 2))
    near = Counter(pair for cart in carts for pair in pairwise(cart))
    assert entries(found.together) == entries(found.types_together) == together
    assert entries(found.types_next) == near


def test_a_customer_who_repeats_a_cart_counts_for_a_few():
    rows = to_rows([(1, [0, 1])] * 200 + [(2, [0, 1]), (2, [0, 2])])
    tally = empty_tally()
    tally.add(Packed.of(to_carts(to_events(rows), 30).bought))
    found = tally.statistics(COUNTED)
    for table in (found.together, found.types_together, found.types_next):
        assert table[0, 1:3].tolist() == [CUSTOMER_CAP + 1, 1]


@settings(max_examples=30)
@given(st.lists(CARTS, min_size=1, max_size=5), st.data())
def test_ease_is_a_ridge_regression_on_what_customers_bought_before_they_were_asked(shoppers, data):
    rows = to_rows([(id, cart) for id, own in enumerate(shoppers, 1) for cart in own])
    carts, tally = to_carts(to_events(rows), 30), empty_tally()
    time = np.arange(len(carts.time))
    asked = np.array([*data.draw(st.sets(st.sampled_from(time.tolist()), max_size=3))], int)
    tally.add(Packed.of(carts.bought))
    hold_out(tally, carts, time, -np.inf, asked)
    found = tally.statistics(COUNTED)

    bought = np.zeros((2, len(time), 7))  # by customer, and by cart
    for customer, cart, item, _ in zip(*carts.bought, strict=True):
        if not any(carts.customer[x] == customer and x <= cart for x in asked):
            bought[0, customer, item] = bought[1, cart, item] = 1
    for table, ease, share in zip(bought, found.ease, found.ease_share, strict=True):
        for product in range(7):
            others = table * (np.arange(7) != product)
            fit = Ridge(RIDGE, fit_intercept=False).fit(others, table[:, product])
            assert np.allclose(ease[:-1, product] * share[product], fit.coef_, atol=1e-7)


def test_habits_tell_how_often_how_lately_and_on_which_side_of_the_cart():
    own, _, rows = habits(Question(np.array([5]), History.of([[1, 5, 2], [], [5, 2], [3]])))
    of = {name: dict(zip(own, row, strict=True)) for name, row in zip(OF_HABITS, rows, strict=True)}
    assert np.allclose([np.exp(of["carts"][x]) for x in (1, 2, 3)], [1, 2, 1])
    assert np.allclose([of["recency"][x] ** -2 for x in (1, 2, 3)], [3, 2, 1])
    assert [x for x in (1, 2, 3) if of["after_these"][x]] == [2]
    assert [x for x in (1, 2, 3) if of["before_these"][x]] == [1]
    assert of["beside_last"][2] > of["beside_last"][1] > 0
