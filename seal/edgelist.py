"""Text files of pairs of ids."""

import gzip
import re
import zlib
from pathlib import Path

import numpy as np

from seal.errors import SealError

_ID = r'"?([0-9]{1,18})(?:\.0)?"?'
_PAIR = re.compile(rf"{_ID}(?:\s*[,;|]\s*|\s+){_ID}[\s,;|]*")
_BLANK = re.compile(r"[\s,;|]*")


def read_pairs(path: str | Path, *, loops: bool = True) -> np.ndarray:
    """Read two ids a line, as int64 [pairs, 2]. `#` starts a comment.

    Blanks, a comma, a semicolon or a bar may part the ids. Without `loops`, they must differ.
    A file whose name ends in .gz is unpacked.
    """
    pairs = []
    for number, line in enumerate(_read_text(Path(path)).split("\n"), start=1):
        text = line.partition("#")[0].strip()
        if _BLANK.fullmatch(text):
            continue
        match = _PAIR.fullmatch(text)
        if match is None:
            raise SealError(
                f"{path}, line {number}: expected two ids (whole numbers from 0), "
                f"found {text[:60]!r}. Put # before a header, and remove any other columns."
            )
        source, target = int(match[1]), int(match[2])
        if source == target and not loops:
            raise SealError(f"{path}, line {number}: node {source} is paired with itself.")
        pairs.append((source, target))
    return np.array(pairs, np.int64).reshape(-1, 2)


def _read_text(path: Path) -> str:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            return file.read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise SealError(f"{path} is not a whole gzip file. Copy it again, or rename it.") from error
    except OSError as error:
        raise SealError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise SealError(f"{path} is not UTF-8 text. Unpack it, or save it as UTF-8.") from error
