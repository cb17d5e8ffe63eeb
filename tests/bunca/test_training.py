import math
from dataclasses import replace

import numpy as np
import pytest
import torch

import bunca
from bunca.losses import contrastive_loss, ranking_loss
from bunca.network import Network


def fit(data, device="cpu", *, model=None, **training):
    settings = bunca.BuncaConfig(**model or {}), bunca.TrainConfig(**{"max_steps": 30} | training)
    return bunca.fit(data, *settings, device=device)


def untuned(data):
    return replace(data, tune=data.tune > 1)


@pytest.mark.parametrize(
    "settings",
    [{}, {"views": "cohesive"}, {"views": "coherent"}, {"neighbours": 0}, {"peers": 2}],
    ids=str,
)
def test_the_planted_pattern_is_found(data, to_taste, settings):
    model, _ = fit(data, model={"min_shared": 2} | settings)
    assert to_taste(model, data.guests) > 0.95


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_the_planted_pattern_is_found_on_a_gpu(data, to_taste):
    assert to_taste(fit(data, "cuda")[0], data.guests) > 0.95


@pytest.mark.parametrize("known_by", ["bundles", "items"])
def test_new_guests_are_folded_in(model, to_taste, known_by):
    histories = {"bundles": [], "items": [], known_by: [(n % 6, n) for n in range(18)]}
    guests = bunca.Guests.from_pairs(**histories, num_guests=6, num_bundles=90, num_items=120)
    assert to_taste(model, guests) > 0.95


@pytest.mark.parametrize("views", ["both", "cohesive", "coherent"])
def test_the_exported_model_scores_as_the_network_does(data, views):
    network = Network(data, bunca.BuncaConfig(views=views, peers=2, min_shared=2), dropout=0.2)
    found = network.export().scores(data.guests)
    expected = sum(view.guests @ view.bundles.T for view in network().values())
    np.testing.assert_allclose(found, expected.detach(), atol=1e-5)


def test_a_seed_fixes_the_model_and_leaves_the_global_state_alone(data):
    state = torch.get_rng_state()
    first, again, other = (fit(data, seed=seed, max_steps=3)[0] for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.bundle_vectors, again.bundle_vectors)
    assert not np.allclose(first.bundle_vectors, other.bundle_vectors)
    assert torch.equal(torch.get_rng_state(), state)


def test_training_stops_early_and_keeps_the_best_check(data):
    model, history = fit(data, max_steps=500, check_every=2, patience=3)
    best = max(history, key=lambda check: check.recall + check.ndcg)
    assert history[-1].step == best.step + 6
    ranked = bunca.recommend(model, data.guests, exclude=data.guests.bundles).bundles
    assert bunca.evaluate(ranked, data.tune)[:2] == (best.recall, best.ndcg)
    again, _ = fit(untuned(data), max_steps=best.step)
    np.testing.assert_array_equal(again.bundle_vectors, model.bundle_vectors)


def test_steps_and_time_bound_the_training(data):
    _, history = fit(untuned(data), max_steps=5, check_every=2)
    assert [(check.step, check.recall) for check in history] == [(2, None), (4, None), (5, None)]
    assert [check.step for check in fit(data, max_seconds=1e-9)[1]] == [1]


def test_the_item_that_the_others_depend_on_leads():
    """Those who buy a lens (0), a bag (1) or a strap (3) buy the camera (2). More buy milk (4)."""
    bought = [(guest, item) for guest in range(30) for item in (2, (0, 1, 3)[guest % 3])]
    data = bunca.Dataset.from_pairs(
        train=[(0, 0), (1, 1)],
        guest_items=bought + [(guest, 4) for guest in range(30, 90)],
        bundle_items=[(0, 0), (0, 1), (0, 2), (0, 4), (1, 3), (1, 2), (2, 0), (2, 4)],
        num_bundles=4,
    )
    assert fit(data, max_steps=5)[0].leaders.tolist() == [2, 2, 4, -1]


def test_one_pair_and_no_items_are_enough():
    data = bunca.Dataset.from_pairs(train=[(0, 0)], guest_items=[], bundle_items=[])
    for scorer in (fit(data, max_steps=2)[0], bunca.Ease.fit(data), bunca.Overlap.fit(data)):
        assert bunca.recommend(scorer, data.guests, 2).bundles.tolist() == [[0, -1]]


def test_a_diverging_run_and_a_missing_device_are_errors(data):
    with pytest.raises(bunca.BuncaError, match="Lower the learning rate"):
        fit(data, learning_rate=1e30)
    with pytest.raises(bunca.BuncaError, match="cuda:99"):
        fit(data, "cuda:99")


def test_with_one_negative_the_ranking_loss_is_bpr():
    guests, taken, other = torch.randn(3, 1, 1, 8, generator=torch.Generator().manual_seed(0))
    expected = -torch.sigmoid(guests @ (taken - other).mT).log()
    assert ranking_loss(guests, taken, other, 1).item() == pytest.approx(expected.item(), rel=1e-5)


def test_the_contrastive_loss_wants_views_that_agree_and_rows_that_differ():
    apart, alike = torch.eye(2), torch.ones(2, 2)
    best = contrastive_loss([apart, apart], temperature=0.25)
    assert best.item() == pytest.approx(math.log(1 + math.exp(-4)), rel=1e-4)
    assert contrastive_loss([alike, alike], 0.25).item() == pytest.approx(math.log(2))
    assert contrastive_loss([apart, apart.flip(0)], 0.25) > 1
