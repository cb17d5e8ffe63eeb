import numpy as np
import pytest
import torch

from pipelines.config import Config, flatten, validate
from pipelines.graphs.kinds import Kind, Period
from pipelines.ranking.config import ModelConfig, RankingConfig
from pipelines.ranking.examples import later_carts, to_label
from pipelines.ranking.loss import poisson_loss
from pipelines.ranking.provenance import misfit, stamped
from tests.small_shops import BUNS, FRANKS


def examples(grocer, **settings):
    earlier, config = grocer.estimates(Period.EARLIER), ModelConfig(**settings)
    pairs = to_label(earlier, grocer.plan.sales, RankingConfig(), ModelConfig(), 0)
    later = grocer.count({Period.LATER: {Kind.CO_CART: pairs}})[Period.LATER]
    return list(later_carts(earlier, later, config, 0))


def test_a_label_is_the_later_rate_and_validation_takes_whole_drivers(grocer):
    bakery, rest = examples(grocer)
    is_pair = (bakery.graph.nodes[bakery.links] == (BUNS, FRANKS)).all(axis=1)
    [(followed, habit, chance, *_)] = bakery.targets[is_pair]
    assert followed == pytest.approx(0.5, abs=0.1)
    assert followed > 2 * max(habit, chance)
    assert rest.validation.any()
    assert not set(rest.links[rest.validation, 0]) & set(rest.links[~rest.validation, 0])


def test_links_are_sampled_down_to_the_limit(grocer):
    assert 1500 < sum(len(part.links) for part in examples(grocer, max_links=2000)) < 2100
    earlier, sales = grocer.estimates(Period.EARLIER), grocer.plan.sales
    labelled = to_label(earlier, sales, RankingConfig(), ModelConfig(max_links=1000), 0)
    assert 0 < len(labelled.columns) < 1500


def test_the_loss_is_least_at_the_true_factors():
    chance, taste, lift = 0.01, 2.0, 3.0
    targets = torch.tensor([[chance * taste * lift, chance * taste, chance, 1, 0.001, 1, 1]])
    outputs = torch.zeros(1, 3, requires_grad=True)
    optimiser = torch.optim.Rprop([outputs], 0.1)
    for _ in range(150):
        optimiser.zero_grad()
        poisson_loss(outputs, targets).backward()
        optimiser.step()
    found = (outputs.exp() * targets[:, 4:]).detach().numpy()[0]
    assert np.allclose(found, [chance, taste, lift], rtol=0.02)


def test_a_model_fits_only_the_graph_settings_and_features_that_it_was_trained_with():
    model = stamped({"model.json": b"{}"}, flatten(Config()))
    assert misfit(model, flatten(validate({"bundles": {"size": 2}, "seed": 5}))) is None
    other = flatten(validate({"graphs": {"taste_dimensions": 0}}))
    assert misfit(model, other) == "it was trained with graphs.taste_dimensions=32, not 0"
    assert "features" in misfit({"model.json": b"{}"}, flatten(Config()))
