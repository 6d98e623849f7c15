"""The one path from a part of any format to batches of typed, labelled rows."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from arro3.compute import dictionary_encode, is_not_null
from arro3.compute import filter as filter_array
from arro3.core import Array, DataType, dictionary_dictionary, dictionary_indices

from imbgate.core.arrays import Bools, Floats, Ints
from imbgate.core.errors import input_error
from imbgate.core.ids import MAX_ID_BYTES, Ids
from imbgate.core.names import normalise, tidy
from imbgate.core.table import Column, Span, Table, TextColumn
from imbgate.core.wording import listing, quoted
from imbgate.dataset.dataset import Parts
from imbgate.dataset.kinds import Categorical, Kind, Numeric, Temporal
from imbgate.formats import dates, sql
from imbgate.formats.cells import BLANK_LABELS, parse_number
from imbgate.formats.files import DataFile
from imbgate.formats.part import Part
from imbgate.formats.registry import open_part
from imbgate.formats.workspace import Workspace

MAX_CLASSES = 1000

_BLANK = "'nan'::DOUBLE"


class _Numbers(NamedTuple):
    values: Floats  # NaN for a blank
    bad: Bools  # neither a finite number nor a blank


@dataclass(frozen=True)
class Reader:
    """A cell that does not fit its column's kind is noted in the batch's `Span`, and reading goes on."""

    parts: Parts
    all_names: frozenset[str]  # the first part's, normalised
    labels: dict[
        str, str
    ]  # each with its commonest cell in the first rows. A row needs one, if there are any
    id: str | None
    kinds: dict[str, Kind]  # of the other columns to read
    optional: frozenset[str]  # those of them in which a bad cell is a blank, and which a part may lack
    blank_labels: frozenset[str]
    blank_numbers: frozenset[str]
    missing: frozenset[str]  # the spec's own spellings, which blank a cell of any column

    def __call__(self, number: int) -> Iterator[Table]:
        part = self.parts[number]
        if number < self.parts.training_parts:
            self._refuse_extra_columns(part)
        selected = [part.repeats_header]
        for name, commonest in self.labels.items():
            label = sql.text_of(part.index_of(name))
            selected += [label, f"{label} <> {sql.literal(commonest)}"]
        selected += [self._sql(part, name, kind) for name, kind in self.kinds.items()]
        if self.id:
            selected.append(sql.text_of(part.index_of(self.id)))
        first_row, locate = 0, partial(_locate, part.file)
        for batch in part.select(selected):
            arrays = iter(batch.columns)
            is_header = next(arrays).to_numpy()
            labels = {name: self._labels(name, next(arrays), next(arrays), part) for name in self.labels}
            kept, unlabelled = self._labelled_rows(list(labels.values()), is_header)
            columns: dict[str, Column] = dict(labels)
            bad_cells = {}
            for name, kind in self.kinds.items():
                array = next(arrays)
                if isinstance(kind, Categorical):
                    columns[name] = self._text(*_encode(array))
                    continue
                columns[name], bad = self._numbers(array, kind)
                if kept is not None:
                    bad &= kept
                if name not in self.optional and bad.any():
                    bad_cells[name] = first_row + int(bad.argmax())
            ids = self._ids(next(arrays), part, first_row) if self.id else None
            size = batch.num_rows
            if kept is not None:
                columns = {name: column[kept] for name, column in columns.items()}
                ids, size = ids[kept] if ids else None, int(np.count_nonzero(kept))
            yield Table(
                columns, (Span(number, first_row, size, kept, unlabelled, bad_cells, locate),), ids=ids
            )
            first_row += batch.num_rows

    def _refuse_extra_columns(self, part: Part) -> None:
        named = (name for index, name in enumerate(part.names) if index not in part.unnamed)
        if extra := [name for name in named if normalise(name) not in self.all_names]:
            cause = f"it has {listing(map(quoted, extra))}, which the first file lacks"
            raise input_error(part.file.name, cause, "Give every part the same columns.")

    def _labels(self, name: str, cells: Array, uncommon: Array, part: Part) -> TextColumn:
        """Most rows are of one class, so only the rest are looked at."""
        other_codes, other_levels = _encode(filter_array(cells, uncommon))
        codes = np.zeros(len(cells), dtype=np.int32)
        codes[uncommon.to_numpy()] = other_codes + 1
        labels = self._text(codes, [self.labels[name], *other_levels])
        if len(labels.levels) > MAX_CLASSES:
            cause = f"the label {quoted(name)} has over {MAX_CLASSES:,} different values"
            raise input_error(part.file.name, cause, "Set `label` to a column of classes.")
        return labels

    def _labelled_rows(self, labels: list[TextColumn], is_header: Bools) -> tuple[Bools | None, int]:
        """The rows to keep, or None for all, and how many have no label."""

        def is_blank(label: str) -> bool:
            return label.casefold() in self.blank_labels

        may_be_unlabelled = labels and all(any(map(is_blank, label.levels)) for label in labels)
        if not may_be_unlabelled:
            return (~is_header if is_header.any() else None), 0
        unlabelled = np.all([label.where(is_blank) for label in labels], axis=0) & ~is_header
        return ~unlabelled & ~is_header, int(unlabelled.sum())

    def _ids(self, array: Array, part: Part, first_row: int) -> Ids:
        import nanoarrow

        view = nanoarrow.c_array(array).view()
        ends = np.asarray(view.buffer(1))[view.offset : view.offset + len(array) + 1]
        lengths = np.diff(ends)
        width = int(lengths.max(initial=1))
        if width > MAX_ID_BYTES:
            place = f"{part.locate(first_row + int(lengths.argmax()))}, column {quoted(self.id)}"
            raise input_error(place, f"an id is at most {MAX_ID_BYTES} bytes long", "Check `id`.")
        content = np.frombuffer(view.buffer(2), dtype=np.uint8)[ends[0] : ends[-1]]
        if len(content) == width * len(array):  # all are of one length
            padded = content
        else:
            padded = np.zeros((len(array), width), dtype=np.uint8)
            padded[np.tri(width + 1, width, -1, dtype=bool).take(lengths, axis=0)] = content
        ids = Ids.of(padded.view(f"S{width}").ravel(), BLANK_LABELS)
        return ids if self.labels else Ids(ids.hashes)  # only labelled rows are ever listed

    def _text(self, codes: Ints, cells: list[str]) -> TextColumn:
        levels = list(map(tidy, cells))
        if self.missing:
            levels = ["" if normalise(level) in self.missing else level for level in levels]
        return TextColumn.of(codes, levels)

    def _sql(self, part: Part, name: str, kind: Kind) -> str:
        """Text, or else a number: NaN for a blank, and NULL for a cell that is neither."""
        if name in self.optional and len(part.find(name)) != 1:
            return "''"
        index = part.index_of(name)
        if isinstance(kind, Numeric) and index in part.numeric:
            return f"coalesce(c{index}::DOUBLE, {_BLANK})"
        if isinstance(kind, Categorical) or not kind.plain:
            return sql.text_of(index)
        cell = f"c{index}::VARCHAR"
        if isinstance(kind, Temporal):
            is_iso = f"regexp_full_match({cell}, {sql.literal(dates.ISO.pattern)})"
            number = f"CASE WHEN {is_iso} THEN epoch(try_cast({cell} AS TIMESTAMPTZ)) END"
        elif kind.decimal == ".":
            number = f"try_cast({cell} AS DOUBLE)"
        else:
            # Here a point may separate thousands, so it must not parse.
            with_point = f"replace({cell}, ',', '.')" if kind.decimal else cell
            number = f"CASE WHEN NOT contains({cell}, '.') THEN try_cast({with_point} AS DOUBLE) END"
        # One string to search, and not an IN list, which DuckDB would plan as a join for each column.
        blanks = sql.literal("\x1f".join(["", *sorted(self.blank_numbers), ""]))
        is_blank = f"contains({blanks}, chr(31) || lower(trim({cell}, ' \t\xa0')) || chr(31))"
        return f"coalesce({number}, CASE WHEN coalesce({is_blank}, true) THEN {_BLANK} END)"

    def _numbers(self, array: Array, kind: Numeric | Temporal) -> _Numbers:
        values, bad = _from_doubles(array) if array.type == DataType.float64() else self._parsed(array, kind)
        for spelling in self.missing:
            if number := parse_number(spelling, "."):
                is_missing = values == number.value
                values, bad = np.where(is_missing, np.nan, values), bad & ~is_missing
        return _Numbers(values, bad)

    def _parsed(self, array: Array, kind: Numeric | Temporal) -> _Numbers:
        codes, cells = _encode(array)
        numbers = [self._parse(tidy(cell), kind) for cell in cells]
        values = np.array([np.nan if number is None else number for number in numbers], dtype=np.float64)
        bad = np.array([number is None for number in numbers], dtype=bool) | np.isinf(values)
        return _Numbers(values.take(codes), bad.take(codes))

    def _parse(self, cell: str, kind: Numeric | Temporal) -> float | None:
        if cell.casefold() in self.blank_numbers:
            return np.nan
        if isinstance(kind, Temporal):
            return dates.seconds(cell, kind.order)
        number = parse_number(cell, kind.decimal)
        if number is None:
            return None
        # A cell with the other decimal mark puts those like "1,234" in doubt.
        has_other_mark = kind.decimal is not None and number.mark not in (None, kind.decimal)
        return None if has_other_mark else number.value


def _encode(array: Array) -> tuple[Ints, list[str]]:
    encoded = dictionary_encode(array)
    return dictionary_indices(encoded).to_numpy(), list(dictionary_dictionary(encoded).to_pylist())


def _from_doubles(array: Array) -> _Numbers:
    if not array.null_count:
        values = array.to_numpy()
        return _Numbers(values, np.isinf(values))
    parsed = is_not_null(array)
    values = np.full(len(array), np.nan)
    values[parsed.to_numpy()] = filter_array(array, parsed).to_numpy()
    return _Numbers(values, ~parsed.to_numpy() | np.isinf(values))


def _locate(file: DataFile, row: int) -> str:
    """Batches outlive the open files, and travel between processes, so the file is opened again."""
    with closing(Workspace()) as workspace:
        return open_part(file, workspace).locate(row)
