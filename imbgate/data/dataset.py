"""A spec's files, the names of their columns, and the kind of each column.

Kinds are guessed from the first rows and then held against every row. A cell that does not fit
either overturns the guess, and the read starts again, or is refused with its place.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from math import isinf
from typing import TypeVar

from imbgate.batches import Batches, Engine
from imbgate.data import cells, dates, files
from imbgate.data.cells import Kind, Survey, Times, Words
from imbgate.data.part import File, Part
from imbgate.data.reader import Reader, Stray, column_index
from imbgate.data.table import Table
from imbgate.errors import InputError, Place, Problem, unusable
from imbgate.spec.model import Spec
from imbgate.text import fold, listing, quoted, suggest, tidy

T = TypeVar("T")

_SAMPLE_CELLS = 30_000


class Misfit(InputError):
    """A cell that its column cannot hold."""

    def __init__(self, column: str, problem: Problem) -> None:
        super().__init__(problem)
        self.column = column

    def __reduce__(self) -> tuple[type[InputError], tuple[Problem, ...]]:
        return InputError, self.problems


class Dataset:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        found = files.find(spec.path(spec.dataset.path), spec.folder, spec.at("dataset", "path"))
        self.training_parts = len(found)
        named = list(found.items())
        if spec.holdout and spec.holdout.test:
            place = spec.at("split", "test")
            test = files.find(spec.path(spec.holdout.test), spec.folder, place)
            if shared := {path.resolve() for path in found} & {path.resolve() for path in test}:
                cause = f"{quoted(min(shared).name)} is both training data and test data"
                raise unusable(place, cause, "Keep the test rows in files that `dataset` does not cover.")
            named += test.items()
        label = spec.label if isinstance(spec.label, str) else None
        self.files = [File(path, name, spec.dataset, label) for path, name in named]
        self.part = cache(lambda number: files.open_part(self.files[number]))
        self.first: Part = self.part(0)
        if not self.sample[self.first.names[0]] and len(self.files) == 1:
            raise unusable(self.first.file.name, "the file has a header but no rows", "Export it again.")
        self.missing = frozenset(tidy(spelling).casefold() for spelling in spec.dataset.missing)
        self.blank_numbers = cells.BLANK_NUMBERS | self.missing
        self._kinds: dict[str, Kind] = {}
        self._numeric: set[str] = set()
        self._surveys: dict[str, Survey] = {}
        self._reconsidered: set[tuple[int, int, str]] = set()

    @cached_property
    def names(self) -> list[str]:
        """The columns, without the empty ones that spreadsheets leave around a table."""
        empty = {self.first.names[index] for index in self.first.unnamed}
        empty = {name for name in empty if not any(map(str.strip, self.sample[name]))}
        return [name for name in self.first.names if name not in empty]

    def column(self, reference: str | int, place: Place) -> str:
        """The column that a spec means by a name or a position."""
        named = [self.first.names[index] for index in self.first.find(str(reference))]
        if isinstance(reference, int) and 0 < abs(reference) <= len(self.names):
            placed = self.names[reference - (reference > 0)]
            if named and placed not in named:
                cause = f"{reference} is one column's name and another's position"
                raise unusable(place, cause, f'Write "{reference}" or {quoted(placed)}, in quotes.')
            return placed
        if len(named) == 1:
            return named[0]
        if named:
            raise unusable(
                place,
                f"{quoted(reference)} could be {listing(map(quoted, named), last='or')}",
                "Write one exactly.",
            )
        remedy = suggest(reference, self.names)
        if isinstance(reference, int):
            remedy = f"Positions run from 1 to {len(self.names)}, or back from -1."
        elif not remedy.endswith("?"):
            remedy += " If these are not its columns, set `dataset.header` or `dataset.delimiter`."
        raise unusable(place, f"{self.first.file.name} has no column {quoted(reference)}", remedy)

    @cached_property
    def sample(self) -> dict[str, list[str]]:
        return self._cells(self.first, 0)

    def _cells(self, part: Part, start: int) -> dict[str, list[str]]:
        rows = min(max(_SAMPLE_CELLS // len(part.names), 100), 2000)
        columns = [f"coalesce(c{index}::VARCHAR, '')" for index in range(len(part.names))]
        columns.append(part.repeats_header(list(range(len(part.names)))))
        found: dict[str, list[str]] = {name: [] for name in part.names}
        for batch in part.select(", ".join(columns), f"LIMIT {rows} OFFSET {start}"):
            *arrays, repeated = (column.to_pylist() for column in batch.columns)
            for name, array in zip(part.names, arrays, strict=True):
                found[name] += [cell for cell, header in zip(array, repeated, strict=True) if not header]
        return found

    def _survey(self, name: str) -> Survey:
        if name not in self._surveys:
            self._surveys[name] = cells.survey(Counter(self.sample[name]), self.blank_numbers)
        return self._surveys[name]

    def kind(self, name: str) -> Kind:
        if name in self._kinds:
            return self._kinds[name]
        survey = self._survey(name)
        if name in self._numeric:
            survey = survey._replace(numeric=True)
        return survey.kind(self.spec.dataset.decimal, None if survey.marks else self._usual_decimal)

    @cached_property
    def _usual_decimal(self) -> str | None:
        return cells.shared_mark(map(self._survey, self.names)) or self.first.decimal

    def as_words(self, name: str) -> None:
        self._kinds[name] = Words()

    def as_numbers(self, name: str) -> None:
        self._numeric.add(name)

    def as_times(self, name: str) -> None:
        """Read a column so that it sorts by time: numbers as they are, and dates as seconds."""
        if not self._survey(name).dates:
            return self.as_numbers(name)
        orders = [self.spec.dataset.dates] if self.spec.dataset.dates else self._date_orders(name)
        if len(orders) > 1:
            example = next(cell for cell in self.sample[name] if cell.strip())
            cause = f"dates such as {quoted(example)} can be read in more than one order"
            remedy = f"Set `dataset.dates` to {listing(orders, last='or')}."
            raise unusable(f"{self.first.file.name}, column {quoted(name)}", cause, remedy)
        self._kinds[name] = Times(orders[0])
        return None

    def _date_orders(self, name: str) -> list[str]:
        parts = map(self.part, range(len(self.files)))
        return dates.possible_orders([(part, column_index(part, name)) for part in parts])

    def read(self, engine: Engine, label: str, names: list[str], use: Callable[[Batches[Table]], T]) -> T:
        """Hand the labelled rows of these columns to `use`, again if a guess proves wrong."""
        blank_labels = cells.blank_labels({fold(name) for name in self.spec.positive or ()})
        while True:
            kinds = {label: Words()} | {name: self.kind(name) for name in names if name != label}
            reader = Reader(kinds, label, blank_labels, self.blank_numbers, self.missing)
            # A worker opens its own part; this process has the first one open already.
            opened = self.part if type(engine) is Engine else _opener(self.files)
            read = _part_reader(reader, opened, self.first.names, self.training_parts)
            try:
                return use(Batches.read(engine, range(len(self.files)), read))
            except Stray as stray:
                self._reconsider(*stray.args, names)

    def _reconsider(self, number: int, row: int, name: str, names: list[str]) -> None:
        part, before = self.part(number), self.kind(name)
        later = self._cells(part, row)
        for other in names:
            self.sample[other] += later[part.names[column_index(part, other)]]
            self._surveys.pop(other, None)
        if self.kind(name) == before or (number, row, name) in self._reconsidered:
            cell = later[part.names[column_index(part, name)]][0]
            raise Misfit(
                name, Problem(f"{part.locate(row)}, column {quoted(name)}", *_misfit(tidy(cell), before, row))
            )
        self._reconsidered.add((number, row, name))


def _opener(known: list[File]) -> Callable[[int], Part]:
    return lambda number: files.open_part(known[number])


def _part_reader(
    reader: Reader, opened: Callable[[int], Part], names: list[str], training_parts: int
) -> Callable[[int], Iterator[Table]]:
    def read(number: int) -> Iterator[Table]:
        part, known = opened(number), set(map(fold, names))
        extra = [
            name for at, name in enumerate(part.names) if fold(name) not in known and at not in part.unnamed
        ]
        if extra and number < training_parts:
            cause = f"it has {listing(map(quoted, extra))}, which the first file lacks"
            raise unusable(part.file.name, cause, "Give every part the same columns.")
        return reader.read(number, part)

    return read


def _misfit(cell: str, kind: Kind, row: int) -> tuple[str, str]:
    if isinstance(kind, Times):
        remedy = "Write it like the others, or as 2024-01-31, and check `dataset.dates`."
        return (f"{quoted(cell)} is not a date that can be read", remedy)
    number = cells.parse_number(cell, None)
    if number and number.value is None:
        cause = f"{quoted(cell)} could have a decimal mark or a thousands separator"
        return (cause, 'Set `dataset.decimal` to "." or ",".')
    if number and number.value and isinf(number.value):
        return (f"{quoted(cell)} is infinite", "Fix the cell, or list it under `dataset.missing`.")
    remedy = (
        "Fix the cell, list it under `dataset.missing`, or list the column under `categorical` or `ignore`."
    )
    if row == 0:
        remedy = f"Remove the row if it holds units or more names. Otherwise: {remedy}"
    return (f"{quoted(cell)} is not a number, in a column of numbers", remedy)
