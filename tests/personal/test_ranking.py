"""From events to offers, in this process, by the code that Spark's tasks run."""

from functools import partial

import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.graphs.config import CartConfig
from pipelines.graphs.periods import DAY, Timeline
from pipelines.personal.activity import Plan, activity_of
from pipelines.personal.bundles import LISTING, Bundles
from pipelines.personal.config import PersonalConfig
from pipelines.personal.history import History
from pipelines.personal.methods import Learner, Recipe
from pipelines.personal.scoring import stores_best
from pipelines.personal.selection import Ranker, varied
from pipelines.personal.trial import run_trial
from tests.small_shops import catalog_of, to_events, to_rows

CONFIG = PersonalConfig(bunca_steps=30)


def bundles_of(lists, products, are_kits=False, restricted=()):
    ids = [[f"{item:04}" for item in items] for items in lists]
    rows = [(f"b{n:03}", None if are_kits else x[0], x) for n, x in enumerate(ids)]
    catalog = catalog_of([f"type{i}" for i in range(products)])
    kinds = {f"{item:04}": "alcohol" for item in restricted}
    return Bundles.of(pl.DataFrame(rows, LISTING, orient="row"), catalog, kinds)


def activity(carts, bundles, known=range(1000)):
    plan = Plan(pl.Series(known), bundles, Timeline(0, 100 * DAY), 10**6, CartConfig())
    return activity_of(to_events(to_rows(carts)), plan)


def offers(carts, bundles, method="ease", **options):
    config = CONFIG.model_copy(update=options)
    history = History.of(activity(carts, bundles), bundles, 30)
    learner = Learner(bundles, history, config, 0, "cpu")
    ranker = Ranker(learner.shortlist, learner.method(Recipe(method)), config)
    return ranker.offers(history), stores_best(bundles, ranker)


products = st.lists(st.integers(0, 7), min_size=1, max_size=4, unique=True)
carts = st.lists(st.tuples(st.integers(1, 4), products), min_size=1, max_size=12)


@settings(max_examples=40)
@given(st.lists(products, min_size=1, max_size=6), carts, st.booleans())
def test_takes_agree_with_a_plain_loop(lists, carts, are_kits):
    carts = [(customer, items, time) for time, (customer, items) in enumerate(carts, 1)]
    found = activity(carts, bundles_of(lists, 8, are_kits), known=[1, 2, 3])
    assert sorted(found.takes.rows()) == sorted(
        (customer, time, number)
        for customer, items, time in carts
        for number, members in enumerate(lists)
        if customer != 4
        and (are_kits or members[0] in items)
        and len({*members} & {*items}) >= min(2, len(members))
    )


def test_a_shared_id_gets_nothing_and_does_not_shift_the_others():
    till = [(1, [n % 8, (n + 3) % 8], 1 + n) for n in range(200)]
    found = activity([*till, (2, [0, 1], 5)], bundles_of([[0, 1], [0, 3]], 8))
    assert found.takes.rows() == [(2, 5, 0)]


def test_restricted_goods_go_only_to_those_who_bought_their_kind():
    bundles = bundles_of([[0, 1], [2, 3], [4, 5]], 7, restricted=[0, 3, 6])
    drinkers = [(customer, [0, 1, 2, 3]) for customer in range(10, 20)]
    for method in ("popular", "ease", "bunca"):
        own, best = offers([*drinkers, (1, [1, 2, 4, 5]), (2, [6])], bundles, method)
        assert list(own.filter(customer=1)["bundle"]) == list(best["bundle"]) == [2]
        assert set(own.filter(customer=2)["bundle"]) == {0, 1, 2}


def test_each_offer_has_a_true_reason_and_repeats_are_few():
    bundles = bundles_of([[0, 1], [2, 3], [4, 5], [6, 7]], 9)
    own, _ = offers([(1, [0, 1, 2, 3, 5]), (1, [0, 1]), (2, [8])], bundles, max_repeats=1)
    assert sorted(own.filter(customer=1).select("reason", "because").rows()) == [
        ("bought_before", 5),
        ("taken_before", None),
        ("taste", None),
    ]
    assert set(own.filter(customer=2)["reason"]) == {"popular"}


@given(st.permutations(range(6)), st.integers(0, 6), st.integers(1, 8), st.floats(0, 5))
def test_variety_only_reorders_and_keeps_the_best_first(order, count, size, variety):
    candidates = np.array([[*order[:count], *[-1] * (7 - count)]])
    likeness = np.random.default_rng(0).random((6, 6))
    chosen = [x for x in varied(candidates, likeness, size, variety)[0] if x >= 0]
    assert len({*chosen} & {*order[:count]}) == len(chosen) == min(size, count)
    assert chosen[:1] == order[: min(count, 1)] and (variety or chosen == order[: len(chosen)])


def test_a_near_copy_makes_way():
    bundles = bundles_of([[0, 1, 2], [1, 0, 2], [3, 4]], 5)
    carts = [(1, [0, 1, 2]), (2, [0, 1, 2]), (3, [3, 4])]
    assert offers(carts, bundles, size=2)[1]["bundle"][1] == 2
    assert offers(carts, bundles, size=2, variety=0)[1]["bundle"][1] != 2


def trial(groups):
    """A customer takes ten bundles at random, from those of their group."""
    random, bundles = np.random.default_rng(0), bundles_of(np.arange(400).reshape(-1, 2), 400)
    carts = [
        (customer, [2 * bundle, 2 * bundle + 1], int(random.integers(1, 100 * DAY)))
        for customer in range(600)
        for bundle in random.choice(np.arange(customer % groups, 200, groups), 10, replace=False)
    ]
    learn = partial(Learner, bundles, config=CONFIG, seed=0, device="cpu")
    return run_trial(activity(carts, bundles), bundles, learn, CONFIG, 0)


def test_the_trial_finds_planted_tastes():
    outcome = trial(groups=10)
    recall = {name: figures["new.recall"] for name, figures in outcome.figures.items()}
    assert recall.pop("popular") < 0.2 and min(recall.values()) > 0.8
    assert outcome.recipe.name in recall


def test_the_trial_finds_nothing_where_later_carts_are_chance():
    assert all(figures["new.recall"] < 0.17 for figures in trial(groups=1).figures.values())
