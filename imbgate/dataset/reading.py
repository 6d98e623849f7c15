"""Reading a dataset until its schema fits every row.

A pass notes each column's first bad cell. All those columns are then guessed again together, from the
cells that start there. A column whose guess does not change has a cell that is really at fault.
"""

from __future__ import annotations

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
from imbgate.dataset.kinds import Categorical, ColumnProfile, Kind, Temporal
from imbgate.dataset.reader import Reader
from imbgate.dataset.roles import Roles
from imbgate.dataset.schema import Schema
from imbgate.formats.cells import BLANK_LABELS, blank_labels, parse_number
from imbgate.spec.plan import Plan

_MOST_REPORTED = 10
_SPREAD_ROWS = 2000


class BadCell(NamedTuple):
    part: int
    row: int


class BadCellsError(InputError):
    """Cells that their columns cannot hold."""

    by_column: dict[str, Problem]


class CannotShare(Exception):
    """The gates of a merged request must each read for themselves."""


class Request(NamedTuple):
    """What to read of a dataset."""

    labels: tuple[str, ...]  # a row is read if it has any of them, or if there are none
    columns: tuple[str, ...]
    schema: Schema
    in_memory: bool  # as one batch; else the batches need not fit in memory together
    id: str | None = None
    features_to_fit: tuple[str, ...] = ()
    blank_labels: frozenset[str] = BLANK_LABELS
    # False if it serves gates that look at other rows or cells, and so might widen the schema differently.
    may_widen: bool = True
    optional: frozenset[str] = (
        frozenset()
    )  # columns in which a bad cell is a blank, and which a part may lack

    @classmethod
    def of(cls, roles: Roles, schema: Schema, plan: Plan, in_memory: bool) -> Request:
        features = tuple(roles.features) if in_memory else ()
        optional = roles.only_hinted
        columns = tuple(name for name in (*roles.columns, *optional) if name != roles.label)
        for name in optional:
            # DuckDB parses these far quicker than millions of them could be held as text.
            if name in roles.hints.times and schema.samples[name].is_iso_dates:
                schema = schema.with_dates(name, "year_first")
        blanks = blank_labels(plan.spec.positive)
        return cls(
            (roles.label,),
            columns,
            schema,
            in_memory,
            roles.id,
            features,
            blanks,
            optional=frozenset(optional),
        )

    def merged(self, other: Request) -> Request | None:
        """One request that serves both, unless they would read a column differently."""
        labels = tuple(dict.fromkeys(self.labels + other.labels))
        schema = self.schema.with_declarations_of(other.schema)
        for own in (self, other):
            for name in own.columns:
                if own.schema.kind(name) != (Categorical() if name in labels else schema.kind(name)):
                    return None
        if self.blank_labels != other.blank_labels or len({self.id, other.id} - {None}) > 1:
            return None
        needed = {name for own in (self, other) for name in own.columns if name not in own.optional}
        return Request(
            labels,
            tuple(name for name in dict.fromkeys(self.columns + other.columns) if name not in labels),
            schema,
            self.in_memory or other.in_memory,
            self.id or other.id,
            self.features_to_fit + other.features_to_fit,
            self.blank_labels,
            may_widen=self.may_widen
            and len(labels) < 2
            and set(self.features_to_fit) == set(other.features_to_fit),
            optional=(self.optional | other.optional) - needed,
        )


def read(dataset: Dataset, request: Request, engine: Engine) -> Batches[Table]:
    schema, in_memory = request.schema, request.in_memory
    refused: dict[str, Problem] = {}
    retried: set[tuple[str, BadCell]] = set()
    while True:
        kinds = {name: schema.kind(name) for name in request.columns if name not in refused}
        tables = Batches.read(engine, range(len(dataset.parts)), _reader(dataset, request, kinds))
        tables = Batches.of(gather_table(tables)) if in_memory else tables.cache()
        bad = _first_bad_cells(tables)
        following = _cells_from(dataset, bad)
        wider = schema.widened(following)
        if in_memory:
            wider = wider.with_numeric(_numbers_read_as_text(tables.first(), request.features_to_fit, schema))
        for name, cell in bad.items():
            if wider.kind(name) == kinds[name] or (name, cell) in retried:
                place = f"{dataset.parts[cell.part].locate(cell.row)}, column {quoted(name)}"
                cause, remedy = _fault(
                    tidy(following[name][0]),
                    kinds[name],
                    wider.samples[name].profile,
                    cell,
                    dataset.first.file.key,
                )
                refused[name] = Problem(place, cause, remedy)
        if all(wider.kind(name) == kind for name, kind in kinds.items() if name not in refused):
            break
        if not request.may_widen:
            raise CannotShare
        schema = wider
        retried.update(bad.items())

    if refused:
        error = BadCellsError(*list(refused.values())[:_MOST_REPORTED])
        error.by_column = refused
        raise error
    return tables


def _reader(dataset: Dataset, request: Request, kinds: dict[str, Kind]) -> Reader:
    def commonest(label: str) -> str:
        cells = Counter(dataset.first_cells[label])
        return max(cells, key=cells.__getitem__, default="")

    return Reader(
        parts=dataset.parts,
        all_names=frozenset(map(normalise, dataset.first.names)),
        labels={label: commonest(label) for label in request.labels},
        id=request.id,
        kinds=kinds,
        optional=request.optional,
        blank_labels=request.blank_labels,
        blank_numbers=request.schema.blank_numbers,
        missing=request.schema.missing,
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


def _numbers_read_as_text(table: Table, features: tuple[str, ...], schema: Schema) -> Iterator[str]:
    """Words in the first rows do not make categories of a feature that goes on to hold numbers."""
    for name in dict.fromkeys(features):
        is_guessed_text = name in table.columns and table.is_text(name) and name not in schema.categorical
        if is_guessed_text and len(table) > len(schema.samples[name].cells):
            spread = table.take(np.linspace(0, len(table) - 1, _SPREAD_ROWS).astype(np.intp))
            cells = spread.text(name).counts()
            if len(cells) > 2 and ColumnProfile.of(cells, schema.blank_numbers).is_numeric:
                yield name


def _fault(text: str, kind: Kind, profile: ColumnProfile, cell: BadCell, key: str) -> tuple[str, str]:
    """Why a cell was refused, and what to do."""
    number, shown = parse_number(text, None), quoted(text)
    if isinstance(kind, Temporal):
        return f"{shown} is not a date that can be read", "Write it as 2024-01-31, or check `dataset.dates`."
    if number is None:
        remedy = (
            f"Fix the cell, list it under `{key}.missing`, "
            "or list the column under `categorical` or `ignore`."
        )
        if cell.row == 0:
            remedy += " If the row holds units or more names, remove it."
        return f"{shown} is not a number", remedy
    if number.value is not None and isinf(number.value):
        return f"{shown} is infinite", f"Fix the cell, or list it under `{key}.missing`."
    if number.mark:
        return f"{shown} does not have the decimal mark of `{key}.decimal`", "Fix the cell, or the key."
    if len(profile.marks) > 1:
        both = listing(map(quoted, profile.marks.values()))
        return f"{shown} is in doubt, as the column has both {both}", "Use one decimal mark throughout."
    return (
        f"{shown} could have a decimal mark or a thousands separator",
        f'Set `{key}.decimal` to "." or ",".',
    )
