"""Check that a GPU gives the CPU's scores, and time both, for `seal` and `bunca`.

    python -m benchmarks.compare_devices [--device auto] [--size 20000]

Run it from a checkout. It needs torch, PyG, numba, scipy, pydantic and platformdirs, and makes its
own data. It exits with 0 if the devices agree, 1 if they do not, and 2 if nothing was compared.
"""

import argparse
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

import bunca
import seal
from bunca.network import Network

TOLERANCE = 1e-3
"""The largest difference between two scores of one model, in deviations of the scores."""
QUALITY_GAP = 0.05
"""Training draws and sums in another order on a GPU, so only its outcome can be compared."""
GROUP = 50


class Trial(NamedTuple):
    """What one device did."""

    training_seconds: float
    quality: float
    """Of the model that it trained, on held-out pairs, from 0 to 1."""
    scoring_seconds: float
    scores: np.ndarray
    """From weights that are the same on every device."""


def seal_trials(size: int, devices: Sequence[torch.device]) -> Iterator[Trial]:
    """Tell the edges within groups of nodes from pairs across groups. Quality is accuracy."""
    random = np.random.default_rng(0)
    edges = _within_groups(random, size, 10)
    edges = random.permutation(edges[edges[:, 0] != edges[:, 1]])
    weights, kinds = random.random(len(edges)), random.integers(2, size=len(edges))
    graph = seal.Graph.from_edges(size, *edges.T, weights, kinds, num_kinds=2)
    labels = np.arange(len(edges)) % 2
    pairs = edges.copy()
    pairs[labels == 0, 1] = (pairs[labels == 0, 1] + size // 2) % size
    features, half = random.random((size, 1)), len(pairs) // 2
    seen, unseen = (seal.Links(graph, part, features) for part in (pairs[:half], pairs[half:]))

    models = []
    for device in devices:
        models.append(seal.Seal(seal.SealConfig(), num_kinds=2, node_features=["noise"]))
        config = seal.TrainConfig(epochs=2)
        _, training = _timed(
            seal.fit, models[-1], seen, labels[:half], config=config, device=device
        )
        guesses = seal.score(models[-1], unseen, device=device)[:, 0] > 0
        scores, scoring = _timed(seal.score, models[0], unseen, device=device)
        yield Trial(training, np.mean(guesses == labels[half:]), scoring, scores)


def bunca_trials(size: int, devices: Sequence[torch.device]) -> Iterator[Trial]:
    """Guests take the bundles and items of their own group. Quality is Recall@20.

    A device scores by propagating the embeddings. Their inner products are taken on the CPU.
    """
    random = np.random.default_rng(0)
    size = max(size // 4, 4 * GROUP)
    parts = {"train": 8, "tune": 2, "guest_items": 8, "bundle_items": 4}
    pairs = {name: _within_groups(random, size, degree) for name, degree in parts.items()}
    truth = bunca.Dataset.from_pairs(**pairs).tune
    data = bunca.Dataset.from_pairs(**pairs | {"tune": None})
    network = Network(data, bunca.BuncaConfig())

    for device in devices:
        config = bunca.TrainConfig(max_steps=20)
        (model, _), training = _timed(bunca.fit, data, bunca.BuncaConfig(), config, device=device)
        top = bunca.recommend(model, data.guests, 20, exclude=data.guests.bundles)
        untrained, scoring = _timed(network.to(device).export)
        scores = untrained.scores(data.guests[:: size // 100])
        yield Trial(training, bunca.evaluate(top.bundles, truth).recall, scoring, scores)


def faults(cpu: Trial, other: Trial) -> Iterator[str]:
    """Written so that a NaN, or scores that are all alike, is a fault too."""
    if not (gap := score_gap(cpu, other)) <= TOLERANCE:
        yield f"scores differ by {gap:.2g} deviations, and {TOLERANCE:g} is allowed"
    if not other.quality >= cpu.quality - QUALITY_GAP:
        yield f"training reaches a quality of {other.quality:.3f}, and {cpu.quality:.3f} on the CPU"


def score_gap(cpu: Trial, other: Trial) -> float:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.abs(other.scores - cpu.scores).max() / cpu.scores.std()


def _within_groups(random: np.random.Generator, size: int, degree: int) -> np.ndarray:
    rows = np.repeat(np.arange(size), degree)
    return np.c_[rows, (rows // GROUP * GROUP + random.integers(GROUP, size=len(rows))) % size]


def _timed[Result](job: Callable[..., Result], *arguments, **options) -> tuple[Result, float]:
    """Each job ends by reading a result from its device, so none is still running."""
    start = time.perf_counter()
    return job(*arguments, **options), time.perf_counter() - start


def compare(size: int, devices: Sequence[torch.device]) -> list[str]:
    """Print a table of the trials, and return the faults of the devices after the first."""
    found = []
    print(
        "| Model | Device | Training, s | Quality | Scoring, s | Score gap |\n" + "| --- " * 6 + "|"
    )
    for name, trials in (("seal", seal_trials), ("bunca", bunca_trials)):
        list(trials(4 * GROUP, devices))  # compiles the kernels, and starts CUDA
        cpu, *others = done = list(trials(size, devices))
        for device, trial in zip(devices, done, strict=True):
            gap = "" if trial is cpu else f"{score_gap(cpu, trial):.1e}"
            print(
                f"| {name} | {device} | {trial.training_seconds:.2f} | {trial.quality:.3f} "
                f"| {trial.scoring_seconds:.3f} | {gap} |",
                flush=True,
            )
        found += [f"{name}: {fault}" for other in others for fault in faults(cpu, other)]
    return found


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto", help="auto (default), cuda or cuda:N")
    parser.add_argument("--size", type=int, default=20_000, help="nodes; default: 20000")
    options = parser.parse_args(arguments)
    if options.size < 4 * GROUP:
        parser.error(f"--size must be at least {4 * GROUP}")
    try:
        device = seal.resolve_device(options.device)
    except seal.SealError as error:
        parser.error(str(error))

    cpu = torch.device("cpu")
    print(
        f"torch {torch.__version__}, with {torch.get_num_threads()} CPU threads. Wall-clock times."
    )
    if device == cpu:
        compare(options.size, [cpu])
        print("No GPU was used: only the CPU was timed, and nothing was compared.")
        return 2
    found = compare(options.size, [cpu, device])
    verdict = "does NOT match" if found else "matches"
    print(f"{device}, a {torch.cuda.get_device_name(device)}, {verdict} the CPU.", *found, sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
