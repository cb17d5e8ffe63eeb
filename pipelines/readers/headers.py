"""Finding the header among the top rows of a file, and reconciling several files' headers."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from pipelines.errors import DataError
from pipelines.readers.config import Source, simplify

TOP_ROWS = 50
Header = tuple[str, ...]


def known_cells(row: Iterable[str], names: Collection[str]) -> int:
    """How many of the expected `names` the row holds."""
    return len({*map(simplify, row)} & {*map(simplify, names)})


def header_index(rows: Sequence[Sequence[str]], source: Source, hints: Collection[str]) -> int:
    """The row that names most columns; failing that, the first that is mostly filled.

    `hints` are names that the columns might have. One of them alone could be a value.
    """
    if source.skip_rows is not None:
        return min(source.skip_rows, len(rows) - 1)
    key = next(iter(source.column_names().values()))
    known = [known_cells(row, [*source.expected_names(), *hints]) for row in rows]
    best = known.index(max(known))
    if known[best] > 1 or known_cells(rows[best], key):
        return best
    filled = [sum(map(bool, row)) for row in rows]
    return next(index for index, cells in enumerate(filled) if 2 * cells > max(filled))


def respell(row: Iterable[str], like: Header) -> Header:
    """The row as a header, with each name spelled as in `like`, if it is there."""
    spelling = {simplify(name): name for name in like}
    names = map(str.strip, row)
    return tuple(name if name in like else spelling.get(simplify(name), name) for name in names)


def require_same_columns(files: Mapping[Header, str], source: Source) -> None:
    """A column that is read must be under every header, once. `files` has a file of each."""
    wanted = set(map(simplify, source.expected_names()))
    used = sorted({name for header in files for name in header if simplify(name) in wanted})
    for header, file in files.items():
        counts = Counter(name.lower() for name in header)
        for name in used:
            if counts[name.lower()] != 1:
                problem = "more than one column" if counts[name.lower()] else "no column"
                raise DataError(
                    f"{file} has {problem} {name}. Every file must have it once: "
                    "correct this one, or leave it out with a glob."
                )
