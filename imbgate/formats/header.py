"""Where the table lies in the first rows of a text file or a sheet."""

from collections import Counter
from itertools import islice, pairwise
from typing import NamedTuple

from imbgate.core.errors import input_error
from imbgate.core.names import normalise, tidy
from imbgate.core.wording import count
from imbgate.formats.cells import is_blank, is_number
from imbgate.formats.files import DataFile
from imbgate.formats.part import refuse_width

HEAD_ROWS = 200
_WIDEST_LOOK = 50  # columns; enough to tell a header from data


class Line(NamedTuple):
    """The cells of a line, or of several if a quoted cell has line breaks."""

    number: int
    cells: list[str]


class Layout(NamedTuple):
    names: list[str]
    header: list[str] | None  # as written
    start: int  # the index of the first line below the header
    notes: list[str]


def count_filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def find_layout(file: DataFile, head: list[Line]) -> Layout:
    used = [index for index, line in enumerate(head) if count_filled(line.cells)]
    if not used:
        raise input_error(file.name, "the file is empty", "Export it again.")
    rows = [head[index].cells for index in used]
    # The later rows are data for sure, whatever stands above the table.
    body = rows[len(rows) // 2 :]
    width = Counter(map(len, body)).most_common(1)[0][0]
    refuse_width(file, width)

    setting = file.options.header
    if setting is None or isinstance(setting, bool):
        top, is_header = _top_row(rows, [row for row in body if len(row) == width], file.label)
        if setting is not None:
            is_header = setting
    else:
        lines = [head[index].number for index in used]
        if setting not in lines:
            cause = f"line {setting} is empty, or not among the first {HEAD_ROWS}"
            raise input_error(file.name, cause, f"Correct `{file.key}.header`.")
        top, is_header = lines.index(setting), True

    notes = []
    if top:
        notes.append(f"Skipped {count(top, 'line')} above the table in {file.name}.")
    if not is_header:
        notes.append(f"{file.name} has no header, so its columns are named by position.")
        return Layout([f"column {index + 1}" for index in range(width)], None, used[top], notes)
    line = head[used[top]]
    if sum(map(is_number, line.cells[:_WIDEST_LOOK])) > 1:
        notes.append(f"Line {line.number} of {file.name} was taken as the header, although it holds numbers.")
    return Layout(_column_names(file, line, rows[top + 1 :], width), line.cells, used[top] + 1, notes)


def _column_names(file: DataFile, header: Line, below: list[list[str]], width: int) -> list[str]:
    names = list(header.cells)
    names[0] = names[0].removeprefix("# ") or names[0]
    if len(names) == width - 1 and (not below or len(below[0]) == width):
        # Either each row ends with a separator, or R wrote row names with no name above them.
        if any(row[-1].strip() for row in below):
            _refuse_unless_row_names(file, below, header.number)
            names.insert(0, "")
        else:
            names.append("")
    while len(names) > width and not names[-1].strip():
        names.pop()
    return names


def _refuse_unless_row_names(file: DataFile, rows: list[list[str]], line: int) -> None:
    first = [row[0] for row in rows]
    has_measurements = any(is_number(cell) and not tidy(cell).isdigit() for cell in first)
    if len(set(first)) < 0.9 * len(first) or has_measurements:
        cause = f"the header has {len(rows[0]) - 1} names, but the rows have {len(rows[0])} cells"
        raise input_error(
            f"{file.name}, line {line}", cause, f"Add the missing name, or set `{file.key}.delimiter`."
        )


def _top_row(rows: list[list[str]], body: list[list[str]], label: str | int) -> tuple[int, bool]:
    """The table's first row, and whether it is a header."""
    table = _Body(body)

    def names_label(row: list[str]) -> bool:
        return isinstance(label, str) and normalise(label) in (
            normalise(cell.removeprefix("# ")) for cell in row
        )

    upper = range(len(rows) // 2 + 1)
    first = next((index for index, row in enumerate(rows) if table.resembles(row)), None)
    if above := [index for index in upper[:first] if table.is_spanned_by(rows[index])]:
        # A row of group names, units or export details has fewer different cells than the header has.
        return max(above, key=lambda index: (names_label(rows[index]), len(set(rows[index]) - {""}))), True
    if first is None:
        return 0, True
    # Numbers can be names too. The label's name gives such a header away, and so does a run like 0, 1, 2.
    for index in upper[first : first + 20]:
        if names_label(rows[index]) and not any(names_label(row) for row in body if row is not rows[index]):
            return index, True
    return first, _counts_up(rows[first]) and not any(map(_counts_up, rows[first + 1 :]))


def _counts_up(row: list[str]) -> bool:
    numbers = [cell.strip() for cell in row[:_WIDEST_LOOK] if is_number(cell)]
    if len(numbers) < 3 or not all(cell.isascii() and cell.isdigit() and len(cell) < 5 for cell in numbers):
        return False
    return all(int(after) == int(before) + 1 for before, after in pairwise(numbers))


class _Body:
    """Rows that are surely data, to hold the first rows against."""

    def __init__(self, rows: list[list[str]]) -> None:
        self.width = len(rows[0])
        self.columns = [
            [cell for cell in column[: _WIDEST_LOOK * 2] if not is_blank(cell)]
            for column in islice(zip(*rows, strict=True), _WIDEST_LOOK)
        ]
        self.in_use = sum(map(bool, self.columns))
        self.numeric = [2 * sum(map(is_number, cells[:20])) > len(cells[:20]) for cells in self.columns]

    def is_spanned_by(self, row: list[str]) -> bool:
        comment = row[0].startswith("#") and len(row) != self.width
        return 2 * count_filled(row[:_WIDEST_LOOK]) > self.in_use and not comment

    def resembles(self, row: list[str]) -> bool:
        cells = [each for each in zip(row, self.columns, self.numeric, strict=False) if not is_blank(each[0])]
        if numbers := [is_number(cell) for cell, _, numeric in cells if numeric]:
            return 2 * sum(numbers) > len(numbers) and (len(row) == self.width or self.is_spanned_by(row))
        seen = sum(cell in column for cell, column, _ in cells)
        # Free text never repeats. A survey's names are sentences too, so some other cell must.
        alike = sum(cell in column or _are_sentences([cell], column) for cell, column, _ in cells)
        return len(row) == self.width and seen > 0 and 2 * alike > len(cells)


def _are_sentences(*groups: list[str]) -> bool:
    return all(2 * sum(len(cell.split()) >= 3 for cell in cells) > len(cells) for cells in groups)
