"""`gotogether serve`."""

import gc
import socket
from argparse import Namespace
from functools import partial

import uvicorn

from pipelines.errors import UsageError
from pipelines.site.reader import Reader
from pipelines.site.server.app import create_app
from pipelines.site.server.newest import Newest
from pipelines.warehouse.files import Folder
from pipelines.warehouse.store import Warehouse


def run(args: Namespace) -> None:
    if args.export:
        folder, name = Folder.holding(args.export)
        newest = Newest(partial(Reader.from_export, args.export), partial(folder.stamp, name))
    else:
        warehouse = Warehouse(args.warehouse)
        newest = Newest(partial(Reader.from_warehouse, warehouse.uri), warehouse.stamp)
    config = uvicorn.Config(
        create_app(newest), access_log=False, proxy_headers=False, lifespan="off", ws="none"
    )
    gc.freeze()  # or every full collection would walk the imports, while requests wait
    with _listen(args.host, args.port) as listener, newest.following():
        host, port = listener.getsockname()[:2]
        url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        print(f"Serving {args.export or args.warehouse} at {url} (see {url}/docs)", flush=True)
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host or "127.0.0.1", port), family=family)
    except (OSError, OverflowError) as error:
        raise UsageError(
            f"Cannot listen on {host}, port {port}: {error}. Name another with --host or --port."
        ) from None
