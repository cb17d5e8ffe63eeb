"""The GPUs that Spark gave a task."""

import os
from collections.abc import Sequence

from pyspark import TaskContext

from pipelines.errors import PipelineError


def assigned_gpus() -> list[int] | None:
    """As torch numbers them. None outside a Spark task."""
    if (context := TaskContext.get()) is None:
        return None
    gpus = context.resources().get("gpu")
    return torch_numbers(gpus.addresses if gpus else [], os.environ.get("CUDA_VISIBLE_DEVICES"))


def torch_numbers(addresses: Sequence[str], visible: str | None) -> list[int]:
    """Spark's addresses are the machine's, while torch counts along CUDA_VISIBLE_DEVICES."""
    listed = [entry.strip() for entry in (visible or "").split(",")]
    if {*addresses} <= {*listed}:
        return [listed.index(address) for address in addresses]
    if all(address.isdecimal() for address in addresses):
        return [int(address) for address in addresses]
    raise PipelineError(
        f"Spark gave a task the GPU {', '.join(addresses)}, which is neither a number nor in "
        "CUDA_VISIBLE_DEVICES. Have the discovery script list numbers, or set model.device=cpu."
    )
