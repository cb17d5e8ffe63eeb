"""EASE, item overlap, popularity and their blend; and what every scorer must do."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.sparse import eye_array

import bunca


@pytest.fixture(scope="module")
def scorers(data, model):
    parts = {
        "bunca": model,
        "ease": bunca.Ease.fit(data),
        "overlap": bunca.Overlap.fit(data),
        "popularity": bunca.Popularity.fit(data),
    }
    return parts | {"blend": bunca.Blend(parts, dict.fromkeys(parts, 0.2))}


@pytest.fixture(params=["bunca", "ease", "overlap", "popularity", "blend"])
def scorer(request, scorers):
    return scorers[request.param]


def test_a_score_does_not_depend_on_the_other_guests_or_on_earlier_calls(scorer, data):
    together = scorer.scores(data.guests)
    assert together.dtype == np.float32
    expected = together[[7, 3]]
    together[:] = 0
    np.testing.assert_allclose(scorer.scores(data.guests[np.array([7, 3])]), expected, atol=1e-5)


def test_a_saved_scorer_scores_the_same(scorer, data, tmp_path):
    bunca.save(scorer, tmp_path / "model")
    loaded = bunca.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.scores(data.guests), scorer.scores(data.guests))


def test_histories_with_other_numbering_are_refused(scorer):
    guests = bunca.Guests.from_pairs(bundles=[], items=[], num_guests=1, num_bundles=3, num_items=3)
    with pytest.raises(bunca.BuncaError, match="Build them with num_bundles=90"):
        scorer.scores(guests)


@pytest.mark.parametrize("name", ["ease", "overlap", "blend"])
def test_the_planted_pattern_is_found(scorers, name, data, to_taste):
    assert to_taste(scorers[name], data.guests) > 0.95


def test_ease_is_a_ridge_regression_of_each_kept_bundle_on_the_other_columns(data):
    config = bunca.EaseConfig(max_bundles=12, max_items=7, item_weight=0.5, l2=3)
    ease = bunca.Ease.fit(data, config)
    taken, bought = data.guests.bundles.toarray(), data.guests.items.toarray()
    assert sorted(taken.sum(axis=0)[ease.bundles]) == sorted(taken.sum(axis=0))[-12:]
    columns = np.hstack([taken[:, ease.bundles], 0.5 * bought[:, ease.items]])
    expected = np.zeros_like(taken)
    for place, bundle in enumerate(ease.bundles):
        others = np.delete(columns, place, axis=1)
        weights = np.linalg.solve(others.T @ others + 3 * np.eye(18), others.T @ taken[:, bundle])
        expected[:, bundle] = others @ weights
    np.testing.assert_allclose(ease.scores(data.guests), expected, atol=1e-5)


def test_a_blend_combines_scorers_that_each_know_half_and_leaves_out_a_harmful_one(data):
    truth = data.tune.toarray()
    noise = np.random.default_rng(0).random(truth.shape, np.float32) / 10
    even = (np.arange(truth.shape[1]) % 2 == 0).astype(np.float32)
    tables = {"even": truth * even + noise, "odd": 1000 * truth * (1 - even), "wrong": -truth}
    scorers = {
        name: SimpleNamespace(scores=lambda guests, table=table: table[guests.items.indices])
        for name, table in tables.items()
    }
    guests = bunca.Guests(data.guests.bundles, eye_array(len(truth), format="csr"))
    blend = bunca.Blend.fit(scorers, guests, data.tune)
    assert blend.weights["wrong"] == 0
    assert sum(blend.weights.values()) == pytest.approx(1)
    assert bunca.evaluate(bunca.recommend(blend, guests, 1).bundles, data.tune).recall == 1


def test_a_blend_needs_tune_pairs(scorers, data):
    with pytest.raises(bunca.BuncaError, match="tune pairs"):
        bunca.Blend.fit(scorers, data.guests, data.tune * 0)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("weights.safetensors", "cut short"),
        ("model.json", json.dumps({"format_version": 2})),
        ("model.json", json.dumps({"format_version": 1, "scorer": {"kind": "Path", "fields": 1}})),
        ("model.json", json.dumps({"format_version": 1, "scorer": None})),
    ],
)
def test_a_damaged_model_is_refused(model, tmp_path, name, content):
    bunca.save(model, tmp_path)
    (tmp_path / name).write_text(content)
    with pytest.raises(bunca.BuncaError, match="Cannot load a model"):
        bunca.load(tmp_path)


def test_a_foreign_scorer_is_not_saved(tmp_path):
    with pytest.raises(bunca.BuncaError, match="Cannot save a SimpleNamespace"):
        bunca.save(bunca.Blend({"mine": SimpleNamespace()}, {"mine": 1}), tmp_path)
    assert not list(tmp_path.iterdir())
