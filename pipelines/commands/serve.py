"""`gotogether serve`."""

import gc
import socket
from argparse import Namespace
from collections.abc import Callable
from functools import partial

import uvicorn

from pipelines.errors import UsageError
from pipelines.personal.table import PERSONAL
from pipelines.site.guests import Guests
from pipelines.site.reader import Reader
from pipelines.site.server.access import VARIABLE, Access
from pipelines.site.server.app import create_app
from pipelines.site.server.guests import guests_router
from pipelines.site.server.newest import Followed, Newest
from pipelines.warehouse.files import Folder
from pipelines.warehouse.personal import PersonalTable
from pipelines.warehouse.store import Warehouse


def run(args: Namespace) -> None:
    newest = _newest(args)
    with _listen(args.host, args.port) as listener, newest.following():
        host, port = listener.getsockname()[:2]
        app, access = create_app(newest), Access(host)
        app.include_router(guests_router(newest, access))
        config = uvicorn.Config(
            app, access_log=False, proxy_headers=False, lifespan="off", ws="none"
        )
        gc.freeze()  # or every full collection would walk the imports, while requests wait
        url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        print(f"Serving {args.export or args.warehouse} at {url} (see {url}/docs)", flush=True)
        if newest.guests and access.admits_nobody:
            print(f"Guests' bundles are refused until {VARIABLE} is set.", flush=True)
        uvicorn.Server(config).run([listener])


def _newest(args: Namespace) -> Newest:
    if args.export:
        reader = _following_file(Reader.from_export, args.export)
        if args.guests:
            return Newest(reader, _following_file(Guests.from_export, args.guests))
        return Newest(reader, Followed(partial(Guests, PERSONAL.schema.to_frame()), lambda: None))
    if args.guests:
        raise UsageError("--guests goes with --export. A warehouse serves its own guests' bundles.")
    warehouse = Warehouse(args.warehouse)
    return Newest(
        Followed(partial(Reader.from_warehouse, warehouse.uri), warehouse.stamp),
        Followed(partial(Guests.from_warehouse, warehouse.uri), PersonalTable(warehouse).stamp),
    )


def _following_file[Loaded](load: Callable[[str], Loaded], file: str) -> Followed[Loaded]:
    folder, name = Folder.holding(file)
    return Followed(partial(load, file), partial(folder.stamp, name))


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host or "127.0.0.1", port), family=family)
    except (OSError, OverflowError) as error:
        raise UsageError(
            f"Cannot listen on {host}, port {port}: {error}. Name another with --host or --port."
        ) from None
