"""What follows each line of a cart, within the line's own graph."""

from typing import NamedTuple

import numpy as np

from pipelines.graphs.carts import Lines, run_end
from seal.jit import kernel


class Followers(NamedTuple):
    """Line i is followed in its graph by `items[low[i]:high[i]]`, which includes line i."""

    items: np.ndarray
    low: np.ndarray
    high: np.ndarray


@kernel
def followers(lines: Lines, graph: np.ndarray) -> Followers:
    """Sort each cart by graph, keeping its order, so that a line's followers are one slice."""
    size, step = len(lines.item), lines.step
    items, low, high = np.empty((3, size), np.uint32)
    # Per graph: the last cart that had it, that cart's lines in it, and where they go.
    seen_in, held, cursor, tie = np.full((4, len(graph)), -1, np.int32)
    start = 0
    while start < size:
        end = run_end(lines.cart, start, size)
        for line in range(start, end):
            own = np.uint32(graph[lines.item[line]])
            held[own] = held[own] * (seen_in[own] == start) + 1
            seen_in[own], cursor[own] = start, -1
        free = start
        for line in range(start, end):
            own = np.uint32(graph[lines.item[line]])
            if cursor[own] < 0:
                cursor[own], tie[own] = free, line
                held[own] = free = free + held[own]
                low[line] = cursor[own]
            elif step[line] == step[tie[own]]:
                low[line] = low[tie[own]]
            else:
                low[line], tie[own] = cursor[own], line
            items[cursor[own]], high[line] = lines.item[line], held[own]
            cursor[own] += 1
        start = end
    return Followers(items, low, high)
