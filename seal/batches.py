"""The stream of batches that feeds a model. Subgraphs live only as long as their batch."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from seal.config import SealConfig
from seal.encoding import MessageArrays, count_slots, encode, node_inputs
from seal.extraction import BATCH_NODES, Extractor, Selection
from seal.links import Links
from seal.messages import Messages
from seal.standardiser import Standardiser

GPU_BATCH_NODES = 2**17
_MAX_GPU_THREADS = 8


class SubgraphTensors(NamedTuple):
    """An `Encoding` on the model's device."""

    inputs: Tensor
    to_nodes: Messages
    to_ends: Messages
    to_links: Messages


class Batch(NamedTuple):
    pair_features: Tensor
    subgraphs: SubgraphTensors | None
    """None for a model without graph layers."""


class Batcher:
    """Turns rows of `links` into batches on `device`."""

    def __init__(
        self, links: Links, config: SealConfig, node_scaler: Standardiser, device: torch.device
    ) -> None:
        self._links = links
        self._config = config
        self._device = device
        self._on_gpu = device.type == "cuda"
        self._threads = count_threads(device, _count_cores())
        batch_nodes = GPU_BATCH_NODES if self._on_gpu else BATCH_NODES
        self._extractor = Extractor(links.graph, config, batch_nodes) if config.layers else None
        self._node_inputs = node_scaler(torch.from_numpy(node_inputs(links, config))).numpy()

    def stream(self, groups: Iterable[np.ndarray]) -> Iterator[Batch]:
        """Yield the links of each group of rows in order. No batch spans two groups.

        For a GPU, other threads prepare batches while the device computes.
        """
        plans = (plan for rows in groups for plan in self._plan(rows))
        if self._on_gpu:
            return map_ahead(self._assemble, plans, self._threads)
        return map(self._assemble, plans)

    def steps(self, groups: Iterable[np.ndarray]) -> Iterator[list[Batch]]:
        """The batches of each small group, which other threads prepare while the last is used."""
        return map_ahead(
            lambda rows: [*map(self._assemble, self._plan(rows))], groups, self._threads
        )

    def _plan(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, Selection | None]]:
        if self._extractor is None:
            yield rows, None
            return
        for selection in self._extractor.select(self._links.pairs[rows]):
            count = len(selection.offsets) - 1
            yield rows[:count], selection
            rows = rows[count:]

    def _assemble(self, plan: tuple[np.ndarray, Selection | None]) -> Batch:
        rows, selection = plan
        pair_features = self._tensor(self._links.pair_features.take(rows, axis=0))
        if self._extractor is None or selection is None:
            return Batch(pair_features, None)
        graph, reach = self._links.graph, self._config.max_distance
        encoding = encode(self._extractor.induce(selection, reach), graph, self._node_inputs, reach)
        slots = count_slots(graph.num_kinds, graph.directed)
        subgraphs = SubgraphTensors(
            self._tensor(encoding.inputs),
            self._messages(encoding.to_nodes, slots * len(selection.nodes)),
            self._messages(encoding.to_ends, slots * 2 * len(rows)),
            self._messages(encoding.to_links, 3 * len(rows)),
        )
        return Batch(pair_features, subgraphs)

    def _messages(self, arrays: MessageArrays, num_slots: int) -> Messages:
        senders, receivers, weights = arrays
        return Messages(
            self._tensor(senders.view(np.int32)),
            self._tensor(receivers.view(np.int32)),
            self._tensor(weights),
            num_slots,
        )

    def _tensor(self, array: np.ndarray) -> Tensor:
        tensor = torch.from_numpy(array)
        if not self._on_gpu:
            return tensor
        with torch.cuda.device(self._device):  # else a new thread opens a context on GPU 0
            return tensor.pin_memory().to(self._device, non_blocking=True)


def count_threads(device: torch.device, cores: int) -> int:
    """Threads that prepare batches. A GPU gets all cores but the one that drives it.

    torch's own count says nothing here: a Spark worker's is 1, whatever cores lie idle.
    """
    return min(max(cores - 1, 1), _MAX_GPU_THREADS) if device.type == "cuda" else 1


def _count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_ahead[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """`map` on a pool of threads, in order, and never more than one item per thread ahead."""
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
