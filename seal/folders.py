"""A model on disk: a folder with its description as JSON and its weights as safetensors."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from seal.errors import SealError

_DESCRIPTION = "model.json"
_WEIGHTS = "weights.safetensors"


def write_model(
    folder: str | Path, version: int, description: dict[str, Any], weights: bytes
) -> None:
    """Write both files into `folder`, which is created if need be."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _WEIGHTS).write_bytes(weights)
    text = json.dumps({"format_version": version, **description}, indent=2)
    (folder / _DESCRIPTION).write_text(text + "\n")


@contextmanager
def open_model(folder: str | Path, version: int) -> Iterator[tuple[dict[str, Any], Path]]:
    """The description and the path of the weights. A failure to use them is a `SealError`."""
    try:
        description = json.loads(Path(folder, _DESCRIPTION).read_bytes())
        if (found := description["format_version"]) != version:
            raise ValueError(f"its format is version {found}, and this is {version}")
        yield description, Path(folder, _WEIGHTS)
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        raise SealError(f"Cannot load a model from {folder}: {error}") from error
