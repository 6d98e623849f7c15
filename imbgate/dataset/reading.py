"""Reading a dataset until its schema fits every row.

A pass notes each column's first bad cell. All those columns are then guessed again together, from the
cells that start there. A column whose guess does not change has a cell that is really at fault.
"""

from collections import Counter
from collections.abc import Iterator
from math import isinf
from typing import NamedTuple

import numpy as np

from imbgate.core.batches import Batches, Engine
from imbgate.core.errors import InputError, Problem
from imbgate.core.names import normalise, tidy
from imbgate.core.table import Table, gather_table
from imbgate.core.wording import listing, quoted
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.kinds import ColumnProfile, Kind, Temporal
from imbgate.dataset.reader import Reader
from imbgate.dataset.roles import Roles
from imbgate.dataset.schema import Schema
from imbgate.formats.cells import blank_labels, parse_number

_MOST_REPORTED = 10
_SPREAD_ROWS = 2000


class BadCell(NamedTuple):
    part: int
    row: int


class BadCellsError(InputError):
    """Cells that their columns cannot hold."""

    by_column: dict[str, Problem]


def read_batches(dataset: Dataset, roles: Roles, schema: Schema, engine: Engine) -> Batches[Table]:
    """The labelled rows, in batches that need not fit in memory together."""
    return _read(dataset, roles, schema, engine, in_memory=False)


def read_table(dataset: Dataset, roles: Roles, schema: Schema, engine: Engine) -> Table:
    """The labelled rows, in memory."""
    return _read(dataset, roles, schema, engine, in_memory=True).first()


def _read(dataset: Dataset, roles: Roles, schema: Schema, engine: Engine, in_memory: bool) -> Batches[Table]:
    refused: dict[str, Problem] = {}
    retried: set[tuple[str, BadCell]] = set()
    while True:
        kinds = {
            name: schema.kind(name) for name in roles.columns if name != roles.label and name not in refused
        }
        tables = Batches.read(engine, range(len(dataset.parts)), _reader(dataset, roles.label, kinds, schema))
        tables = Batches.of(gather_table(tables)) if in_memory else tables.cache()
        bad = _first_bad_cells(tables)
        following = _cells_from(dataset, bad)
        wider = schema.widened(following)
        if in_memory:
            wider = wider.with_numeric(_numbers_read_as_text(tables.first(), roles, schema))
        for name, cell in bad.items():
            if wider.kind(name) == kinds[name] or (name, cell) in retried:
                place = f"{dataset.parts[cell.part].locate(cell.row)}, column {quoted(name)}"
                cause, remedy = _fault(
                    tidy(following[name][0]), kinds[name], wider.samples[name].profile, cell
                )
                refused[name] = Problem(place, cause, remedy)
        if all(wider.kind(name) == kind for name, kind in kinds.items() if name not in refused):
            break
        schema = wider
        retried.update(bad.items())

    if refused:
        error = BadCellsError(*list(refused.values())[:_MOST_REPORTED])
        error.by_column = refused
        raise error
    return tables


def _reader(dataset: Dataset, label: str, kinds: dict[str, Kind], schema: Schema) -> Reader:
    labels = Counter(dataset.first_cells[label])
    return Reader(
        parts=dataset.parts,
        all_names=frozenset(map(normalise, dataset.first.names)),
        label=label,
        commonest_label=max(labels, key=labels.__getitem__, default=""),
        kinds=kinds,
        blank_labels=blank_labels(dataset.plan.spec.positive),
        blank_numbers=schema.blank_numbers,
        missing=schema.missing,
    )


def _first_bad_cells(tables: Batches[Table]) -> dict[str, BadCell]:
    found: dict[str, BadCell] = {}
    for spans in tables.collect(lambda table: [(span.part, span.bad_cells) for span in table.spans]):
        for part, rows in spans:
            for name, row in rows.items():
                found.setdefault(name, BadCell(part, row))
    return found


def _cells_from(dataset: Dataset, bad: dict[str, BadCell]) -> dict[str, list[str]]:
    """For each column, a sample that starts at its bad cell."""
    cells: dict[str, list[str]] = {}
    for part in sorted({cell.part for cell in bad.values()}):
        cells |= dataset.cells_from(part, {name: cell.row for name, cell in bad.items() if cell.part == part})
    return cells


def _numbers_read_as_text(table: Table, roles: Roles, schema: Schema) -> Iterator[str]:
    """Words in the first rows do not make categories of a feature that goes on to hold numbers."""
    for name in roles.features:
        is_guessed_text = name in table.columns and table.is_text(name) and name not in schema.categorical
        if is_guessed_text and len(table) > len(schema.samples[name].cells):
            spread = table.take(np.linspace(0, len(table) - 1, _SPREAD_ROWS).astype(np.intp))
            cells = spread.text(name).counts()
            if len(cells) > 2 and ColumnProfile.of(cells, schema.blank_numbers).is_numeric:
                yield name


def _fault(text: str, kind: Kind, profile: ColumnProfile, cell: BadCell) -> tuple[str, str]:
    """Why a cell was refused, and what to do."""
    number, shown = parse_number(text, None), quoted(text)
    if isinstance(kind, Temporal):
        return f"{shown} is not a date that can be read", "Write it as 2024-01-31, or check `dataset.dates`."
    if number is None:
        remedy = (
            "Fix the cell, list it under `dataset.missing`, "
            "or list the column under `categorical` or `ignore`."
        )
        if cell.row == 0:
            remedy += " If the row holds units or more names, remove it."
        return f"{shown} is not a number", remedy
    if number.value is not None and isinf(number.value):
        return f"{shown} is infinite", "Fix the cell, or list it under `dataset.missing`."
    if number.mark:
        return f"{shown} does not have the decimal mark of `dataset.decimal`", "Fix the cell, or the key."
    if len(profile.marks) > 1:
        both = listing(map(quoted, profile.marks.values()))
        return f"{shown} is in doubt, as the column has both {both}", "Use one decimal mark throughout."
    return (
        f"{shown} could have a decimal mark or a thousands separator",
        'Set `dataset.decimal` to "." or ",".',
    )
