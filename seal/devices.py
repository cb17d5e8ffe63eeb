"""Choosing where the network runs."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import torch

from seal.errors import SealError

_JETSONS = (53, 62, 72, 87, 101)
"""Capabilities that run only the binaries that were built for them."""
_THOR = {101, 110}
"""One chip, which CUDA 13 renamed."""


class Gpu(NamedTuple):
    name: str
    capability: int
    """As in an architecture's name: 75 is compute capability 7.5."""


def resolve_device(
    name: str | torch.device = "auto", assigned: Sequence[int] | None = None
) -> torch.device:
    """Turn "auto", "cpu", "cuda" or "cuda:N" into a device that can run the network.

    "auto" is the first GPU that torch has kernels for, or else the CPU. Under a scheduler, pass
    the GPUs that it `assigned` to this process. They replace N, and with none "auto" is the CPU.
    """
    name = str(name)
    if name == "cpu" or (name == "auto" and assigned is not None and not assigned):
        return torch.device("cpu")  # without starting CUDA
    index = choose_gpu(name, visible_gpus(), torch.cuda.get_arch_list(), assigned or ())
    return torch.device("cpu") if index is None else torch.device("cuda", index)


def visible_gpus() -> list[Gpu]:
    """torch itself warns of those that it has no kernels for, and names a build that has."""
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    found = map(torch.cuda.get_device_properties, range(count))
    return [Gpu(gpu.name, 10 * gpu.major + gpu.minor) for gpu in found]


def choose_gpu(
    name: str, gpus: Sequence[Gpu], architectures: Sequence[str], assigned: Sequence[int] = ()
) -> int | None:
    """The index of the GPU that `name` stands for. None if it is "auto", and no GPU will do."""
    match = re.fullmatch(r"auto|cuda(?::([0-9]+))?", name)
    if match is None:
        raise SealError(f"Unknown device {name!r}. Use auto, cpu, cuda or cuda:N.")
    wanted = assigned or ([int(match[1])] if match[1] else range(max(len(gpus), 1)))
    for index in wanted:
        if index < len(gpus) and has_kernels(architectures, gpus[index].capability):
            return index
    if name == "auto":
        return None
    if (index := wanted[0]) >= len(gpus):
        raise SealError(
            f"There is no device cuda:{index}: torch sees {len(gpus)} GPUs. Use auto or cpu."
        )
    raise SealError(
        f"This torch has no kernels for cuda:{index}, a {gpus[index].name} "
        f"(sm_{gpus[index].capability}). It was built for {', '.join(architectures)}. "
        "Install a build of the same version for this GPU, or use auto or cpu."
    )


def has_kernels(architectures: Sequence[str], capability: int) -> bool:
    """Whether a torch that was built for `architectures` runs on a GPU of this capability.

    A binary (sm_80) runs on later minor versions of its own major one, and PTX (compute_80) on
    every later GPU. With the suffix "a" either runs only on its own. Other names are ROCm's.
    """
    builds = [re.fullmatch(r"(sm|compute)_([0-9]+)([af]?)", name) for name in architectures]
    return not any(builds) or any(
        _runs_on(capability, build[1], int(build[2]), build[3]) for build in builds if build
    )


def _runs_on(capability: int, form: str, target: int, suffix: str) -> bool:
    if form == "compute" and not suffix:
        return capability >= target
    if {capability, target} <= _THOR:
        return True
    if suffix == "a" or capability in _JETSONS or target in _JETSONS:
        return capability == target
    return capability >= target and capability // 10 == target // 10
