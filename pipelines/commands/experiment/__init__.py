"""`gotogether experiment`. Each of its actions is a module, imported only when it is run."""

from argparse import Namespace
from importlib import import_module


def run(args: Namespace) -> None:
    import_module(f"{__name__}.{args.action}").run(args)
