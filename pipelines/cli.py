"""The `gotogether` command: its flags, and how failures reach the user."""

import gc
import os
import sys
from argparse import ArgumentParser, _ActionsContainer, _SubParsersAction
from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from importlib import import_module
from importlib.metadata import version
from typing import NoReturn

from pipelines.commands.printing import printing
from pipelines.errors import UsageError, explain
from pipelines.process import prepare_for_imports


def program(*command: str) -> NoReturn:
    """Run as a whole process."""
    prepare_for_imports()
    if "SPARK_YARN_STAGING_DIR" in os.environ:  # set only in YARN's containers
        from pipelines.spark.session import report_to_yarn

        report_to_yarn()
    code = main([*command, *sys.argv[1:]])
    gc.freeze()
    sys.exit(code)


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    try:
        with printing():
            import_module(f"pipelines.commands.{args.command}").run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # the output was piped to something that has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    except Exception as failure:
        error = explain(failure) or _not_installed(failure, args.command)
        if os.environ.get("GOTOGETHER_TRACEBACK") or not error:
            raise
        print(f"error: {error}", file=sys.stderr)
        return error.exit_code
    return 0


def _not_installed(failure: Exception, command: str) -> UsageError | None:
    if not isinstance(failure, ModuleNotFoundError):
        return None
    return UsageError(
        f"`gotogether {command}` needs {failure.name}, which is not installed. A site's install "
        "only reads and serves bundles. For the whole product, run in the checkout: pip install ."
    )


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="gotogether", description="Frequently Bought Together bundles for a whole catalog."
    )
    parser.add_argument("--version", action="version", version=version("gotogether"))
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    command = partial(_command, commands)
    new_run = (_inputs, _warehouse, _categories, _new_run_id, _force)
    old_run = (_warehouse, _categories, _run_id)

    flag = command("init", "guess a config from a shop's files", _inputs)
    flag("--out", default="gotogether.yaml", metavar="FILE", help="default: %(default)s")
    command("check", "say what the inputs hold, without building", _inputs)
    command("build", "build bundles and publish them", *new_run)
    flag = command("show", "print bundles by name", _warehouse, _arm)
    flag("product", nargs="+", metavar="PRODUCT", help="an id, or words of a title")
    flag("--limit", type=int, default=5, help="the most products to show (default: %(default)s)")
    flag = command("explain", "say why a product is in a bundle, or is not", _warehouse, _arm)
    flag("driver", metavar="DRIVER", help="an id, or quoted words of a title")
    flag("product", metavar="PRODUCT", nargs="?", help="likewise; by default, the whole bundle")
    flag = command("export", "write the live bundles to a file", _warehouse, _arm)
    flag("--out", required=True, metavar="FILE", help="ends in .parquet, .csv, .jsonl or .xlsx")
    flag("--reserves", action="store_true", help="add the allowed reserves, with no rank")
    flag("--guests", action="store_true", help="each customer's bundles, from `personalize`")
    flag = command("serve", "answer for bundles and carts over HTTP", _warehouse_or_export)
    flag("--host", default="127.0.0.1", help="default: %(default)s, this machine only")
    flag("--port", type=int, default=8000, help="default: %(default)s; 0 takes any free one")
    flag("--guests", metavar="FILE", help="with --export: a .parquet from `export --guests`")
    flag = command("report", "write a page for merchandisers", _warehouse)
    flag("--out", required=True, metavar="FILE", help="an .html file")

    flag = command(
        "rules", "replace the rules with a CSV or Excel file's, and republish", _warehouse
    )
    flag("file", metavar="FILE")
    flag("--dry-run", action="store_true", help="only show the bundles that would change")
    flag("--encoding", default="utf-8", help="default: %(default)s")
    flag = command("block", "take a product and its variants out of every bundle", _warehouse)
    flag("product", metavar="PRODUCT", help="an id, or quoted words of a title")
    flag("--note", help="why, for `explain`")
    flag = command("unblock", "undo a block", _warehouse)
    flag("product", metavar="PRODUCT", help="an id, or quoted words of a title")
    flag = command("history", "list publishes, newest first", _warehouse)
    flag("--limit", type=int, default=20, help="default: %(default)s")
    command(
        "rollback", "restore the previous publish, under today's rules", _warehouse, _categories
    )

    command("evaluate", "measure every method on the latest carts", *new_run)
    flag = command("compare", "show how two runs differ", _warehouse)
    flag("runs", nargs=2, metavar="RUN")
    command("promote", "make a run's model the one that builds use", _warehouse, _run_id, _force)

    command("experiment", "compare bundles on the site's customers", _experiment)
    flag = command("personalize", "rank bundles for each customer", _inputs, _warehouse, _force)
    flag("--bundles", metavar="PATH", help="the shop's own kits; by default, the live bundles")
    flag("--interactions", metavar="PATH", help="who took which; by default, found in the carts")
    flag = command("forget", "remove customers from all that `personalize` stored", _warehouse)
    flag("customers", nargs="+", metavar="CUSTOMER_ID")

    flag = command("graphs", "stage 1 of a build: check the inputs and count the graphs", *new_run)
    flag("--dry-run", action="store_true", help="only check the inputs")
    flag = command("train", "stage 2: train the run's model, after its graphs if need be", *new_run)
    flag("--hold-out", action="store_true", help="keep the latest carts back, for `evaluate`")
    command("score", "stage 3: score candidates, and keep the reserves", *old_run)
    flag = command("publish", "stage 4: select, check and publish bundles", *old_run, _force)
    flag("--dry-run", action="store_true", help="only check the bundles")

    flag = command("sample", "write the synthetic sample store to files", _settings)
    flag("--out", required=True, metavar="DIR")
    return parser


