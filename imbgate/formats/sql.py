"""Text as SQL. Columns go by their position, so users' names are never identifiers."""

import glob
import os
from pathlib import Path


def literal(text: str) -> str:
    return "'" + text.replace("\0", "").replace("'", "''") + "'"


def path_literal(path: Path) -> str:
    """DuckDB takes every path as a pattern, and as UTF-8 whatever the locale."""
    return literal(glob.escape(os.fsencode(path.absolute()).decode(errors="replace")))


def by_position(relation: str, columns: int) -> str:
    """The relation, with its columns named c0, c1 and so on."""
    return f"{relation} AS part({', '.join(f'c{index}' for index in range(columns))})"


def text_of(column: int) -> str:
    """A column's cells as text, with "" for a blank."""
    return f"coalesce(c{column}::VARCHAR, '')"
