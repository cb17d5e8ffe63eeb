"""Speed of `seal` against the usual implementation, in CPU time on one thread.

    python benchmarks/seal_speed.py [--products FILE] [--plain FILE HOPS]... [--memory]

Graphs are synthetic unless named. Both sides are checked to cut the same subgraphs.
"""

import argparse
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import NamedTuple

import numpy as np
import psutil
import torch
from scipy.sparse import csr_matrix
from seal_baseline import Baseline, Dgcnn
from torch_geometric.data import Data

import seal
from seal.batches import Batcher
from seal.edgelist import read_pairs
from seal.scoring import split_rows

CAPPED = seal.SealConfig(hops=1, max_neighbours=10, hidden=32, layers=2)
NARROW = CAPPED.model_copy(update={"hidden": 16})
"""The width that the pipeline uses."""
NODE_FEATURES, PAIR_FEATURES = 8, 50
LINKS, BASELINE_LINKS, ROUNDS = 100_000, 512, 5

random = np.random.default_rng(0)


class Edges(NamedTuple):
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    kinds: np.ndarray

    @property
    def num_nodes(self) -> int:
        return int(max(self.sources.max(), self.targets.max())) + 1

    def graph(self, directed: bool = True) -> seal.Graph:
        return seal.Graph.from_edges(self.num_nodes, *self, num_kinds=2, directed=directed)

    def symmetric_matrix(self) -> csr_matrix:
        weights = self.weights.astype(np.float32) * (self.sources != self.targets)
        shape = (self.num_nodes, self.num_nodes)
        matrix = csr_matrix((weights.astype(float), (self.sources, self.targets)), shape=shape)
        return matrix + matrix.T


def synthetic_products(num_nodes: int, degree: int) -> Edges:
    """Categories of 2,000: 3 edges in 4 lead to popular products, the rest to 50 look-alikes."""
    sources = np.repeat(np.arange(num_nodes), degree)
    similar = random.random(len(sources)) < 0.25
    draw = random.random(len(sources))
    targets = np.where(
        similar, sources // 50 * 50 + 50 * draw, sources // 2000 * 2000 + 2000 * draw**5
    )
    weights = 1 - random.random(len(sources), np.float32)
    return Edges(sources, targets.astype(int), weights, similar.view(np.uint8))


def plain(pairs: np.ndarray) -> Edges:
    return Edges(*pairs.T, np.ones(len(pairs)), np.zeros(len(pairs), int))


def draw_pairs(edges: Edges, count: int) -> np.ndarray:
    """Half edges and half random pairs, shuffled."""
    chosen = random.integers(len(edges.sources), size=count)
    pairs = np.stack([edges.sources[chosen], edges.targets[chosen]], axis=1).astype(np.int32)
    pairs[::2] = random.integers(edges.num_nodes, size=pairs[::2].shape)
    loops = pairs[:, 0] == pairs[:, 1]
    pairs[loops, 1] = (pairs[loops, 1] + 1) % edges.num_nodes
    return pairs


def model_and_links(
    graph: seal.Graph,
    pairs: np.ndarray,
    pair_features: int = PAIR_FEATURES,
    config: seal.SealConfig = CAPPED,
) -> tuple[seal.Seal, seal.Links]:
    model = seal.Seal(
        config,
        num_kinds=2,
        node_features=[f"node_{column}" for column in range(NODE_FEATURES)],
        pair_features=[f"pair_{column}" for column in range(pair_features)],
    )
    shapes = (graph.num_nodes, NODE_FEATURES), (len(pairs), pair_features)
    return model, seal.Links(graph, pairs, *(random.random(shape, np.float32) for shape in shapes))


def rates(*jobs: tuple[int, Callable[[], object]]) -> np.ndarray:
    """Each job's links per CPU second: the median of rounds that take turns, after a warm-up."""
    rounds = []
    for _ in range(ROUNDS + 1):
        for links, job in jobs:
            start = time.process_time()
            job()
            rounds.append(links / (time.process_time() - start))
    return np.median(np.reshape(rounds, (-1, len(jobs)))[1:], axis=0)


