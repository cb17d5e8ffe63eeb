"""The command that checks a GPU, with the CPU in the GPU's place."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from benchmarks import compare_devices
from benchmarks.compare_devices import Trial, compare, faults

CPU = torch.device("cpu")
WITHOUT_THE_REST = """
import runpy, sys
absent = "pipelines pyspark mlflow polars pyarrow pandas sklearn safetensors yaml"
sys.modules.update(dict.fromkeys(absent.split()))
runpy.run_module("benchmarks.compare_devices", run_name="__main__")
"""


def test_without_a_gpu_or_the_pipeline_it_times_the_cpu_and_does_not_pass():
    result = subprocess.run(
        [sys.executable, "-c", WITHOUT_THE_REST, "--size=200"],
        cwd=Path(compare_devices.__file__).parents[1],
        env=os.environ | {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 2, result.stderr
    for said in ("| seal | cpu |", "| bunca | cpu |", "No GPU was used"):
        assert said in result.stdout


def test_a_device_matches_itself():
    assert compare(200, [CPU, CPU]) == []


def test_a_device_that_sums_wrongly_is_caught(monkeypatch):
    """The second device's messages arrive 5% too strong."""
    accumulate, error = sys.modules["seal.messages"]._accumulate, [1.0]

    def faulty(sums, *arrays):
        accumulate(sums, *arrays)
        sums *= error[0]

    def with_faulty_second(trials):
        def run(size, devices):
            error[0] = 1.0
            for trial in trials(size, devices):
                yield trial
                error[0] = 1.05

        return run

    monkeypatch.setattr("seal.messages._accumulate", faulty)
    for name in ("seal_trials", "bunca_trials"):
        monkeypatch.setattr(
            compare_devices, name, with_faulty_second(getattr(compare_devices, name))
        )
    found = " ".join(compare(200, [CPU, CPU]))
    assert "seal: scores differ" in found
    assert "bunca: scores differ" in found


@pytest.mark.parametrize(
    ("cpu_scores", "scores", "quality", "fault"),
    [
        ([0, 1], [0, np.nan], 0.9, "scores differ"),
        ([0, 0], [0, 0], 0.9, "scores differ"),
        ([0, 1], [0, 1], 0.5, "quality of 0.500"),
    ],
)
def test_what_proves_nothing_or_learns_less_is_a_fault(cpu_scores, scores, quality, fault):
    (found,) = faults(
        Trial(1, 0.9, 1, np.array(cpu_scores)), Trial(1, quality, 1, np.array(scores))
    )
    assert fault in found
