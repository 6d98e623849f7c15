"""A spec's files, the names of their columns, and the kind of each column.

Kinds are guessed from the first rows and then held against every row. A cell that does not fit
either overturns the guess, and the read starts again, or is refused with its place.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import chain
from math import isinf
from typing import TypeVar

from imbgate.core.batches import Batches, Engine
from imbgate.core.errors import InputError, Place, Problem, unusable
from imbgate.core.table import Table
from imbgate.core.wording import fold, listing, quoted, suggest, tidy
from imbgate.dataset.kinds import Kind, Survey, Times, Words
from imbgate.dataset.reader import Reader, Stray, column_index
from imbgate.formats import cells, dates, files
from imbgate.formats.part import File, Part
from imbgate.spec.keys import Spec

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
        self.files = [File(path, name, spec.dataset, spec.label) for path, name in named]
        self.part = cache(lambda number: files.open_part(self.files[number]))
        self.first: Part = self.part(0)
        if not self.sample[self.first.names[0]] and len(self.files) == 1:
            raise unusable(self.first.file.name, "the file has a header but no rows", "Export it again.")
        self.missing = frozenset(
            key for spelling in spec.dataset.missing for key in (fold(spelling), tidy(spelling).casefold())
        )
        self.blank_numbers = cells.BLANK_NUMBERS | self.missing
        self._words: set[str] = set()
        self._date_orders: dict[str, str] = {}
        self._numeric: set[str] = set()
        self._surveys: dict[str, Survey] = {}
        self._reconsidered: set[object] = set()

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
        columns.append(part.repeats_header)
        found: dict[str, list[str]] = {name: [] for name in part.names}
        for batch in part.select(", ".join(columns), f"LIMIT {rows} OFFSET {start}"):
            *arrays, repeated = (column.to_pylist() for column in batch.columns)
            for name, array in zip(part.names, arrays, strict=True):
                found[name] += [cell for cell, header in zip(array, repeated, strict=True) if not header]
        return found

    def survey(self, name: str) -> Survey:
        if name not in self._surveys:
            self._surveys[name] = Survey.of(Counter(self.sample[name]), self.blank_numbers)
        return self._surveys[name]

    def kind(self, name: str) -> Kind:
        if name in self._words:
            return Words()
        if name in self._date_orders:
            return Times(self._date_orders[name], plain=all(map(dates.ISO.fullmatch, self._filled(name))))
        survey = self.survey(name)
        if name in self._numeric:
            survey = survey._replace(numeric=True)
        # A column of nothing but "1,234" is in doubt, unless another shows the file's decimal mark.
        assumed = None if survey.all_ambiguous else self.first.decimal
        return survey.kind(
            self.spec.dataset.decimal, None if survey.marks else self._usual_decimal or assumed
        )

    @cached_property
    def _usual_decimal(self) -> str | None:
        marks = {mark for survey in map(self.survey, self.names) if survey.numeric for mark in survey.marks}
        return marks.pop() if len(marks) == 1 else None

    def as_words(self, name: str) -> None:
        self._words.add(name)

    def as_numbers(self, name: str) -> None:
        self._numeric.add(name)

    def as_times(self, name: str) -> None:
        """Read a column so that it sorts by time: numbers as they are, and dates as seconds."""
        filled = self._filled(name)
        if filled and all(map(dates.YEARLESS.fullmatch, filled)):
            cause = f"times such as {quoted(filled[0])} look like days without a year"
            raise unusable(
                f"{self.first.file.name}, column {quoted(name)}", cause, "Write them as 2024-01-31."
            )
        # 31012024 and 01.2024 are numbers too, but not ones that sort by time.
        unsorted = all(map(dates.is_date, filled)) and not all(map(dates.SORTED_DIGITS.fullmatch, filled))
        if not self.survey(name).dates and not unsorted:
            self.as_numbers(name)
            return
        orders = [self.spec.dataset.dates or "year_first"]
        if not self.spec.dataset.dates and not all(map(dates.ISO.fullmatch, filled)):
            orders = dates.possible_orders(chain(filled, (cell for cell, _ in self.distinct(name))))
        if len(orders) > 1:
            cause = f"dates such as {quoted(filled[0])} can be read in more than one order"
            remedy = f"Set `dataset.dates` to {listing(orders, last='or')}."
            raise unusable(f"{self.first.file.name}, column {quoted(name)}", cause, remedy)
        self._date_orders[name] = orders[0]

    def _filled(self, name: str) -> list[str]:
        return [cell for cell in self.sample[name] if tidy(cell).casefold() not in self.blank_numbers]

    def distinct(self, name: str) -> Iterator[tuple[str, int]]:
        """Each cell of a whole column, with how often it occurs in one part."""
        for part in map(self.part, range(len(self.files))):
            columns = f"coalesce(c{column_index(part, name)}::VARCHAR, ''), count(*)"
            for batch in part.select(columns, f"WHERE NOT {part.repeats_header} GROUP BY 1"):
                yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)

    def read(self, engine: Engine, label: str, names: list[str], use: Callable[[Batches[Table]], T]) -> T:
        """Hand the labelled rows of these columns to `use`, again if a guess proves wrong."""
        blank_labels = cells.blank_labels(self.spec.positive)
        commonest = max(counts := Counter(self.sample[label]), key=counts.__getitem__, default="")
        while True:
            kinds = {label: Words()} | {name: self.kind(name) for name in names if name != label}
            reader = Reader(kinds, label, commonest, blank_labels, self.blank_numbers, self.missing)
            # A worker opens its own part; this process has the first one open already.
            opened = self.part if type(engine) is Engine else _opener(self.files)
            read = _part_reader(reader, opened, self.first.names, self.training_parts)
            try:
                return use(Batches.read(engine, range(len(self.files)), read))
            except Stray as stray:
                self._reconsider(stray, names)

    def _reconsider(self, stray: Stray, names: list[str]) -> None:
        """Guess again with the rows from the stray cell on. If that changes nothing, the cell is at fault."""
        name, part, before = stray.column, self.part(stray.part), self.kind(stray.column)
        found = self._cells(part, stray.row)
        later = {other: found[part.names[column_index(part, other)]] for other in names}
        for other, more in later.items():
            self.sample[other] += more
            self._surveys.pop(other, None)
        if self.kind(name) == before or stray.args in self._reconsidered:
            place = f"{part.locate(stray.row)}, column {quoted(name)}"
            cause, remedy = _misfit(tidy(later[name][0]), before, self.survey(name), stray.row)
            raise Misfit(name, Problem(place, cause, remedy))
        self._reconsidered.add(stray.args)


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


def _misfit(cell: str, kind: Kind, survey: Survey, row: int) -> tuple[str, str]:
    """Why a cell was refused, and what to do."""
    number, shown = cells.parse_number(cell, None), quoted(cell)
    if isinstance(kind, Times):
        return f"{shown} is not a date that can be read", "Write it as 2024-01-31, or check `dataset.dates`."
    if number and number.value and isinf(number.value):
        return f"{shown} is infinite", "Fix the cell, or list it under `dataset.missing`."
    if number and number.mark:
        return f"{shown} does not have the decimal mark of `dataset.decimal`", "Fix the cell, or the key."
    if number and len(survey.marks) > 1:
        both = listing(map(quoted, survey.marks.values()))
        return f"{shown} is in doubt, as the column has both {both}", "Use one decimal mark throughout."
    if number:
        return (
            f"{shown} could have a decimal mark or a thousands separator",
            'Set `dataset.decimal` to "." or ",".',
        )
    remedy = (
        "Fix the cell, list it under `dataset.missing`, or list the column under `categorical` or `ignore`."
    )
    return f"{shown} is not a number", remedy + " If the row holds units or more names, remove it." * (
        row == 0
    )
