"""AUC of `python -m seal` on undirected edge lists, by the SEAL paper's protocol.

    python benchmarks/seal_accuracy.py FOLDER [--splits 5]

Each split holds out a tenth of the edges, and draws as many distinct non-edges.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
from scipy.stats import mannwhitneyu

from seal.edgelist import read_pairs
from seal.undirected import predict_links


def hold_out(edges: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Training edges, held-out edges, and non-edges of the whole graph."""
    random = np.random.default_rng(seed)
    edges = random.permutation(edges)
    count = round(len(edges) / 10)
    num_nodes = edges.max() + 1
    taken = set(map(tuple, edges.tolist()))
    non_edges = []
    while len(non_edges) < count:
        pair = tuple(sorted(random.integers(num_nodes, size=2).tolist()))
        if pair[0] != pair[1] and pair not in taken:
            taken.add(pair)
            non_edges.append(pair)
    return edges[count:], edges[:count], np.array(non_edges)


def measure(edges: np.ndarray, seed: int) -> tuple[float, float]:
    """One split's AUC in per cent, and the CPU seconds that it took."""
    train, positives, negatives = hold_out(edges, seed)
    start = time.process_time()
    scores = predict_links(train, np.concatenate([positives, negatives]), seed=seed)
    seconds = time.process_time() - start
    wins = mannwhitneyu(scores[: len(positives)], scores[len(positives) :]).statistic
    return 100 * wins / (len(positives) * len(negatives)), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds one .txt edge list per graph")
    parser.add_argument("--splits", type=int, default=5)
    options = parser.parse_args()
    paths = sorted(options.folder.glob("*.txt"))
    if not paths or options.splits < 2:
        parser.error("give a folder with .txt edge lists, and at least 2 splits")

    torch.set_num_threads(1)  # as the command does
    print("| Graph | AUC | Splits | Longest run, CPU s |\n| --- | --- | --- | --- |")
    for path in paths:
        edges = np.unique(np.sort(read_pairs(path), axis=1), axis=0)
        edges = edges[edges[:, 0] != edges[:, 1]]
        aucs, seconds = np.array([measure(edges, seed) for seed in range(options.splits)]).T
        splits = " ".join(f"{auc:.2f}" for auc in aucs)
        summary = f"{aucs.mean():.2f} ± {aucs.std(ddof=1):.2f}"
        print(f"| {path.stem} | {summary} | {splits} | {seconds.max():.0f} |", flush=True)


if __name__ == "__main__":
    main()
