"""Files carried inside a Parquet file, between its last row group and its footer.

Parquet readers find rows by the offsets in the footer, so they never see these bytes. The footer's
own metadata would do for small files, but every reader loads it whole, and some cap its size.
"""

import io
import os
import struct
from pathlib import Path
from typing import BinaryIO
from zipfile import ZipFile

_MARK = b"gotogether.zip"
_TRAILER = struct.Struct(f"<Q{len(_MARK)}s")  # the archive's length, and the mark
_END = struct.Struct("<I4s")  # the footer's length, and PAR1


def attach(parquet: Path, files: dict[str, bytes]) -> None:
    archive = io.BytesIO()
    with ZipFile(archive, "w") as zipped:
        for name, content in files.items():
            zipped.writestr(name, content)
    with parquet.open("r+b") as file:
        start = _seek_footer(file)
        footer = file.read()
        file.seek(start)
        file.writelines([archive.getvalue(), _TRAILER.pack(archive.tell(), _MARK), footer])


def attached(parquet: bytes) -> dict[str, bytes]:
    """Nothing, if another program has rewritten the file."""
    end = _seek_footer(io.BytesIO(parquet)) - _TRAILER.size
    length, mark = _TRAILER.unpack_from(parquet, end)
    if mark != _MARK:
        return {}
    with ZipFile(io.BytesIO(parquet[end - length : end])) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def _seek_footer(file: BinaryIO) -> int:
    file.seek(-_END.size, os.SEEK_END)
    length, _ = _END.unpack(file.read())
    return file.seek(-_END.size - length, os.SEEK_END)
