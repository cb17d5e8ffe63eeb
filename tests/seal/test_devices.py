import pytest
import torch

import seal
from seal.batches import count_threads
from seal.devices import Gpu, choose_gpu, has_kernels

CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120"]
V100, T4, L4 = Gpu("Tesla V100", 70), Gpu("Tesla T4", 75), Gpu("NVIDIA L4", 89)


def test_binaries_run_where_torch_says_they_do():
    rules = torch.cuda.DEVICE_REQUIREMENT
    ours = {(a, b) for a in rules for b in rules if has_kernels([f"sm_{a}"], b)}
    theirs = {(a, b) for a in rules for b in rules if b in rules[a]}
    assert ours == theirs


@pytest.mark.parametrize(
    ("architectures", "capability", "runs"),
    [
        (["sm_80", "compute_80"], 120, True),
        (["sm_80", "compute_80"], 75, False),
        (["sm_100a"], 103, False),
        (["sm_100f"], 103, True),
        (["compute_90a"], 100, False),
        (["gfx90a", "gfx942"], 94, True),
    ],
)
def test_other_forms_of_code(architectures, capability, runs):
    assert has_kernels(architectures, capability) == runs


@pytest.mark.parametrize(
    ("name", "gpus", "assigned", "chosen"),
    [
        ("auto", [], [], None),
        ("auto", [V100], [], None),
        ("auto", [V100, L4], [], 1),
        ("cuda", [V100, T4], [], 1),
        ("cuda:1", [T4, T4], [], 1),
        ("auto", [T4, T4], [1], 1),
        ("cuda:0", [T4, T4], [1], 1),
        ("auto", [T4, V100], [1], None),
    ],
)
def test_a_gpu_is_chosen_only_if_it_can_run(name, gpus, assigned, chosen):
    assert choose_gpu(name, gpus, CUDA_13, assigned) == chosen


@pytest.mark.parametrize(
    ("name", "gpus", "message"),
    [
        ("cuda", [], "no device cuda:0: torch sees 0 GPUs"),
        ("cuda:1", [T4], "no device cuda:1"),
        ("cuda", [V100], r"no kernels for cuda:0, a Tesla V100 \(sm_70\). It was built for sm_75"),
        ("gpu", [T4], "Unknown device 'gpu'"),
    ],
)
def test_a_named_gpu_that_cannot_run_is_refused(name, gpus, message):
    with pytest.raises(seal.SealError, match=message):
        choose_gpu(name, gpus, CUDA_13)


def test_a_task_that_was_assigned_no_gpu_takes_one_only_by_name(monkeypatch):
    monkeypatch.setattr("seal.devices.visible_gpus", lambda: [T4, T4])
    monkeypatch.setattr("torch.cuda.get_arch_list", lambda: CUDA_13)
    cases = ("auto", None), ("auto", []), ("cuda", []), ("auto", [1]), ("cpu", [1])
    devices = [str(seal.resolve_device(*case)) for case in cases]
    assert devices == ["cuda:0", "cpu", "cuda:0", "cuda:1", "cpu"]


def test_this_machine_has_no_hundredth_gpu():
    with pytest.raises(seal.SealError, match="no device cuda:99"):
        seal.resolve_device("cuda:99")


def test_the_spare_cores_prepare_a_gpus_batches():
    assert [count_threads(torch.device("cuda"), cores) for cores in (1, 4, 64)] == [1, 3, 8]
    assert count_threads(torch.device("cpu"), 64) == 1
