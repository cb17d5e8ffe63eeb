import pytest
import torch

from pipelines.errors import PipelineError, explain
from pipelines.ranking.gpus import assigned_gpus, torch_numbers
from pipelines.spark.objects import collect, map_tasks

OUT_OF_MEMORY = "CUDA out of memory. Tried to allocate 20.00 MiB. GPU 0 has a total capacity of"


@pytest.mark.parametrize(
    ("addresses", "visible", "numbers"),
    [
        ([], None, []),
        (["3"], None, [3]),
        (["3"], "3", [0]),
        (["5", "4"], "4, 5", [1, 0]),
        (["0"], "GPU-8f6e", [0]),
        (["MIG-b2"], "MIG-a1,MIG-b2", [1]),
    ],
)
def test_addresses_become_torchs_numbers(addresses, visible, numbers):
    assert torch_numbers(addresses, visible) == numbers


def test_an_address_that_torch_cannot_find_is_refused():
    with pytest.raises(PipelineError, match="MIG-b2, which is neither"):
        torch_numbers(["MIG-b2"], None)


@pytest.mark.spark
def test_a_task_without_gpu_resources_is_told_from_the_driver(spark):
    in_task = collect(map_tasks(spark, 1, lambda task: [(task, assigned_gpus())]))
    assert (in_task, assigned_gpus()) == ([[]], None)


@pytest.mark.parametrize(
    ("failure", "advice"),
    [
        (torch.OutOfMemoryError(OUT_OF_MEMORY), "model.device=cpu"),
        (Exception(f"Traceback:\ntorch.OutOfMemoryError: {OUT_OF_MEMORY}"), "model.device=cpu"),
        (RuntimeError("CUDA error: out of memory"), "model.device=cpu"),
        (Exception("java.lang.OutOfMemoryError: Java heap space"), "spark.driver.memory"),
    ],
)
def test_a_full_gpu_is_told_from_a_full_heap(failure, advice):
    assert advice in str(explain(failure))