def report(name: str, ours: float, usual: float) -> None:
    print(f"{name}: {ours:,.0f} links/s against {usual:,.0f}, {ours / usual:.1f} times", flush=True)


def check_same_subgraphs(baseline: Baseline, graph: seal.Graph, pairs: np.ndarray) -> str:
    """Stop unless nodes, labels and edges agree, and describe the subgraphs' size."""
    sizes = []
    for pair in pairs[:BASELINE_LINKS]:
        (ours,) = seal.extract(graph, [pair], baseline.config)
        usual = baseline.subgraph(*pair.tolist())
        ids = usual.node_id.numpy()
        found = (
            set(zip(ours.nodes.tolist(), ours.labels().tolist(), strict=True)),
            set(map(frozenset, ours.nodes[np.stack([ours.owners, ours.others])].T.tolist())),
        )
        expected = (
            set(zip(ids.tolist(), usual.z.tolist(), strict=True)),
            set(map(frozenset, ids[usual.edge_index.numpy()].T.tolist())),
        )
        if found != expected:
            raise SystemExit(f"The two sides cut different subgraphs for {pair}.")
        sizes.append((len(ours.nodes), len(ours.weights)))
    return "{:.0f} nodes, {:.0f} edges".format(*np.mean(sizes, axis=0))


def as_pyg_batches(links: seal.Links) -> Iterator[Data]:
    for batch in seal.extract(links.graph, links.pairs, CAPPED):
        edges = torch.from_numpy(np.stack([batch.owners, batch.others]).astype(np.int64))
        yield Data(
            x=torch.from_numpy(links.node_features[batch.nodes]),
            z=torch.from_numpy(batch.labels()),
            edge_index=torch.cat([edges, edges.flip(0)], dim=1),
            edge_weight=torch.from_numpy(batch.weights).repeat(2),
            batch=torch.repeat_interleave(torch.from_numpy(np.diff(batch.node_offsets))),
        )


def compare_capped(edges: Edges) -> None:
    graph, pairs = edges.graph(), draw_pairs(edges, LINKS)
    model, links = model_and_links(graph, pairs)
    narrow, _ = model_and_links(graph, pairs, config=NARROW)
    some = seal.Links(graph, pairs[:4096], links.node_features)
    baseline = Baseline(edges.symmetric_matrix(), links.node_features, CAPPED)
    dgcnn = Dgcnn(NODE_FEATURES, kept_nodes=22)
    size = check_same_subgraphs(baseline, graph, pairs)
    print(f"Product graph of {graph.num_nodes:,} nodes; subgraphs of {size}")
    targets, training = np.arange(LINKS) % 2, seal.TrainConfig(epochs=1)
    ours, narrower, usual, same_model, trained, *halves = rates(
        (LINKS, lambda: seal.score(model, links)),
        (LINKS, lambda: seal.score(narrow, links)),
        (BASELINE_LINKS, lambda: dgcnn.score(baseline.batches(pairs[:BASELINE_LINKS]))),
        (len(some), lambda: dgcnn.score(as_pyg_batches(some))),
        (LINKS, lambda: seal.fit(model, links, targets, config=training)),
        *scoring_halves(model, links),
    )
    report("  scoring, each with its own model", ours, usual)
    report("  the same, with layers of width 16", narrower, usual)
    report("  scoring, both with DGCNN", same_model, usual)
    print(f"  training: {trained:,.0f} links/s")
    for name, rate in zip(("batches alone", "the network alone"), halves, strict=True):
        report(f"  {name}", rate, usual)


