import numpy as np

from pipelines.graphs.cleaning import automatic_add_ons, clean, large_cart_size, without_bursts
from pipelines.graphs.config import CartConfig
from pipelines.graphs.periods import DAY
from pipelines.graphs.sales import Sales, weekly_sales
from pipelines.inputs.event_kinds import EventKind
from tests.small_shops import to_events, to_rows

END = 364 * DAY


def cleaned(carts, more_rows=()):
    rows = [*to_rows(carts), *more_rows]
    return clean(to_events(rows), len(rows), CartConfig())


def weeks(carts):
    return ((END - carts.time) // (7 * DAY)).astype(np.int32)


def sales(carts, more_rows=()):
    shop = cleaned(carts, more_rows)
    return Sales(weekly_sales(shop, weeks(shop.carts)), 40)


def ordinary(count=4000, customers=1500):
    random = np.random.default_rng(0)
    return [
        (random.integers(1, customers), random.permutation(20)[: 1 + i % 3], 1 + END * i // count)
        for i in range(count)
    ]


def returns(item, times):
    return [(customer, 0, item, time, -1, EventKind.RETURN) for customer, time in times]


def test_a_return_undoes_its_customers_latest_purchase_before_it():
    carts = [(1, [7, 8], 1), (1, [7, 9], 2), (1, [7], 4 * DAY), (2, [7], 2)]
    shop = cleaned(carts, returns(7, [(1, DAY)]))
    assert shop.carts.bought.item.tolist() == [7, 8, 9, 7, 7]


def test_a_shared_id_becomes_anonymous_carts_and_a_robot_does_not():
    till = [(9999, items, time) for _, items, time in ordinary(1000)]
    robot = [(8888, [1, 2], 1 + day * DAY) for day in range(364)] * 3
    shop = cleaned(ordinary() + till + robot)
    assert shop.counts["shared_id_carts"] == shop.carts.anonymous.sum() == 1000
    assert np.sort(np.bincount(shop.carts.customer))[-2:].tolist()[1] == len(robot)
    assert np.array_equal(shop.carts.bought.customer, shop.carts.customer[shop.carts.bought.cart])


def test_an_add_on_is_beside_anything_unlike_an_accessory_or_a_best_seller():
    carts = [
        (who, [*items, 30] + [31] * int(items[0] < 8) + [32] * (i % 2), time)
        for i, (who, items, time) in enumerate(ordinary())
    ]
    carts += [(5000 + i, [32]) for i in range(200)]
    assert automatic_add_ons(cleaned(carts).carts, 0.33).tolist() == [30]


def test_a_few_wholesale_orders_are_large_and_a_grocers_usual_cart_is_not():
    wholesale = [(5000 + i, range(150)) for i in range(40)]
    assert large_cart_size(cleaned(ordinary() + wholesale).carts) == 10
    assert large_cart_size(cleaned([(i, range(2 + i % 30)) for i in range(300)]).carts) > 31


def test_what_has_stopped_faded_or_comes_back_is_withheld_and_a_slow_seller_is_not():
    stopped, seasonal, dud, slow, new, in_season = range(20, 26)
    carts = ordinary() + [(5000 + i, [stopped], (1 + i) * DAY) for i in range(280)]
    carts += [(6000 + i, [seasonal], (170 + i % 30) * DAY) for i in range(900)]
    carts += [(1, [seasonal], day * DAY) for day in range(205, 364, 12)]
    carts += [(7000 + i, [dud, 3], (1 + 10 * i) * DAY) for i in range(36)]
    carts += [(2, [slow], day * DAY) for day in (20, 150, 300)]
    carts += [(8000 + i, [in_season], (350 + i % 14) * DAY) for i in range(20)]
    came_back = returns(dud, [(7000 + i, (3 + 10 * i) * DAY) for i in range(30)])
    shop = sales(carts, came_back)
    found = {
        name: np.flatnonzero(x).tolist()
        for name, x in shop.withheld(CartConfig(), True)._asdict().items()
    }
    assert found["returned"] == [dud]
    assert set(found["stopped_selling"]) == {stopped}
    assert set(found["out_of_season"]) - {stopped} == {seasonal}
    assert shop.carts[new] == 0
    assert not shop.withheld(CartConfig(), is_dated=False).stopped_selling.any()


def test_a_burst_of_new_accounts_is_dropped_unless_every_account_is_new_or_regulars_join_in():
    burst = [(5000 + i, [0, 30], END - DAY) for i in range(400)]
    bursts = sales(ordinary() + burst).bursts(30)
    assert bursts[:, :2].tolist() == [[0, 0], [30, 0]]
    carts = cleaned(ordinary() + burst).carts
    kept = without_bursts(carts, weeks(carts), bursts).bought
    assert len(kept.item) == len(carts.bought.item) - 800

    regulars = [(i, [0, 30], END - DAY) for i in range(1, 1400)]
    assert not len(sales(ordinary() + burst + regulars).bursts(30))
    assert not len(sales(ordinary(customers=10**9) + burst).bursts(30))
