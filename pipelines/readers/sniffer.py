"""DuckDB's guess at how some lines of CSV are written."""

from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

_SNIFF = """
    SELECT Delimiter, Escape
    FROM sniff_csv($file, all_varchar=true, null_padding=true, comment='', quote=$quote)
"""


def delimiter_and_escape(lines: str, quote: str) -> tuple[str | None, str | None]:
    """None for both, if it cannot tell."""
    with TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as database:
        sample = Path(folder, "sample.csv")
        sample.write_text(lines, encoding="utf-8")
        try:
            return database.execute(_SNIFF, {"file": str(sample), "quote": quote}).fetchall()[0]
        except duckdb.Error:
            return None, None
