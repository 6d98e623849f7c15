"""Seeded inputs for the benchmarks, written by DuckDB so that none has to fit in memory."""

from pathlib import Path

import duckdb

SCORES = "predictions: {score: score}\n"
FLOORS = "floors: {recall: 0.3, f1: 0.2}\n"


def uniform(stream: int) -> str:
    """SQL for a number between 0 and 1 that depends only on the row and the stream."""
    return f"(((hash(row * 4099 + {stream}) >> 11) + 0.5) / 9007199254740992)"


def normal(stream: int) -> str:
    return f"(sqrt(-2 * ln({uniform(2 * stream + 100)})) * cos(2 * pi() * {uniform(2 * stream + 101)}))"


def labelled(rows: int, share: float, start: int = 0) -> str:
    return (
        f"(SELECT row, ({uniform(0)} < {share})::INT AS label FROM range({start}, {start + rows}) AS t(row))"
    )


def predictions(rows: int, share: float = 0.01, start: int = 0, extra: str = "") -> str:
    score = f"1 / (1 + exp(4.4 - 5.2 * label - 1.4 * {normal(0)}))"
    return f"SELECT label, {score} AS score {extra} FROM {labelled(rows, share, start)}"


def features(rows: int, columns: int, share: float = 0.01, extra: str = "") -> str:
    """Correlated features, a third of which tell the classes apart."""
    shifts = [(1.5 if columns < 4 else 0.9) * (index % 3 == 0 and index < 30) for index in range(columns)]
    values = [
        f"round({normal(index + 1)} + 0.5 * shared + {shift * (-1) ** index} * label, 6) AS x{index + 1}"
        for index, shift in enumerate(shifts)
    ]
    source = f"(SELECT *, {normal(0)} AS shared FROM {labelled(rows, share)})"
    return f"SELECT {', '.join(values)}, label {extra} FROM {source}"


def write(query: str, path: Path, options: str = "") -> Path:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        duckdb.sql(f"SET enable_progress_bar = false; COPY ({query}) TO '{path}' {options}")
    return path


def spec(data: Path, keys: str = "", name: str = "") -> Path:
    path = data.with_name(f"{name or data.stem}.yaml")
    path.write_text(f"dataset: {data.name}\nlabel: label\n{FLOORS}{keys}\n")
    return path
