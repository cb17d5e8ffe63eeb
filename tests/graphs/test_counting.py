from collections import Counter, defaultdict

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.graphs.edges import CARTS, CUSTOMERS, FOLLOWED, HABIT, PRECEDED
from pipelines.graphs.history import HABIT_PRIOR
from pipelines.graphs.kinds import Kind, Period
from pipelines.graphs.periods import DAY, Timeline
from pipelines.graphs.sparse_rows import Rows
from pipelines.graphs.stored import Codec
from pipelines.tables import GRAPHS
from tests.small_shops import SmallShop, catalog_of, to_rows

# Products 0 to 3 are in one graph, and 4 to 6 in another. 0 and 1 share a type.
PRODUCTS = catalog_of("aabcdef", graph=list("ggggHHH"))


def shop(carts, **options):
    return SmallShop(PRODUCTS, to_rows(carts), **options)


def test_edges_follow_cart_order_and_cross_categories_unless_told_not_to():
    carts = [(customer, [0, 2, 4]) for customer in (1, 2)]
    assert set(shop(carts).edges()) == {(0, 2), (0, 4), (2, 4)}
    assert set(shop(carts, settings={"bundles": {"within_category": True}}).edges()) == {(0, 2)}


def test_one_category_alone_has_the_edges_that_it_has_in_the_whole_shop():
    carts = [(customer, [4, 0, 5, 2]) for customer in (1, 2, 3)]
    leaving = {pair: x for pair, x in shop(carts).edges().items() if pair[0] >= 4}
    assert shop(carts, wanted=[False] * 4 + [True] * 3).edges() == leaving != {}


def test_one_customer_makes_no_edge_and_is_capped_in_any_other():
    robot = [(1, [0, 2, 3])] * 1000
    assert shop(robot).edges() == shop(robot).edges(Kind.TYPE) == {}
    [edge] = shop([*robot, (2, [0, 2])]).edges().values()
    assert (edge[FOLLOWED], edge[CARTS], edge[CUSTOMERS]) == (pytest.approx(3, 1e-3), 1001, 2)


def test_a_type_pools_the_customers_of_its_products():
    pooled = shop([(1, [0, 3]), (2, [1, 3])])
    assert (pooled.edges(), set(pooled.edges(Kind.TYPE))) == ({}, {(0, 3)})


def test_pruning_keeps_what_is_furthest_above_chance():
    carts = [(i, [0, 2, 3] if i < 9 else [0, 3]) for i in range(10)]
    carts += [(i, [5, 3]) for i in range(10, 90)]
    rows = shop(carts).counted[Period.CURRENT].edges[Kind.CO_CART].rows
    assert rows.between(0, 1).columns.tolist() == [2, 3]


def test_a_pair_from_an_old_promotion_counts_at_its_recent_rate():
    steady = [(i, [0, 2], i * DAY) for i in range(1, 365)]
    promotion = [(1000 + i, [0, 3], 60 * DAY) for i in range(150)]
    edges = shop(steady + promotion, timeline=Timeline(0, 365 * DAY)).edges()
    assert (edges[0, 2][FOLLOWED], edges[0, 3][FOLLOWED], edges[0, 3][CARTS]) == (364, 0, 150)


def test_the_earlier_period_knows_nothing_of_later_carts_or_hidden_products():
    carts = [(i, [0, 2, 3], 10) for i in (1, 2)] + [(i, [0, 4], 90) for i in (2, 3)]
    both = shop(carts, timeline=Timeline(0, 100, cutoff=50, hidden=np.arange(7) == 3))
    assert set(both.edges(period=Period.EARLIER)) == {(0, 2)}
    asked = Rows.of(np.array([0, 0]), np.array([2, 4]), np.zeros(2), 7)
    labels = both.count({Period.LATER: {Kind.CO_CART: asked}})[Period.LATER].edges[Kind.CO_CART]
    assert labels.rows.values[:, FOLLOWED].tolist() == [0, 1]  # customer 2 had the driver before


CARTS_WITH_TIES = st.lists(
    st.tuples(st.integers(1, 4), st.dictionaries(st.integers(0, 6), st.integers(0, 2), min_size=1)),
    min_size=1,
    max_size=12,
)


@given(CARTS_WITH_TIES, st.integers(1, 3))
def test_counts_and_habits_match_a_plain_loop_however_customers_are_split(carts, tasks):
    def following(cart):
        return Counter({b: sum(at <= cart[b] for at in cart.values()) - 1 for b in cart})

    repeats = Counter((customer, a) for customer, cart in carts for a in cart)
    in_shop = sum((following(cart) for _, cart in carts), Counter())
    sums, customers = defaultdict(lambda: np.zeros(4)), defaultdict(set)
    for i, (customer, cart) in enumerate(carts):
        others = (x for j, (who, x) in enumerate(carts) if who == customer and j != i)
        elsewhere = sum(map(following, others), Counter())
        for a, b in ((a, b) for a in cart for b in range(7) if a != b):
            weight, after = (
                min(1, 2 / repeats[customer, a]),
                sum(x >= cart[a] for x in cart.values()) - 1,
            )
            usual = elsewhere[b] + HABIT_PRIOR * in_shop[b] / max(in_shop.total(), 1)
            follows, precedes = b in cart and cart[b] >= cart[a], b in cart and cart[b] <= cart[a]
            habit = after * usual / (elsewhere.total() + HABIT_PRIOR)
            sums[a, b] += weight * follows, weight * habit, weight * precedes, follows
            customers[a, b] |= {customer} if follows else set()
    expected = {
        pair: pytest.approx([*sums[pair], len(who)], abs=1e-4)
        for pair, who in customers.items()
        if len(who) > 1 and set(pair) != {0, 1}
    }

    rows = [(who, i + 1, item, 1, at) for i, (who, x) in enumerate(carts) for item, at in x.items()]
    edges = SmallShop(PRODUCTS, rows, tasks=tasks).edges()
    columns = FOLLOWED, HABIT, PRECEDED, CARTS, CUSTOMERS
    assert {pair: [x[i] for i in columns] for pair, x in edges.items()} == expected


def test_the_table_gives_back_the_arrays(grocer):
    codec, counted = Codec(grocer.products, grocer.catalog.pools), grocer.counted[Period.CURRENT]
    table = pl.concat(map(GRAPHS.conform, codec.counted_rows(Period.CURRENT, counted))).reverse()
    read = codec.counted(lambda _, kind: table.filter(kind=kind), Period.CURRENT, [*counted.edges])
    assert np.array_equal(read.products, counted.products)
    for kind, edges in counted.edges.items():
        assert np.array_equal(read.edges[kind].rows.columns, edges.rows.columns)
        assert np.allclose(read.edges[kind].rows.values, edges.rows.values)
        assert np.allclose(read.edges[kind].sources[:, :4], edges.sources[:, :4])
