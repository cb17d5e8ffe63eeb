"""Spark's Python daemon, with the slow imports done once, before it forks its workers."""

import gc
import os
import sys
from importlib import import_module
from pathlib import Path

from pipelines.process import ONLY_READS, prepare_for_imports

# None of these starts a thread or touches a GPU on import, so they are safe to fork.
_FOR_READING = ("pandas", "numba", "scipy.sparse", "seal")
_FOR_SCORING = ("torch_geometric.nn",)


def _prefer_installed_pyspark() -> None:
    """Spark puts a zip of pyspark first on the path, which every process must compile anew.

    If that zip lies inside the installed package, the package is the same code, already compiled.
    """
    zips = [entry for entry in sys.path if Path(entry).name == "pyspark.zip"]
    if zips and (Path(zips[0]).parent.parent.parent / "daemon.py").exists():
        sys.path[:] = [entry for entry in sys.path if entry not in zips]
        for entry in zips:
            sys.path_importer_cache.pop(entry, None)


if __name__ == "__main__":
    prepare_for_imports()
    _prefer_installed_pyspark()
    for name in _FOR_READING + (() if os.environ.get(ONLY_READS) else _FOR_SCORING):
        import_module(name)
    daemon = import_module("pyspark.daemon")
    gc.freeze()
    gc.set_threshold(2000)
    daemon.manager()
