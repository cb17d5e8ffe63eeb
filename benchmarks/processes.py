"""Timing a whole process, with its peak memory."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import psutil

BIN = Path(sys.executable).parent


class Timing(NamedTuple):
    seconds: float
    gigabytes: float
    own_gigabytes: float
    output: str


def measure(program: str, *arguments: object, **environment: str) -> Timing:
    """Memory is the peak resident size of the process with its children, and of itself alone."""
    environment = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"} | environment
    with TemporaryFile("w+") as log:
        started, peak, own_peak = time.perf_counter(), 0, 0
        process = psutil.Popen(
            [BIN / program, *map(str, arguments)], stdout=log, stderr=log, env=environment
        )
        while process.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                family = [process, *process.children(recursive=True)]
                sizes = [member.memory_info().rss for member in family]
                peak, own_peak = max(peak, sum(sizes)), max(own_peak, sizes[0])
                process.wait(0.25)
        seconds = time.perf_counter() - started
        log.seek(0)
        output = log.read()
    if process.returncode:
        sys.exit(f"{program} {arguments} failed:\n{output[-3000:]}")
    return Timing(seconds, peak / 1e9, own_peak / 1e9, output)
