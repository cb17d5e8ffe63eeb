"""Time every command, and the Python API, as whole processes.

    python benchmarks/commands.py SHOP [--keep FOLDER]

A shop is a folder with events.parquet, which has customers, and catalog.parquet.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from processes import measure

from pipelines.publishing.live import Live
from pipelines.warehouse.store import Warehouse

FROM_FRAMES = """
import sys, gotogether, polars
events, catalog = (polars.read_parquet(f"{sys.argv[1]}/{x}.parquet") for x in ("events", "catalog"))
gotogether.build(events, catalog, sys.argv[2])
"""
READER = "import sys, gotogether; gotogether.Reader.from_warehouse(sys.argv[1])"


def steps(shop: Path, scratch: Path) -> Iterator[tuple[str, list[object]]]:
    """Each one's name and arguments. A step has run by the time that the next is made."""
    warehouse = scratch / "warehouse"
    inputs = [f"--{table}={shop}/{table}.parquet" for table in ("events", "catalog")]

    def command(name: str, *more: object) -> tuple[str, list[object]]:
        return name, ["gotogether", *name.split(), *more, f"--warehouse={warehouse}"]

    yield "init", ["gotogether", "init", *inputs, f"--out={scratch}/shop.yaml"]
    yield "check", ["gotogether", "check", *inputs]
    yield command("build", *inputs, "--run-id=first")
    yield command("promote", "--run-id=first")
    yield "gotogether.build", ["python", "-c", FROM_FRAMES, shop, warehouse]
    yield "gotogether.Reader", ["python", "-c", READER, warehouse]
    live = Live(Warehouse(str(warehouse)))
    driver, product = live.bundles().select("driver_id", "product_id").row(0)
    yield command("show", driver)
    yield command("explain", driver, product)
    yield command("history")
    yield command("compare", "first", live.publish.live[min(live.publish.live)])
    yield command("export", f"--out={scratch}/bundles.parquet")
    yield command("export --reserves", f"--out={scratch}/bundles.parquet")
    yield command("report", f"--out={scratch}/report.html")
    yield command("block", product)
    yield command("unblock", product)
    (sheet := scratch / "rules.csv").write_text(f"action,product_id\nblock,{product}\n")
    yield command("rules", sheet)
    yield command("rollback")
    yield command("experiment start", "trial", "--arm=counts:method=co_cart")
    yield command("experiment stop", "trial")
    yield command("personalize", *inputs)
    yield command("export --guests", f"--out={scratch}/guests.parquet")
    yield command("forget", "1")
    yield command("evaluate", *inputs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shop", type=Path)
    parser.add_argument("--keep", type=Path, help="leave the warehouse under this folder")
    args = parser.parse_args()
    with TemporaryDirectory() as temporary:
        for name, arguments in steps(args.shop.resolve(), args.keep or Path(temporary)):
            timing = measure(*arguments)
            print(f"| {name} | {timing.seconds:.1f} s | {timing.gigabytes:.1f} GB |", flush=True)


if __name__ == "__main__":
    main()
