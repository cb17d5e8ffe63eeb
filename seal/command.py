"""What `python -m seal` and `python -m bunca` share."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

from seal.errors import SealError


def run(
    parser: ArgumentParser, action: Callable[[Namespace], None], arguments: Sequence[str] | None
) -> int:
    """Add `--seed` and `--device` to `parser`, and run `action`. Returns the exit code."""
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    parser.add_argument("--device", default="auto", help="auto (default), cpu, cuda or cuda:N")
    options = parser.parse_args(arguments)
    try:
        if not 0 <= options.seed < 2**63:
            raise SealError(f"--seed must be from 0 to {2**63 - 1}, not {options.seed}.")
        action(options)
    except (SealError, OSError) as error:
        print(f"{parser.prog.split()[-1]}: {error}", file=sys.stderr)
        return 1
    return 0


def check_out(out: Path, *inputs: Path) -> None:
    if out.is_dir() or out.resolve() in [path.resolve() for path in inputs]:
        raise SealError(f"--out {out} is a folder or one of the inputs. Name a new file.")
