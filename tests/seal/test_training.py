import numpy as np
import pytest
import torch

import seal

QUICK = seal.TrainConfig(epochs=8, batch_size=32, learning_rate=0.01)


def squared_error(outputs, targets):
    return (outputs - targets).square().mean()


@pytest.mark.parametrize("signal", ["direction", "kind", "weight"])
def test_a_pattern_planted_in_the_edges_is_recovered(model_for, signal):
    """Each link has one common neighbour, and only `signal` on one edge tells the classes apart."""
    labels = np.arange(200) % 2
    source, middle, target = np.arange(600).reshape(3, 200)
    flipped = (labels == 1) & (signal == "direction")
    graph = seal.Graph.from_edges(
        600,
        np.r_[source, np.where(flipped, target, middle)],
        np.r_[middle, np.where(flipped, middle, target)],
        np.r_[np.ones(200), 1 - 0.8 * labels * (signal == "weight")],
        np.r_[np.zeros(200, int), labels * (signal == "kind")],
        num_kinds=2,
    )
    links = seal.Links(graph, np.c_[source, target])
    model = model_for(links)
    seal.fit(model, links, labels, config=QUICK)
    assert ((seal.score(model, links)[:, 0] > 0) == labels).all()


def test_features_of_any_scale_are_learnt_with_any_loss(random_links, model_for):
    plain = random_links(600)
    targets = np.c_[plain.node_features[plain.pairs[:, 1], 0], plain.pair_features[:, 1]]
    links = seal.Links(
        plain.graph, plain.pairs, plain.node_features * 1e4 + 1e6, plain.pair_features * 1e-6
    )
    held_out = np.arange(600) >= 500
    history = seal.fit(
        model_for(links, outputs=2),
        links,
        targets,
        config=QUICK,
        loss=squared_error,
        validation=held_out,
    )
    assert history[-1].validation_loss < 0.1 * targets.var()


def test_a_feature_that_never_varied_is_ignored(random_links, model_for):
    links = random_links()
    links.pair_features[:, 0] = 0.1
    model = model_for(links, layers=0)
    seal.fit(model, links, links.pair_features[:, 1])
    before = seal.score(model, links)
    links.pair_features[:, 0] = 50
    np.testing.assert_array_equal(seal.score(model, links), before)


def test_the_seed_fixes_the_model(random_links, model_for):
    links = random_links()

    def scores(seed):
        model = model_for(links, dropout=0.2)
        seal.fit(model, links, links.pair_features[:, 0], config=seal.TrainConfig(seed=seed))
        return seal.score(model, links)

    np.testing.assert_array_equal(scores(1), scores(1))
    assert not np.array_equal(scores(1), scores(2))


def test_a_step_may_span_batches(random_links, model_for, monkeypatch):
    links = random_links()

    def losses():
        history = seal.fit(model_for(links), links, links.pair_features[:, 0])
        return [epoch.train_loss for epoch in history]

    whole = losses()
    monkeypatch.setattr("seal.batches.BATCH_NODES", 300)
    assert losses() == pytest.approx(whole, rel=1e-5)


def test_the_untrained_model_is_kept_if_training_only_hurts(random_links, model_for):
    links, held_out = random_links(), np.arange(200) < 50
    model = model_for(links)
    history = seal.fit(model, links, ~held_out, validation=held_out)
    assert [epoch.epoch for epoch in history] == [0, 1, 2, 3]
    assert history[0].validation_loss == pytest.approx(np.log(2))
    assert not seal.score(model, links).any()


def test_the_best_epoch_is_kept(random_links, model_for):
    links, held_out = random_links(), np.arange(200) < 50
    targets = np.where(held_out, 0.3, 1)[:, None]  # training passes 0.3 on its way to 1
    model = model_for(links)
    config = seal.TrainConfig(epochs=20)
    history = seal.fit(
        model, links, targets, config=config, loss=squared_error, validation=held_out
    )
    losses = [epoch.validation_loss for epoch in history]
    assert 0 < np.argmin(losses) < 20
    kept = np.square(seal.score(model, links) - targets)[held_out].mean()
    assert kept == pytest.approx(min(losses), rel=1e-4)


def test_averaged_weights_follow_the_last_batches_less(random_links, model_for, monkeypatch):
    plain, held_out = random_links(600), np.arange(600) < 100
    links = seal.Links(plain.graph, plain.pairs, pair_features=np.zeros((600, 1)))
    noise = np.where(held_out, 0, np.resize([-1, 1], 600))[:, None]
    config = seal.TrainConfig(epochs=6, batch_size=4, learning_rate=0.05)

    def error():
        model = model_for(links, layers=0)
        history = seal.fit(
            model, links, noise, config=config, loss=squared_error, validation=held_out
        )
        return sum(epoch.validation_loss for epoch in history)

    averaged = error()
    monkeypatch.setattr("seal.training._AVERAGED_SHARE", 1e-9)
    assert averaged < error() / 3


@pytest.mark.parametrize(
    ("targets", "options", "message"),
    [
        (np.ones(200), {"loss": lambda outputs, _: torch.log(outputs).sum()}, "loss is -inf"),
        (np.ones(199), {}, r"targets must have shape \[200\]"),
        (np.full(200, np.nan), {}, r"targets\[0\] is nan"),
        (np.full(200, 2), {}, "targets from 0 to 1"),
        (np.ones((200, 2)), {}, "one target per output"),
        (np.ones(200), {"validation": np.ones(200, bool)}, "no links to train on"),
        (np.ones(200), {"validation": np.arange(200)}, "boolean mask"),
    ],
)
def test_bad_training_stops_with_a_clear_error(random_links, model_for, targets, options, message):
    links = random_links()
    with pytest.raises(seal.SealError, match=message):
        seal.fit(model_for(links), links, targets, **options)
