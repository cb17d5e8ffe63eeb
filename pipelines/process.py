"""Settings for the Python processes that are gotogether's own, and never for a caller's."""

import gc
import sys

ONLY_READS = "GOTOGETHER_ONLY_READS"
"""In the environment of Spark's Python workers, if they will have no use for torch."""


def prepare_for_imports() -> None:
    """The imports make millions of objects that never become garbage, so call `gc.freeze` later."""
    gc.set_threshold(200_000, 50, 1000)
    # torch imports its compiler's Triton, which reports frozen objects as leaks at exit.
    sys.modules.setdefault("triton", None)  # type: ignore[arg-type]
