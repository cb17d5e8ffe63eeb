"""How loops are compiled: cached on disk, on one thread, without the GIL."""

import hashlib
import re
from collections.abc import Callable
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

import numba
from platformdirs import user_cache_path


def kernel[Function: Callable](function: Function, **options: Any) -> Function:
    """Compile `function`. Index with unsigned integers where it is hot: they never wrap around.

    numba notices an edit only in a kernel's own file, though the helpers, types and constants of
    other files are compiled into it. So the cache's folder is named after all of those files.
    """
    compiler = numba.njit(cache=True, nogil=True, error_model="numpy", **options)
    usual = numba.config.CACHE_DIR  # type: ignore[attr-defined]
    folder = Path(usual or user_cache_path("gotogether") / "kernels", _digest(function.__module__))
    numba.config.CACHE_DIR = str(folder)  # type: ignore[attr-defined]
    try:
        return cast(Function, compiler(function))
    finally:
        numba.config.CACHE_DIR = usual  # type: ignore[attr-defined]


inlined = partial(kernel, inline="always")
vectorised = partial(kernel, fastmath=True)
"""For sums of floats, which vectorise only if they may be reordered."""


@cache
def _digest(module: str) -> str:
    """Of a module's source, and that of every module with kernels that it imports names from."""
    source, package = _source(module), module.partition(".")[0]
    imported = re.findall(rf"^from ((?:{package}|seal)\.[\w.]+) import", source, re.MULTILINE)
    parts = (
        _digest(name) if "seal.jit" in _source(name) and name != __name__ else _source(name)
        for name in imported
    )
    return hashlib.sha256("".join([source, *parts]).encode()).hexdigest()[:16]


@cache
def _source(module: str) -> str:
    spec = find_spec(module)
    return Path(spec.origin).read_text("utf-8") if spec and spec.origin else ""
