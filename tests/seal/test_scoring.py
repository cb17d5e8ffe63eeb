import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import seal


def subset(links, rows, pairs=None):
    pairs = links.pairs if pairs is None else pairs
    return seal.Links(links.graph, pairs[rows], links.node_features, links.pair_features[rows])


@pytest.mark.parametrize("count", [0, 5])
def test_an_untrained_model_outputs_zero(random_links, model_for, count):
    links = random_links(count)
    scores = seal.score(model_for(links, outputs=2), links)
    np.testing.assert_array_equal(scores, np.zeros((count, 2), np.float32), strict=True)


@pytest.mark.parametrize("layers", [0, 2])
def test_a_score_does_not_depend_on_its_batch(random_links, model_for, layers):
    links = random_links(9000)
    model = model_for(links, scrambled=True, layers=layers, dropout=0.5)
    together = seal.score(model, links)
    for rows in ([0], [8999], np.random.default_rng(0).permutation(9000)):
        np.testing.assert_allclose(
            seal.score(model, subset(links, rows)), together[rows], atol=1e-5
        )


@pytest.mark.parametrize("directed", [True, False])
def test_the_order_of_ends_matters_only_with_direction(random_links, model_for, directed):
    links = random_links(directed=directed)
    model = model_for(links, scrambled=True)
    backward = subset(links, slice(None), links.pairs[:, ::-1])
    differs = np.abs(seal.score(model, links) - seal.score(model, backward)) > 1e-4
    assert differs.mean() == pytest.approx(int(directed), abs=0.02)


def test_only_the_result_grows_with_the_links(random_links, model_for):
    links = random_links(100)
    model = model_for(links)
    seal.score(model, links)

    def peak_besides_result(count):
        many = subset(links, np.arange(count) % 100)
        tracemalloc.start()
        result = seal.score(model, many)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak - result.nbytes

    assert peak_besides_result(100_000) < peak_besides_result(20_000) + 200_000


def test_a_non_finite_score_stops_the_run(random_links, model_for):
    links = random_links()
    model = model_for(links, scrambled=True)
    model.pair_scaler.scale.fill_(10)
    links.pair_features[7] = 3e38
    with pytest.raises(seal.SealError, match="score of link 7 is not finite"):
        seal.score(model, links)


def test_links_of_another_form_are_refused(random_links, model_for):
    links = random_links()
    with pytest.raises(seal.SealError, match="node feature columns: 3 and 0"):
        seal.score(model_for(links), seal.Links(links.graph, links.pairs))
    with pytest.raises(seal.SealError, match="directed: True and False"):
        seal.score(model_for(links), random_links(directed=False))


def test_configs_import_nothing_heavy():
    code = "import sys, seal.config; print({'torch', 'numba', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