def scoring_halves(model: seal.Seal, links: seal.Links) -> list[tuple[int, Callable[[], object]]]:
    """Jobs for `rates` that bound scoring: making batches, and the network on ready ones."""
    batcher = Batcher(links, model.config, model.node_scaler, torch.device("cpu"))
    ready = list(batcher.stream([np.arange(LINKS // 5)]))
    return [
        (LINKS, lambda: deque(batcher.stream(split_rows(range(LINKS), 8192)), 0)),
        (LINKS // 5, torch.inference_mode()(lambda: deque(map(model, ready), 0))),
    ]


def compare_uncapped(name: str, edges: Edges, hops: int) -> None:
    config = seal.SealConfig(hops=hops, max_neighbours=None)
    graph, pairs = edges.graph(directed=False), draw_pairs(edges, LINKS // 5)
    baseline = Baseline(edges.symmetric_matrix(), np.empty((graph.num_nodes, 0)), config)
    size = check_same_subgraphs(baseline, graph, pairs)
    ours, usual = rates(
        (len(pairs), lambda: deque((b.labels() for b in seal.extract(graph, pairs, config)), 0)),
        (BASELINE_LINKS, lambda: [baseline.subgraph(*p) for p in pairs[:BASELINE_LINKS].tolist()]),
    )
    report(f"Uncapped extraction, {name}, hops={hops} ({size})", ours, usual)


def measure_hub(neighbours: int = 1_000_000) -> None:
    """Score the same sources against a node tied to every other, and against ordinary nodes."""
    products, hub = synthetic_products(neighbours, 10), neighbours
    spokes = plain(np.stack([np.arange(neighbours), np.full(neighbours, hub)], axis=1))
    spokes = spokes._replace(weights=1 - random.random(neighbours))
    graph = Edges(*map(np.concatenate, zip(products, spokes, strict=True))).graph()
    pairs = draw_pairs(products, LINKS // 2)
    model, ordinary = model_and_links(graph, pairs)
    _, to_hub = model_and_links(graph, np.stack([pairs[:, 0], np.full(len(pairs), hub)], axis=1))
    speeds = rates(
        (len(pairs), lambda: seal.score(model, to_hub)),
        (len(pairs), lambda: seal.score(model, ordinary)),
    )
    report(f"Links to a hub of {graph.degrees[hub]:,} neighbours against ordinary links", *speeds)


def measure_build() -> None:
    edges = synthetic_products(500_000, 40)
    start = time.process_time()
    seal.extract(edges.graph(), [(0, 1)], CAPPED)
    print(f"Building and ranking {len(edges.kinds):,} edges: {time.process_time() - start:.1f} s")


def measure_memory(edges: Edges) -> None:
    """Sample resident memory during `score`. Without pair features, inputs stay small."""
    graph, process = edges.graph(), psutil.Process()
    seal.score(*model_and_links(graph, draw_pairs(edges, LINKS), pair_features=0))
    for count in (1_000_000, 10_000_000):
        model, links = model_and_links(graph, draw_pairs(edges, count), pair_features=0)
        before = peak = process.memory_info().rss
        with ThreadPoolExecutor(1) as pool:
            scoring = pool.submit(seal.score, model, links)
            while wait([scoring], timeout=0.02).not_done:
                peak = max(peak, process.memory_info().rss)
        print(
            f"{count:,} links: {before / 1e6:.0f} MB before, {peak / 1e6:.0f} MB at the peak; "
            f"pairs take {links.pairs.nbytes / 1e6:.0f} MB "
            f"and scores {scoring.result().nbytes / 1e6:.0f} MB"
        )


def read_products(path: str) -> Edges:
    sources, targets, weights, kinds = np.loadtxt(path, ndmin=2, unpack=True)
    return Edges(sources.astype(int), targets.astype(int), weights, kinds.astype(int))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--products", help="directed edges: source, target, weight, kind (0 or 1)")
    parser.add_argument(
        "--plain", nargs=2, action="append", metavar=("FILE", "HOPS"), help="an edge list"
    )
    parser.add_argument("--memory", action="store_true", help="measure memory instead of speed")
    options = parser.parse_args()
    torch.set_num_threads(1)
    products = (
        read_products(options.products) if options.products else synthetic_products(20_000, 40)
    )
    if options.memory:
        measure_memory(products)
        return
    compare_capped(products)
    for path, hops in options.plain or ():
        compare_uncapped(path, plain(read_pairs(path)), int(hops))
    if not options.plain:
        compare_uncapped("synthetic", synthetic_products(2000, 3), hops=2)
    measure_hub()
    measure_build()


if __name__ == "__main__":
    main()
