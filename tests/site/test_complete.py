"""`complete` with a cart model, learned from a shop in which the answers are planted."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.bundles.config import BundleConfig
from pipelines.bundles.rules.model import Block, Rule, Rules
from pipelines.bundles.selection import judge
from pipelines.completion.counting import Packed, Tally
from pipelines.completion.learning import choose_asked, cut, fit_blend
from pipelines.completion.model import Blend, files_of
from pipelines.graphs.carts import to_carts
from pipelines.graphs.kinds import Period
from pipelines.graphs.periods import DAY
from pipelines.site.reader import Reader
from pipelines.site.snapshot import Snapshot, Terms, allowed
from pipelines.stages.completion import CartLearner
from pipelines.tables import RESERVES
from pipelines.warehouse.store import Warehouse
from tests.small_shops import SmallShop, catalog_of, to_events, to_rows

NAMED = ["buns", "franks", "pasta", "sauce", "tofu", "kale", "banana", "wine", "beer"]
NAMES = [*NAMED, *(f"staple {i}" for i in range(30))]
PRODUCTS = catalog_of(
    NAMES,
    product_id=NAMES,
    price=[{"tofu": 9.0}.get(name, 2.0 if name != "buns" else 1.0) for name in NAMES],
    restricted=["alcohol" if name in ("wine", "beer") else None for name in NAMES],
    brand=["green" if name in ("kale", "banana") else None for name in NAMES],
    graph=["bakery" if name == "buns" else "rest" for name in NAMES],
)


def shopping(random):
    """Everyone has staples of their own, and a fifth of customers like both tofu and kale."""
    for customer in range(1, 1501):
        chances = dict.fromkeys(random.choice(NAMES[len(NAMED) :], 2, replace=False), 0.7)
        chances |= {"buns": 0.2, "pasta": 0.2, "banana": 0.5, "wine": 0.05, "beer": 0.05}
        chances |= dict.fromkeys(("tofu", "kale"), 0.4 * (customer % 5 == 0))
        for time in random.integers(1, 100, 6).tolist():
            names = []
            for name in random.permutation([x for x in chances if random.random() < chances[x]]):
                partner = {"buns": "franks", "pasta": "sauce"}.get(name)
                names += [name, partner] if partner and random.random() < 0.6 else [name]
            yield customer, [NAMES.index(name) for name in names], time


@pytest.fixture(scope="module")
def model():
    random, types = np.random.default_rng(0), np.arange(len(NAMES))
    shop = SmallShop(PRODUCTS, rows := to_rows(shopping(random)))
    carts = to_carts(to_events(rows), 30)
    tally = Tally(shop.plan.sales, types)
    tally.add(Packed.of(carts.bought))
    cases = cut(carts, carts.time, choose_asked(carts, carts.time, random), random)
    statistics = tally.statistics(shop.counted[Period.CURRENT])
    blend = fit_blend(statistics, types, cases, 100, random)
    return files_of(statistics, blend, PRODUCTS["product_id"])


def judged(pairs, rules):
    schema = {"driver_id": pl.String, "product_id": pl.String}
    rows = pl.DataFrame(pairs, schema, orient="row").with_columns(score=0.1, origin=pl.lit("type"))
    return allowed(judge(RESERVES.conform(rows), PRODUCTS, rules, BundleConfig(), date.today()))


def reader_of(model, rules=None):
    products, rules = PRODUCTS.sort("product_id").with_columns(slots=4), rules or Rules()
    return Reader(
        Snapshot(judged([("pasta", "sauce")], rules), products, Terms(rules=rules), model)
    )


def ids(offers):
    return [offer.product_id for offer in offers]


def test_a_cart_gets_what_follows_its_latest_product_and_not_the_best_seller(model):
    reader = reader_of(model)
    assert ids(reader.complete(["pasta", "staple 1", "buns"]))[0] == "franks"
    assert reader.complete(["buns", "pasta"])[0][::2] == ("sauce", "predicted")
    assert reader.complete(["buns"])[0][2:] == ("cart", None)
    assert reader.complete(["unknown"]) == []


def test_a_history_brings_what_was_forgotten_and_what_suits_the_customer(model):
    reader, history = reader_of(model), [["staple 3", "staple 7", "tofu"]] * 4
    offers = reader.complete(["staple 3"], history=history)
    assert offers[0][::2] == ("staple 7", "bought_before")
    with_tofu, without = (
        reader.complete(["staple 3"], set(NAMES) - {"kale"}, history=[earlier] * 4)[0]
        for earlier in (history[0], history[0][:2])
    )
    assert with_tofu.source == "taste"
    assert with_tofu.score > 1.5 * without.score
    assert set(ids(reader.complete([], history=history))[:2]) < set(history[0])


def test_a_customers_first_cart_gets_what_is_likely_even_a_best_seller(model):
    assert ids(reader_of(model).complete(["staple 1"], history=[]))[0] == "banana"


def test_restricted_goods_need_their_own_kind_in_the_cart(model):
    reader, history = reader_of(model), [["wine"]] * 5
    for cart in ([], ["buns"]):
        assert "wine" not in ids(reader.complete(cart, size=50, history=history))
    assert "wine" in ids(reader.complete(["buns", "beer"], history=history))


def test_every_offer_is_allowed_on_the_page_of_a_product_in_the_cart(model):
    sheet = [
        Rule(row=2, action="block", driver_id="pasta", product_id="franks"),
        Rule(row=3, action="block", category="Bakery", brand="Green"),
        Rule(row=4, action="block", product_type="staple 0"),
        Rule(row=5, action="match", driver_id="kale", product_type="wine", attribute="brand"),
        Rule(row=6, action="pin", driver_id="tofu", product_id="beer"),
    ]
    rules = Rules(sheet=sheet, blocks=[Block(product_id="x", variants=["sauce"], day=date.today())])
    reader, pages = reader_of(model, rules), judged([(a, b) for a in NAMES for b in NAMES], rules)
    names = st.lists(st.sampled_from(NAMES[:11]), min_size=1, max_size=3)

    @given(names, st.lists(names, max_size=3))
    def check(cart, history):
        offered = set(ids(reader.complete(cart, size=50, history=history)))
        allowed_here = set(pages.filter(pl.col("driver_id").is_in(cart))["product_id"])
        assert offered <= allowed_here - set(cart)
        if len(cart) == 1:
            assert offered >= allowed_here & {id for earlier in history for id in earlier}

    check()
    assert reader.complete(["tofu"], history=[["beer"]])[0][::2] == ("beer", "pinned")
    assert "franks" not in ids(reader.complete(["pasta", "buns"], size=50))


def test_a_build_learns_it_and_an_export_carries_it(gotogether, built, tmp_path):
    gotogether(
        "export", "--warehouse", built, "--reserves", "--out", file := tmp_path / "x.parquet"
    )
    reader, cart = Reader.from_warehouse(built), ["KITCHEN-0001"]
    history = [["PETS-0016"]] * 5  # in a shop where hardly anyone buys a product twice
    offers = reader.complete(cart, size=50, history=history)
    assert ("PETS-0016", "bought_before") in [offer[::2] for offer in offers]
    assert Reader.from_export(file).complete(cart, size=50, history=history) == offers

    pl.read_parquet(file).write_parquet(file)  # as another program would, losing the model
    assert Reader.from_export(file).complete(cart)[0].driver_id == cart[0]


def test_a_run_that_reuses_its_model_keeps_the_live_blend_for_four_weeks(built):
    warehouse = Warehouse(str(built))
    fitted = Blend.load(warehouse.cart_model("first")).fitted_at
    for reuses, days, is_kept in ((True, 27, True), (True, 28, False), (False, 1, False)):
        learner = CartLearner(warehouse, "next", seed=0, reuses=reuses)
        assert bool(learner.live_blend(fitted + days * DAY)) == is_kept


def test_a_run_inherits_the_live_cart_model_only_from_the_same_events(warehouse):
    warehouse = Warehouse(str(warehouse))
    learner = CartLearner(warehouse, "next", seed=0, reuses=True)
    inputs = warehouse.run("first").inputs
    assert not learner.inherit(inputs.model_copy(update={"kept": inputs.kept + 1}))
    assert not warehouse.cart_model("next")
    assert learner.inherit(inputs)
    assert warehouse.cart_model("next") == warehouse.cart_model("first")
