"""Writing a file that others may be reading."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pipelines.errors import UsageError
from pipelines.warehouse.files import Folder, replacing


@contextmanager
def draft_of(location: str) -> Iterator[Path]:
    """A local file that, once written, replaces the file at a path or a URI in one step."""
    folder, name = Folder.holding(location)
    if folder.is_local:
        if (target := Path(f"{folder.uri}/{name}")).is_dir():
            raise UsageError(f"{location} is a folder. Name a file.")
        with replacing(target) as draft:
            yield draft
    else:
        with TemporaryDirectory() as scratch:
            yield (draft := Path(scratch, name))
            folder.write(name, draft.read_bytes())
