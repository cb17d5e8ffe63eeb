"""The rate of `gotogether serve` on one core, beside the same framework returning a constant.

    python benchmarks/serve.py WAREHOUSE

Needs Linux, two cores and wrk, which runs on the second and asks for drivers at random.
"""

import re
import socket
import subprocess
import sys
import time
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from fastapi import FastAPI, Response

from pipelines.publishing.live import Live
from pipelines.warehouse.store import Warehouse

constant = FastAPI(openapi_url=None)


@constant.get("/v1/bundles/{driver_id:path}")
async def nothing() -> Response:
    return Response(b'{"go_togethers":[]}', media_type="application/json")


_SCRIPT = """
local requests = {}
function init()
  for id in io.lines("drivers") do
    requests[#requests + 1] = wrk.format("GET", "/v1/bundles/" .. id)
  end
end
function request() return requests[math.random(#requests)] end
"""


def measure(name: str, command: list[str], folder: str, seconds: int) -> float:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["taskset", "-c", "0", *command, f"--port={port}"], **quiet) as server:
        try:
            wrk = ["taskset", "-c", "1", "wrk", "-t1", "-c16", "-sask.lua", "--latency"]
            url = f"http://127.0.0.1:{port}"
            while subprocess.run([*wrk, "-d1", url], cwd=folder, **quiet).returncode:
                if server.poll() is not None:
                    sys.exit(f"{name} did not start.")
                time.sleep(0.2)
            report = subprocess.check_output([*wrk, f"-d{seconds}", url], cwd=folder, text=True)
        finally:
            server.terminate()
    if "Non-2xx" in report or "Socket errors" in report:
        sys.exit(report)
    rate, median, p99 = (re.search(rf"{x}\s+(\S+)", report)[1] for x in ("s/sec:", " 50%", " 99%"))
    print(f"| {name} | {float(rate):,.0f} | {median} | {p99} |")
    return float(rate)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("warehouse")
    parser.add_argument("--seconds", type=int, default=8)
    args, bin = parser.parse_args(), Path(sys.executable).parent
    drivers = Live(Warehouse(args.warehouse)).bundles()["driver_id"].unique()
    ours = [f"{bin}/gotogether", "serve", f"--warehouse={args.warehouse}"]
    bare = [f"{bin}/uvicorn", "serve:constant", f"--app-dir={Path(__file__).parent}"]
    bare += ["--no-access-log", "--no-proxy-headers"]
    print("| Server | Requests a second | Median | p99 |\n| --- | --- | --- | --- |")
    with TemporaryDirectory() as folder:
        Path(folder, "ask.lua").write_text(_SCRIPT)
        Path(folder, "drivers").write_text("\n".join(quote(id, safe="") for id in drivers))
        rate = measure("gotogether serve", ours, folder, args.seconds)
        print(f"Ratio: {rate / measure('A constant', bare, folder, args.seconds):.2f}")


if __name__ == "__main__":
    main()
