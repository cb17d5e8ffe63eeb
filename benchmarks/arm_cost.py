"""What an experiment's arms add to a nightly build.

    python benchmarks/arm_cost.py WAREHOUSE --arm NAME:KEY=VALUE --arm ...

It builds a copy of the warehouse, starts the experiment there, and builds again. CPU seconds are
those of all processes, Spark's included.
"""

import shutil
import subprocess
import sys
import time
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil


def measured(*args: str) -> tuple[float, float]:
    """The seconds that a command took, on the clock and on the CPUs."""
    started, used = time.perf_counter(), {}
    command = psutil.Popen([Path(sys.executable).with_name("gotogether"), *args])
    while command.poll() is None:
        with suppress(psutil.Error):
            for process in (command, *command.children(recursive=True)):
                used[process.pid] = sum(process.cpu_times()[:2])
        time.sleep(0.2)
    if command.returncode:
        raise subprocess.CalledProcessError(command.returncode, args)
    return time.perf_counter() - started, sum(used.values())


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("warehouse")
    parser.add_argument("--arm", action="append", required=True)
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        where = f"--warehouse={shutil.copytree(args.warehouse, f'{scratch}/warehouse')}"
        plain = measured("build", where)
        measured("experiment", "start", "cost", where, *(f"--arm={arm}" for arm in args.arm))
        with_arms = measured("build", where)
    for unit, before, after in zip(("seconds", "CPU seconds"), plain, with_arms, strict=True):
        print(f"{unit}: {before:.1f} without arms, {after:.1f} with ({after / before - 1:+.0%})")


if __name__ == "__main__":
    main()
