"""The one path from a file of any format to batches of typed rows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from arro3.compute import dictionary_encode
from arro3.compute import filter as filter_array
from arro3.core import Array, dictionary_dictionary, dictionary_indices

from imbgate.core.arrays import Floats, Ints
from imbgate.core.errors import unusable
from imbgate.core.table import Column, Origin, Table, Text
from imbgate.core.wording import fold, quoted, suggest, tidy
from imbgate.dataset.kinds import Kind, Numbers, Times, Words
from imbgate.formats import dates
from imbgate.formats.cells import parse_number
from imbgate.formats.files import open_part
from imbgate.formats.part import File, Part
from imbgate.formats.sql import literal

MAX_CLASSES = 1000

_NAN, _STRAY = "'nan'::DOUBLE", "'inf'::DOUBLE"


class Stray(Exception):
    """A cell does not fit the kind that was guessed for its column."""

    def __init__(self, part: int, row: int, column: str) -> None:
        super().__init__(part, row, column)
        self.part, self.row, self.column = part, row, column


@dataclass(frozen=True)
class Reader:
    kinds: dict[str, Kind]
    label: str
    commonest: str  # the label's cell in most of the first rows
    blank_labels: frozenset[str]
    blank_numbers: frozenset[str]
    missing: frozenset[str]  # the spec's own spellings, which blank a cell of any column

    def read(self, number: int, part: Part) -> Iterator[Table]:
        """The labelled rows of a part."""
        indexes = {name: column_index(part, name) for name in self.kinds}
        label = self._sql(part, indexes[self.label], Words())
        others = [name for name in self.kinds if name != self.label]
        columns = [label, f"{label} <> {literal(self.commonest)}", part.repeats_header]
        columns += [self._sql(part, indexes[name], self.kinds[name]) for name in others]
        utc = any(isinstance(kind, Times) for kind in self.kinds.values())
        first, locate = 0, partial(_locate, part.file)
        for batch in part.select(", ".join(columns), utc=utc):
            cells, unusual, repeated, *arrays = batch.columns
            labels, header = self._labels(cells, unusual), repeated.to_numpy()
            table: dict[str, Column] = {self.label: labels}
            table |= {name: self._column(array, name) for name, array in zip(others, arrays, strict=True)}
            if len(labels.levels) > MAX_CLASSES:
                cause = f"the label {quoted(self.label)} has over {MAX_CLASSES:,} different values"
                raise unusable(part.file.name, cause, "Set `label` to a column of classes.")

            kept, unlabelled = None, 0
            if header.any() or any(map(self._is_blank_label, labels.levels)):
                blank = labels.where(self._is_blank_label) & ~header
                kept, unlabelled = ~blank & ~header, int(blank.sum())
            for name, column in table.items():
                if not isinstance(column, Text) and (stray := np.isinf(column)).any():
                    stray = stray if kept is None else stray & kept
                    if stray.any():
                        raise Stray(number, first + int(stray.argmax()), name)
            if kept is not None:
                table = {name: column[kept] for name, column in table.items()}
            yield Table(table, (Origin(number, first, len(table[self.label]), kept, unlabelled, locate),))
            first += batch.num_rows

    def _labels(self, cells: Array, unusual: Array) -> Text:
        """Most rows are of one class, so only the rest are looked at."""
        codes, rest = np.zeros(len(cells), dtype=np.int32), filter_array(cells, unusual)
        encoded = dictionary_encode(rest)
        codes[unusual.to_numpy()] = dictionary_indices(encoded).to_numpy() + 1
        return self._words(codes, [self.commonest, *dictionary_dictionary(encoded).to_pylist()])

    def _words(self, codes: Ints, cells: list[str]) -> Text:
        levels = map(tidy, cells)
        return Text.of(
            codes,
            ("" if fold(level) in self.missing else level for level in levels) if self.missing else levels,
        )

    def _is_blank_label(self, label: str) -> bool:
        return label.casefold() in self.blank_labels

    def _sql(self, part: Part, index: int, kind: Kind) -> str:
        """Text as it is, or a number. A cell that is neither a number nor blank becomes infinity."""
        cell = f"c{index}::VARCHAR"
        if isinstance(kind, Numbers) and index in part.numeric:
            return f"coalesce(c{index}::DOUBLE, {_NAN})"
        if isinstance(kind, Words) or not kind.plain:
            return f"coalesce({cell}, '')"
        if isinstance(kind, Times):
            iso = f"regexp_full_match({cell}, {literal(dates.ISO.pattern)})"
            number = f"CASE WHEN {iso} THEN epoch(try_cast({cell} AS TIMESTAMPTZ)) END"
        elif kind.decimal == ".":
            number = f"try_cast({cell} AS DOUBLE)"
        else:
            # Here a point may separate thousands, so it must not parse.
            comma = f"replace({cell}, ',', '.')" if kind.decimal else cell
            number = f"CASE WHEN NOT contains({cell}, '.') THEN try_cast({comma} AS DOUBLE) END"
        blanks = literal("\x1f".join(["", *sorted(self.blank_numbers), ""]))
        blank = f"contains({blanks}, chr(31) || lower(trim({cell}, ' \t\xa0')) || chr(31))"
        return f"coalesce({number}, CASE WHEN NOT {blank} THEN {_STRAY} ELSE {_NAN} END)"

    def _column(self, array: Array, name: str) -> Column:
        kind = self.kinds[name]
        if array.type == array.type.float64():
            values: Floats = array.to_numpy()
        else:
            encoded = dictionary_encode(array)
            codes = dictionary_indices(encoded).to_numpy()
            levels = list(dictionary_dictionary(encoded).to_pylist())
            if isinstance(kind, Words):
                return self._words(codes, levels)
            values = np.array([self._number(tidy(level), kind) for level in levels], dtype=np.float64).take(
                codes
            )
        for spelling in self.missing:
            if number := parse_number(spelling, "."):
                values = np.where(values == number.value, np.nan, values)
        return values

    def _number(self, cell: str, kind: Numbers | Times) -> float:
        if cell.casefold() in self.blank_numbers:
            return np.nan
        if isinstance(kind, Times):
            value = dates.seconds(cell, kind.order)
        else:
            number = parse_number(cell, kind.decimal)
            # A cell with the other decimal mark puts those like "1,234" in doubt.
            value = (
                number.value
                if number and not (kind.decimal and number.mark not in (None, kind.decimal))
                else None
            )
        return np.inf if value is None else value


def column_index(part: Part, name: str) -> int:
    found = part.find(name)
    if len(found) != 1:
        cause = f"there is no column {quoted(name)}, as there is in the first file"
        raise unusable(part.file.name, cause, suggest(name, part.names))
    return found[0]


def _locate(file: File, row: int) -> str:
    return open_part(file).locate(row)
