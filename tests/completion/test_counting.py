from collections import Counter
from itertools import pairwise, permutations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pipelines.completion.counting import Packed, Tally
from pipelines.completion.habits import OF_HABITS, habits
from pipelines.completion.questions import History, Question
from pipelines.graphs.carts import to_carts
from pipelines.graphs.edges import OF_PRODUCTS, Counted
from tests.small_shops import to_events, to_rows

CARTS = st.lists(st.lists(st.integers(0, 6), min_size=1, unique=True), min_size=1, max_size=8)


def packed(carts):
    return Packed.of(to_carts(to_events(to_rows(enumerate(carts, 1))), 30).bought)


def entries(table):
    return {(a, b): count for (a, b), count in np.ndenumerate(table) if count}


@given(CARTS, CARTS)
def test_pairs_are_those_of_a_plain_loop_once_other_carts_are_taken_out(carts, others):
    counted = Counted({}, np.ones((7, len(OF_PRODUCTS))), np.zeros((7, 0)))
    tally = Tally(np.arange(7, 0, -1), np.arange(7), counted)
    tally.add(packed(carts + others))
    tally.add(packed(others), times=-1)
    found = tally.statistics()
    together = Counter(pair for cart in carts for pair in permutations(cart, 2))
    near = Counter(pair for cart in carts for pair in pairwise(cart))
    assert entries(found.together) == entries(found.types_together) == together
    assert entries(found.types_next) == near


def test_habits_tell_how_often_how_lately_and_on_which_side_of_the_cart():
    own, _, rows = habits(Question(np.array([5]), History.of([[1, 5, 2], [], [5, 2], [3]])))
    of = {name: dict(zip(own, row, strict=True)) for name, row in zip(OF_HABITS, rows, strict=True)}
    assert np.allclose([np.exp(of["carts"][x]) for x in (1, 2, 3)], [1, 2, 1])
    assert np.allclose([of["recency"][x] ** -2 for x in (1, 2, 3)], [3, 2, 1])
    assert [x for x in (1, 2, 3) if of["after_these"][x]] == [2]
    assert [x for x in (1, 2, 3) if of["before_these"][x]] == [1]
    assert of["beside_last"][2] > of["beside_last"][1] > 0
