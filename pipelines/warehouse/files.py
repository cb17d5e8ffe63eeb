"""Small files under a URI, each replaced atomically."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from filelock import FileLock
from fsspec.core import url_to_fs
from platformdirs import user_cache_path

from pipelines.errors import UsageError


class Folder:
    """A local folder, or one in any store that fsspec reaches."""

    def __init__(self, location: str) -> None:
        location = re.sub("^file:(//|(?=/))", "", location)
        if re.match(r"dbfs:/|[A-Za-z][\w+.-]+:/(?!/)", location):
            raise UsageError(
                f"Cannot reach {location}: only Spark reads such a URI. Name a local or mounted "
                "folder, or the storage behind it, such as s3://BUCKET/FOLDER."
            )
        self.is_local = "://" not in location
        self.uri = str(Path(location).expanduser().resolve()) if self.is_local else location
        self.uri = self.uri.rstrip("/")
        try:
            self._fs, self._root = url_to_fs(re.sub("^s3a:", "s3:", self.uri))
        except (ImportError, ValueError) as error:
            hint = 'Run: pip install "gotogether[s3]"' if self.uri.startswith("s3") else error
            raise UsageError(f"No library here can reach {self.uri}. {hint}") from None

    @classmethod
    def holding(cls, file: str) -> tuple[Folder, str]:
        """The folder of a path or a URI, and the file's name in it."""
        parent, slash, name = file.rpartition("/")
        return cls(parent + slash), name

    def __truediv__(self, name: str) -> Folder:
        return Folder(f"{self.uri}/{name}")

    def names(self) -> list[str]:
        self._fs.invalidate_cache()
        found = self._fs.ls(self._root, detail=False) if self._fs.exists(self._root) else []
        return sorted(name for path in found if (name := path.rsplit("/", 1)[-1])[:1] not in ".")

    def read(self, name: str) -> bytes | None:
        try:
            return self._fs.cat_file(f"{self._root}/{name}")
        except FileNotFoundError, NotADirectoryError:
            return None

    def stamp(self, name: str) -> str | None:
        """Changes whenever the file does, and costs no read of it."""
        self._fs.invalidate_cache()
        try:
            return self._fs.ukey(f"{self._root}/{name}")
        except FileNotFoundError, NotADirectoryError:
            return None

    def write(self, name: str, content: bytes | str) -> None:
        content = content.encode() if isinstance(content, str) else content
        if not self.is_local:  # an object store's put is atomic already
            self._fs.pipe_file(f"{self._root}/{name}", content)
            return
        with replacing(Path(self.uri, name)) as draft:
            draft.write_bytes(content)

    def remove(self) -> None:
        if self._fs.exists(self._root):
            self._fs.rm(self._root, recursive=True)

    def lock(self, name: str) -> FileLock:
        """Keeps out other processes of this machine. The system frees it if its holder dies."""
        digest = hashlib.sha256(self.uri.encode()).hexdigest()[:16]
        folder = (
            Path(self.uri, ".locks") if self.is_local else user_cache_path("gotogether") / digest
        )
        folder.mkdir(parents=True, exist_ok=True)
        return FileLock(folder / name, is_singleton=True)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A draft that becomes `target` in one step, and only if it was written to the end."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{uuid4().hex}")
    try:
        yield draft
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
