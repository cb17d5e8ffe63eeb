"""Any scorer on disk: a folder with its description as JSON and its arrays as safetensors."""

from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file
from safetensors.numpy import save as serialise
from scipy.sparse import csr_array

from bunca.blend import Blend
from bunca.ease import Ease
from bunca.errors import BuncaError
from bunca.model import Bunca
from bunca.overlap import Overlap
from bunca.popularity import Popularity
from bunca.ranking import Scorer
from seal.folders import open_model, write_model

FORMAT_VERSION = 1

_SCORERS = {kind.__name__: kind for kind in (Blend, Bunca, Ease, Overlap, Popularity)}


def save(scorer: Scorer, folder: str | Path) -> None:
    """Write `scorer` into `folder`, which is created if need be."""
    arrays: dict[str, np.ndarray] = {}
    description = {"scorer": _describe(scorer, arrays)}
    write_model(folder, FORMAT_VERSION, description, serialise(arrays))


def load(folder: str | Path) -> Scorer:
    """Read what `save` wrote. Nothing is unpickled, and torch is not needed."""
    with open_model(folder, FORMAT_VERSION) as (description, weights):
        scorer = _restore(description["scorer"], load_file(weights))
        if type(scorer) not in _SCORERS.values():
            raise ValueError("its description names no scorer")
    return scorer


def _describe(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """`value` as JSON, in which each array is a key that is added to `arrays`."""
    match value:
        case None | int() | float():
            return value
        case np.ndarray():
            key = str(len(arrays))
            arrays[key] = np.ascontiguousarray(value)
            return {"array": key}
        case csr_array():
            parts = [_describe(part, arrays) for part in (value.data, value.indices, value.indptr)]
            return {"sparse": parts, "shape": [int(length) for length in value.shape]}
        case dict():
            return {"named": {name: _describe(part, arrays) for name, part in value.items()}}
    kind = type(value).__name__
    if _SCORERS.get(kind) is not type(value):
        raise BuncaError(f"Cannot save a {kind}. These can be saved: {', '.join(_SCORERS)}.")
    return {"kind": kind, "fields": _describe(vars(value), arrays)}


def _restore(description: Any, arrays: dict[str, np.ndarray]) -> Any:
    match description:
        case None | int() | float():
            return description
        case {"array": key}:
            return arrays[key]
        case {"sparse": parts, "shape": shape}:
            table = csr_array(tuple(_restore(part, arrays) for part in parts), shape=tuple(shape))
            table.check_format()
            return table
        case {"named": dict(parts)}:
            return {name: _restore(part, arrays) for name, part in parts.items()}
        case {"kind": kind, "fields": fields}:
            return _SCORERS[kind](**_restore(fields, arrays))
    raise ValueError(f"its description has an unknown part, {description!r:.60}")
