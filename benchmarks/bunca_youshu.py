"""Recall@20 and NDCG@20 on Youshu: the baselines, BunCa, its parts, and the command's blend.

    python benchmarks/bunca_youshu.py FOLDER [--seeds 3] [--device cpu]

FOLDER holds CrossCBR's five files, as .txt or .txt.gz. All bundles are ranked but a guest's
training ones. The tune pairs stop the training and weigh the blends; the test pairs only judge.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from scipy.sparse import csr_array

import bunca
from seal.edgelist import read_pairs

FILES = {
    "train": "user_bundle_train",
    "tune": "user_bundle_tune",
    "guest_items": "user_item",
    "bundle_items": "bundle_item",
    "test": "user_bundle_test",
}
ABLATIONS = {
    "without attention": bunca.BuncaConfig(neighbours=0),
    "cohesive view alone": bunca.BuncaConfig(views="cohesive"),
    "coherent view alone": bunca.BuncaConfig(views="coherent"),
}


def read(folder: Path) -> tuple[bunca.Dataset, csr_array]:
    paths = {name: folder / f"{stem}.txt" for name, stem in FILES.items()}
    pairs = {
        name: read_pairs(path if path.exists() else f"{path}.gz") for name, path in paths.items()
    }
    test = pairs.pop("test")
    data = bunca.Dataset.from_pairs(**pairs)
    return data, bunca.incidence("test", test, data.tune.shape)


def report(
    name: str, data: bunca.Dataset, test: csr_array, fit: Callable[[int], bunca.Scorer], seeds: int
) -> list[bunca.Scorer]:
    """Fit a scorer for each seed, and print a row of the table."""
    judged = np.flatnonzero((data.tune + test).sum(axis=1))
    guests, scorers, runs = data.guests[judged], [], []
    for seed in range(seeds):
        start = time.process_time()
        scorers.append(fit(seed))
        seconds = time.process_time() - start
        ranked = bunca.recommend(scorers[-1], guests, 20, exclude=guests.bundles).bundles
        tuned, tested = (bunca.evaluate(ranked, truth[judged])[:2] for truth in (data.tune, test))
        runs.append([*tuned, *tested, seconds])
    means = np.mean(runs, axis=0)
    each = ", ".join(f"{run[2]:.4f} / {run[3]:.4f}" for run in runs)
    figures = "{:.4f} / {:.4f} | {:.4f} / {:.4f} | {:.0f}".format(*means)
    print(f"| {name} | {figures} | {each} |", flush=True)
    return scorers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    if options.seeds < 1:
        parser.error("give at least 1 seed")
    torch.set_num_threads(1)  # as the command does
    data, test = read(options.folder)

    def once(name: str, fit: Callable[[], bunca.Scorer]) -> bunca.Scorer:
        return report(name, data, test, lambda _: fit(), 1)[0]

    def train(name: str, config: bunca.BuncaConfig) -> list[bunca.Scorer]:
        def fit(seed: int) -> bunca.Scorer:
            return bunca.fit(data, config, bunca.TrainConfig(seed=seed), device=options.device)[0]

        return report(name, data, test, fit, options.seeds)

    def blend(**scorers: bunca.Scorer) -> bunca.Scorer:
        return bunca.Blend.fit(scorers, data.guests, data.tune)

    print("| Scorer | Tune | Test | Fit, CPU s | Test, by seed |\n" + "| --- " * 5 + "|")
    once("Most popular", lambda: bunca.Popularity.fit(data))
    once("EASE on bundles", lambda: bunca.Ease.fit(data, bunca.EaseConfig(max_items=0)))
    ease = once("EASE on bundles and items", lambda: bunca.Ease.fit(data))
    overlap = once("Item overlap", lambda: bunca.Overlap.fit(data))
    once("EASE and item overlap", lambda: blend(ease=ease, overlap=overlap))
    models = train("BunCa", bunca.BuncaConfig())
    report(
        "BunCa, EASE and item overlap",
        data,
        test,
        lambda seed: blend(bunca=models[seed], ease=ease, overlap=overlap),
        options.seeds,
    )
    for name, config in ABLATIONS.items():
        train(f"BunCa, {name}", config)


if __name__ == "__main__":
    main()
