import gzip

import networkx as nx
import numpy as np
import pytest

import seal
from seal.__main__ import main
from seal.edgelist import read_pairs
from seal.undirected import choose_hops, draw_examples

CLIQUES = [(u, v) for u in range(40) for v in range(u) if u // 5 == v // 5]


@pytest.fixture
def run(tmp_path):
    def command(edges, pairs, *options):
        for name, text in (("edges", edges), ("pairs", pairs)):
            (tmp_path / name).write_text(text)
        files = [f"--{name}={tmp_path / name}" for name in ("edges", "pairs", "out")]
        return main([*files, *options])

    return command


def lines(pairs, stride=1):
    return "".join(f"{u * stride} {v * stride}\n" for u, v in pairs)


@pytest.mark.parametrize("stride", [1, 10**12])
def test_missing_edges_outscore_other_pairs(run, tmp_path, stride):
    missing, others = CLIQUES[::10], [(0, 7), (12, 33), (39, 2), (5, 40)]
    edges = [edge for edge in CLIQUES if edge not in missing]
    assert run(lines(edges, stride), lines(missing + others, stride)) == 0
    scores = np.loadtxt(tmp_path / "out")
    assert len(scores) == 12
    assert scores[:8].min() > scores[8:].max()


def test_repeats_loops_and_order_change_nothing(run, tmp_path):
    def output(edges, seed):
        assert run(lines(edges), "0 9\n3 4\n", f"--seed={seed}", "--device=cpu") == 0
        return (tmp_path / "out").read_text()

    edges = CLIQUES[:20]
    untidy = [(3, 3), *((v, u) for u, v in reversed(edges)), *edges[:5]]
    assert output(edges, seed=1) == output(untidy, seed=1) != output(edges, seed=2)


@pytest.mark.parametrize(
    "content",
    [
        b"0 1\n2 30",
        b"0.0 1.0\n2.0 30.0\n",
        b"\xef\xbb\xbf0\t1\r\n2\t30\r\n",
        b"# from to\n\n 0, 1 # first\r2,30,\n,\n",
        b'"0";"1"\n"2";"30"\n',
    ],
)
def test_spellings_of_an_edge_list(tmp_path, content):
    (tmp_path / "edges").write_bytes(content)
    assert read_pairs(tmp_path / "edges").tolist() == [[0, 1], [2, 30]]


def test_a_gzip_file_is_unpacked_if_it_is_whole(tmp_path):
    path, packed = tmp_path / "edges.txt.gz", gzip.compress(b"0 1\r\n2 30\r\n")
    path.write_bytes(packed)
    assert read_pairs(path).tolist() == [[0, 1], [2, 30]]
    for broken in (packed[:-9], b"0 1\n", packed[:10] + b"\xff" * 20):
        path.write_bytes(broken)
        with pytest.raises(seal.SealError, match="not a whole gzip file"):
            read_pairs(path)


@pytest.mark.parametrize(
    ("edges", "pairs", "message"),
    [
        ("0 1\n2\n", "0 1", "edges, line 2: expected two ids"),
        ("from,to\n0,1\n", "0 1", "Put # before a header"),
        ("0 1 0.5\n", "0 1", "found '0 1 0.5'"),
        ("0 1\n", "# ids\n-1 2", "pairs, line 2"),
        ("0 1\n", "0 1\n2 2", "line 2: node 2 is paired with itself"),
        ("# nothing\n", "0 1", "no edge"),
        ("0 1\n1 2\n0 2", "0 1", "no non-edges"),
    ],
)
def test_bad_input_is_explained(run, tmp_path, capsys, edges, pairs, message):
    assert run(edges, pairs) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_an_input_is_never_overwritten(run, tmp_path):
    assert run(lines(CLIQUES), "0 9\n", f"--out={tmp_path / 'pairs'}") == 1
    assert (tmp_path / "pairs").read_text() == "0 9\n"


def test_examples_are_labelled_truthfully():
    examples, labels = draw_examples(40, np.array(CLIQUES), 500, np.random.default_rng(0))
    assert labels.mean() == 0.5
    assert ((examples[:, 0] // 5 == examples[:, 1] // 5) == labels).all()


@pytest.mark.parametrize(("plain", "hops"), [(nx.cycle_graph(99), 5), (nx.star_graph(98), 1)])
def test_hops_suit_the_graph(plain, hops):
    graph = seal.Graph.from_edges(99, *np.transpose(plain.edges), directed=False)
    assert choose_hops(graph, np.array([(1, 50)]), size_limit=100).hops == hops
