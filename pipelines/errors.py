"""Errors that users can act on. The command prints their message and no traceback."""

import re

_INTACT = "The live bundles are whole."


class GotogetherError(Exception):
    """Says what is wrong, where, and what to do."""

    exit_code = 1


class UsageError(GotogetherError):
    """A flag, a setting or a name is wrong."""

    exit_code = 2


class DataError(GotogetherError):
    """An input cannot be read, or does not mean what the settings say."""

    exit_code = 3


class GateError(GotogetherError):
    """A check refused to let a run go on. The live bundles are as they were."""

    exit_code = 4


class PipelineError(GotogetherError):
    """Something that the pipeline relies on failed: Java, storage, the tracking server."""

    exit_code = 5


def explain(failure: Exception) -> GotogetherError | None:
    """The error to show for a failure of the machine, of storage or of Spark. None for a bug."""
    if isinstance(failure, GotogetherError):
        return failure
    text, library = str(failure), type(failure).__module__.split(".")[0]
    if re.search("No space left on device|disk is full|Disk quota exceeded", text):
        return PipelineError(f"A disk is full. Free some space, and run again. {_INTACT}")
    if ours := re.search(r"^pipelines\.errors\.\w+: (.+)", text, re.MULTILINE):  # from a worker
        return PipelineError(f"{ours[1]} {_INTACT}")
    if said := re.search(r"Error from python worker:\n(?:  .*\n)*  (.+)", text):
        return PipelineError(
            f"Spark's Python workers cannot start: {said[1]}\n"
            f"Install gotogether for PYSPARK_PYTHON, on every executor. {_INTACT}"
        )
    if re.search("CUDA (error: )?out of memory|CUBLAS_STATUS_ALLOC_FAILED", text):
        return PipelineError(
            "A GPU ran out of memory. Let fewer tasks share it (raise "
            f"spark.task.resource.gpu.amount), or use --set model.device=cpu. {_INTACT}"
        )
    if "OutOfMemoryError" in text:
        return PipelineError(
            f"Spark ran out of memory. Raise spark.driver.memory, or the executors'. {_INTACT}"
        )
    if isinstance(failure, OSError) or library in ("py4j", "pyspark", "_internal", "deltalake"):
        causes = re.findall(
            r"^(?:Caused by: |: )?([\w.]+(?:Error|Exception): .+)", text, re.MULTILINE
        )
        cause = causes[-1] if causes else text.strip().partition("\n")[0]
        return PipelineError(
            f"{cause[:500]}\n{_INTACT} GOTOGETHER_TRACEBACK=1 shows the whole trace."
        )
    return None
