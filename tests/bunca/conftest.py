import numpy as np
import pytest
import torch

import bunca

TASTES, GUESTS, BUNDLES, ITEMS = 6, 180, 90, 120


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="session")
def pairs():
    """A planted pattern: guests, bundles and items go together if their ids are equal modulo 6."""
    random = np.random.default_rng(0)

    def draw(rows, columns, each):
        return np.array(
            [
                (row, column)
                for row in range(rows)
                for column in random.choice(np.arange(row % TASTES, columns, TASTES), each, False)
            ]
        )

    taken = draw(GUESTS, BUNDLES, 5)
    held_out = np.arange(len(taken)) % 5 == 0
    return {
        "train": taken[~held_out],
        "tune": taken[held_out],
        "guest_items": draw(GUESTS, ITEMS, 6),
        "bundle_items": draw(BUNDLES, ITEMS, 8),
    }


@pytest.fixture(scope="session")
def data(pairs):
    return bunca.Dataset.from_pairs(**pairs)


@pytest.fixture(scope="session")
def model(data):
    return bunca.fit(data, training=bunca.TrainConfig(max_steps=30))[0]


@pytest.fixture(scope="session")
def to_taste():
    """The share of some guests' 5 best new bundles that follow the planted pattern."""

    def share(scorer, guests):
        ranked = bunca.recommend(scorer, guests, 5, exclude=guests.bundles).bundles
        return np.mean(ranked % TASTES == np.arange(len(guests))[:, None] % TASTES)

    return share