def _command(
    commands: _SubParsersAction, name: str, purpose: str, *flags: Callable[[ArgumentParser], None]
) -> Callable:
    own = commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
    for add_flags in flags:
        add_flags(own)
    return own.add_argument


def _experiment(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

    def action(name: str, purpose: str, *flags: Callable[[ArgumentParser], None]) -> Callable:
        flag = _command(actions, name, purpose, _warehouse, *flags)
        flag("name", metavar="NAME", help="the experiment's")
        return flag

    flag = action("start", "split customers between the live bundles and other arms")
    how = "NAME:KEY=VALUE,... or off, for no bundles; repeatable"
    flag("--arm", action="append", required=True, help=how)
    how = "the least change in revenue that matters (default: %(default)s)"
    flag("--smallest-effect", type=float, default=1, metavar="PERCENT", help=how)
    flag = action("report", "join the site's log to purchases, and give a verdict", _inputs)
    flag("--exposures", required=True, metavar="PATH", help="what the site showed to whom")
    flag = action("stop", "give every customer the same bundles again")
    flag("--keep", metavar="ARM", help="make this arm the default")
    flag = action("simulate", "write a synthetic log and events, for the sample store")
    flag("--out", required=True, metavar="DIR")
    flag("--days", type=int, default=28, help="default: %(default)s")


def _arm(parser: ArgumentParser) -> None:
    parser.add_argument("--arm", help="that of the running experiment; by default, the control")


def _inputs(parser: ArgumentParser) -> None:
    parser.add_argument("--events", metavar="PATH", help="cart events or order lines")
    parser.add_argument("--catalog", metavar="PATH", help="the products")
    parser.add_argument("--config", metavar="FILE", help="a YAML file, or the name of a preset")
    _settings(parser)
    parser.add_argument(
        "--as-of", type=date.fromisoformat, metavar="DATE", help="the window's last day"
    )


def _settings(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="one setting; repeatable"
    )


def _warehouse(parser: _ActionsContainer) -> None:
    parser.add_argument(
        "--warehouse", default="warehouse", metavar="DIR", help="default: ./warehouse"
    )


def _warehouse_or_export(parser: ArgumentParser) -> None:
    _warehouse(either := parser.add_mutually_exclusive_group())
    either.add_argument("--export", metavar="FILE", help="a .parquet export with reserves")


def _categories(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--category", action="append", default=[], metavar="NAME", help="only this one; repeatable"
    )


def _new_run_id(parser: ArgumentParser) -> None:
    parser.add_argument("--run-id", metavar="ID", help="names the run; giving it again resumes it")


def _run_id(parser: ArgumentParser) -> None:
    parser.add_argument("--run-id", metavar="ID", required=True)


def _force(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--force", action="store_true", help="go on if a comparison fails; this is recorded"
    )
