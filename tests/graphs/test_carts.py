from collections import defaultdict

from hypothesis import given
from hypothesis import strategies as st

from pipelines.graphs.carts import first_time, neighbours, to_carts
from pipelines.inputs.event_kinds import EventKind

VIEW, ADD, PURCHASE, REMOVE, _ = EventKind
MINUTE = 60_000


def steps(lines):
    """Each cart as a list of sets: products that tie are in one set."""
    carts = defaultdict(lambda: defaultdict(set))
    for _, cart, item, step in zip(*lines, strict=True):
        carts[cart][step].add(item)
    return [list(cart.values()) for cart in carts.values()]


def test_a_product_counts_once_where_it_was_first_added(events):
    rows = [(1, 1, 7, 1, -1, ADD), (1, 1, 8, 2, -1, ADD), (1, 1, 7, 3, -1, ADD)]
    rows += [(1, 1, item, 9, -1, PURCHASE) for item in (8, 7, 5)]
    assert steps(to_carts(events(rows), 30).bought) == [[{7}, {8}, {5}]]


def test_a_removed_product_counts_only_if_it_came_back_or_was_paid_for(events):
    story = {
        1: [ADD, REMOVE],
        2: [ADD, REMOVE, ADD],
        3: [ADD, REMOVE, PURCHASE],
        4: [VIEW],
        5: [REMOVE],
    }
    rows = [
        (1, 1, item, 10 * item + i, -1, kind)
        for item in story
        for i, kind in enumerate(story[item])
    ]
    carts = to_carts(events(rows), 30)
    assert steps(carts.bought) == [[{2}, {3}]]
    assert steps(carts.viewed) == [[{4}]]


def test_position_decides_before_time(events):
    assert steps(to_carts(events([(1, 1, 7, 1, 2), (1, 1, 8, 2, 1)]), 30).bought) == [[{8}, {7}]]


def test_events_without_a_cart_are_split_at_pauses_which_a_view_bridges(events):
    times = {1: (1, ADD), 2: (25, VIEW), 3: (50, ADD), 4: (81, ADD)}
    rows = [(1, 0, item, minute * MINUTE, -1, kind) for item, (minute, kind) in times.items()]
    rows.append((2, 0, 9, 2 * MINUTE))
    assert steps(to_carts(events(rows), 30).bought) == [[{1}, {3}], [{4}], [{9}]]


def test_ties_count_on_both_sides(events):
    lines = to_carts(
        events([(1, 1, 1, 0, 1), (1, 1, 2, 0, 2), (1, 1, 3, 0, 2), (1, 2, 4, 0, 1)]), 30
    ).bought
    before, after = neighbours(lines)
    assert (before.tolist(), after.tolist()) == ([0, 2, 2, 0], [2, 1, 1, 0])


def test_a_repeat_purchase_is_not_a_first_time(events):
    carts = to_carts(events([(1, 1, 7, 1), (1, 2, 7, 5), (1, 2, 8, 6), (2, 3, 7, 5)]), 30)
    later = (carts.time >= 5)[carts.bought.cart]
    assert first_time(carts.bought, later).tolist() == [False, False, True, True]


ROW = st.tuples(
    *(st.integers(low, high) for low, high in ((1, 2), (0, 2), (0, 4), (1, 4), (-1, 2), (0, 3)))
)


@given(st.lists(ROW, min_size=1, max_size=25), st.randoms())
def test_the_order_of_rows_is_never_cart_order(events, rows, random):
    first, second = (to_carts(events(x), 30) for x in (rows, random.sample(rows, len(rows))))
    assert steps(first.bought) == steps(second.bought)
    assert steps(first.viewed) == steps(second.viewed)
    assert first.bought.item.tolist() == second.bought.item.tolist()
