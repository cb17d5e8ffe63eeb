"""Frequently Bought Together bundles for a whole catalog: `build`, `evaluate` and `Reader`."""

from gotogether.api import Built, Evaluated, build, evaluate
from pipelines.errors import DataError, GateError, GotogetherError, PipelineError, UsageError
from pipelines.site.reader import Reader

__all__ = [
    "Built",
    "DataError",
    "Evaluated",
    "GateError",
    "GotogetherError",
    "PipelineError",
    "Reader",
    "UsageError",
    "build",
    "evaluate",
]
