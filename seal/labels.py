"""Double-radius node labels (Zhang and Chen, 2018, section 4.1)."""

import numpy as np

from seal.jit import kernel

UNREACHABLE = 2**30


@kernel
def measure_distances(
    node_offsets: np.ndarray,
    edge_offsets: np.ndarray,
    owners: np.ndarray,
    others: np.ndarray,
    limit: int,
) -> np.ndarray:
    """Each node's distance to its link's source and target, on paths that avoid the other end.

    Distances are relaxed over the edge list until they settle, which takes few sweeps because
    nodes come in order of hops, and spares building adjacency lists. A distance over `limit` may
    come out too long.
    """
    nowhere = np.uint64(2 * node_offsets[-1])  # writing there is cheaper than a branch
    flat = np.full(nowhere + np.uint64(2), UNREACHABLE, np.int32)
    distances = flat.reshape(-1, 2)
    inner = np.empty((len(owners) + 1, 2), np.uint32)
    for link in range(len(node_offsets) - 1):
        source, count = node_offsets[link], np.uint64(0)
        for edge in range(np.uint64(edge_offsets[link]), np.uint64(edge_offsets[link + 1])):
            low, high = min(owners[edge], others[edge]), max(owners[edge], others[edge])
            inner[count, 0], inner[count, 1] = low, high
            count += np.uint64(low > source + 1)
            flat[np.uint64(2 * high + low - source) if low <= source + 1 else nowhere] = 1
        distances[source, 0] = distances[source + 1, 1] = 0
        distances[source + 1, 0] = UNREACHABLE

        for _ in range(1, limit):
            changed = False
            for edge in range(count):
                low, high = inner[edge, 0], inner[edge, 1]
                for end in range(2):
                    one, other = distances[low, end], distances[high, end]
                    distances[low, end] = min(one, other + 1)
                    distances[high, end] = min(other, one + 1)
                    changed |= abs(one - other) > 1
            if not changed:
                break
    return distances[:-1]


@kernel
def hash_distances(distances: np.ndarray) -> np.ndarray:
    """The paper's integer labels: 1 for the two ends, 0 for a node cut off from either."""
    labels = np.zeros(len(distances), np.int64)
    for node in range(len(distances)):
        near, far = min(distances[node]), max(distances[node])
        if near == 0:
            labels[node] = 1
        elif far < UNREACHABLE:
            half, odd = divmod(near + far, 2)
            labels[node] = 1 + near + half * (half + odd - 1)
    return labels
