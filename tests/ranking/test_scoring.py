import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pipelines.graphs.pools import Pool
from pipelines.ranking.scoring import blocks, share_out


def graphs(sizes):
    return Pool(np.repeat(np.arange(len(sizes)), sizes), np.cumsum([0, *sizes[:-1]]))


@given(st.lists(st.integers(1, 20_000), min_size=1, max_size=8), st.integers(1, 16))
def test_every_wanted_driver_is_scored_once_in_a_block_of_one_graph(sizes, tasks):
    pool = graphs(sizes)
    wanted = pool.of % 2 == 0
    shared = share_out(blocks(pool, wanted), tasks)
    work = [block for own in shared for block in own]
    assert np.array_equal(np.concatenate(work), np.flatnonzero(wanted))
    assert all(pool.of[block[0]] == pool.of[block[-1]] for block in work)
    assert len(shared) <= tasks


def test_a_large_graph_is_spread_over_the_tasks():
    pool = graphs([50_000, 100, 100])
    first, second = (sum(map(len, own)) for own in share_out(blocks(pool, pool.of >= 0), 2))
    assert abs(first - second) < 5_000
