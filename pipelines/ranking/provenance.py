"""What a model was trained with, so that it is never given graphs of another making."""

import json
from collections.abc import Mapping
from typing import Any

from pipelines.ranking.method import ModelFiles

FEATURES_VERSION = 2
"""Raise it when the meaning of a feature, or of the model's outputs, changes."""

_FILE = "trained_with.json"
_SHAPING = ("graphs.", "carts.max_products", "carts.visit_gap_minutes", "bundles.within_category")


def stamped(files: ModelFiles, settings: Mapping[str, Any]) -> ModelFiles:
    """`settings` are the run's, under dotted keys."""
    record = {"features_version": FEATURES_VERSION, "settings": _shaping(settings)}
    return files | {_FILE: json.dumps(record, indent=2).encode()}


def misfit(files: ModelFiles, settings: Mapping[str, Any]) -> str | None:
    """Why the model cannot score graphs that were made under `settings`. None if it can."""
    record = json.loads(files.get(_FILE, b"{}"))
    if record.get("features_version") != FEATURES_VERSION:
        return "it needs features that this version no longer has"
    for key, value in _shaping(settings).items():
        if (trained := record["settings"].get(key, value)) != value:
            return f"it was trained with {key}={json.dumps(trained)}, not {json.dumps(value)}"
    return None


def _shaping(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key.startswith(_SHAPING)}
