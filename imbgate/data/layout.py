"""Where the table lies in the first rows of a text file or a sheet."""

from collections import Counter
from typing import NamedTuple

from imbgate.data.cells import BLANK_NUMBERS, is_number
from imbgate.data.part import File, refuse_width
from imbgate.errors import unusable
from imbgate.text import count, fold, tidy

HEAD_ROWS = 200
_WIDEST_LOOK = 50  # columns; enough to tell a header from data


class Record(NamedTuple):
    line: int
    cells: list[str]


class Layout(NamedTuple):
    names: list[str]
    header: list[str] | None  # as written
    start: int  # the first record after the header
    notes: list[str]


def filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def find(file: File, head: list[Record]) -> Layout:
    used = [index for index, record in enumerate(head) if filled(record.cells)]
    if not used:
        raise unusable(file.name, "the file is empty", "Export it again.")
    rows = [head[index].cells for index in used]
    # The later rows are data for sure, whatever stands above the table.
    body = rows[len(rows) // 2 :]
    width = Counter(map(len, body)).most_common(1)[0][0]
    refuse_width(file, width)

    setting = file.options.header
    if setting is None or isinstance(setting, bool):
        top, is_header = _top_row(rows, [row for row in body if len(row) == width], file.label)
        is_header = is_header if setting is None else setting
    else:
        lines = [head[index].line for index in used]
        if setting not in lines:
            cause = f"line {setting} is empty, or not among the first {HEAD_ROWS}"
            raise unusable(file.name, cause, "Correct `dataset.header`.")
        top, is_header = lines.index(setting), True

    notes = [f"Skipped {count(top, 'line')} above the table in {file.name}."] * bool(top)
    if not is_header:
        notes.append(f"{file.name} has no header, so its columns are named by position.")
        return Layout([f"column {index + 1}" for index in range(width)], None, used[top], notes)
    names = list(rows[top])
    names[0] = names[0].removeprefix("# ") or names[0]
    below = rows[top + 1 :]
    if len(names) == width - 1 and all(len(row) == width for row in below[:1]):
        # Either each row ends with a separator, or R wrote row names with no name above them.
        if any(row[-1].strip() for row in below):
            _refuse_unless_row_names(file, below, head[used[top]].line)
            names.insert(0, "")
        else:
            names.append("")
    while len(names) > width and not names[-1].strip():
        names.pop()
    return Layout(names, rows[top], used[top] + 1, notes)


def _refuse_unless_row_names(file: File, rows: list[list[str]], line: int) -> None:
    first = [row[0] for row in rows]
    if len(set(first)) < 0.9 * len(first) or any(
        is_number(cell) and not tidy(cell).isdigit() for cell in first
    ):
        cause = f"the header has {len(rows[0]) - 1} names, but the rows have {len(rows[0])} cells"
        raise unusable(
            f"{file.name}, line {line}", cause, "Add the missing name, or set `dataset.delimiter`."
        )


def _top_row(rows: list[list[str]], body: list[list[str]], label: str | None) -> tuple[int, bool]:
    """The table's first row, and whether it is a header."""
    width = len(body[0])
    columns = [
        [cell for cell in column if tidy(cell).casefold() not in BLANK_NUMBERS]
        for column in zip(*body, strict=True)
    ]
    in_use = sum(map(bool, columns))
    numeric = [
        index
        for index, cells in enumerate(columns[:_WIDEST_LOOK])
        if 2 * sum(map(is_number, cells[:20])) > len(cells[:20])
    ]

    def spans_table(row: list[str]) -> bool:
        comment = row[0].startswith("#") and len(row) != width
        return 2 * filled(row) > in_use and not comment

    def is_data(row: list[str]) -> bool:
        if not numeric:
            seen = sum(cell in column for cell, column in zip(row, columns, strict=False))
            return len(row) == width and 2 * seen > in_use
        cells = [row[index] for index in numeric if index < len(row)]
        numbers = sum(map(is_number, cells))
        words = sum(tidy(cell).casefold() not in BLANK_NUMBERS for cell in cells) - numbers
        return numbers > words and (len(row) == width or spans_table(row))

    def named_in(row: list[str]) -> bool:
        return label is not None and fold(label) in (fold(cell.removeprefix("# ")) for cell in row)

    first_data = next((index for index, row in enumerate(rows) if is_data(row)), len(rows))
    above = [index for index in range(min(first_data, len(rows) // 2 + 1)) if spans_table(rows[index])]
    if above:
        # A row of group names, units or export details has fewer different cells than the header has.
        return max(above, key=lambda index: (named_in(rows[index]), len(set(rows[index]) - {""}))), True
    # Numbers can be names too: the label's name, or pandas' 0, 1, 2, gives such a header away.
    for index in range(first_data, min(first_data + 20, len(rows) // 2 + 1)):
        row = rows[index]
        if named_in(row) and not any(named_in(other) for other in body if other is not row):
            return index, True
    top = min(first_data, len(rows) - 1) if first_data < len(rows) else 0
    counting = [cell for cell in rows[top] if cell][:-1]
    return top, first_data == len(rows) or (
        len(counting) > 2 and counting == list(map(str, range(len(counting))))
    )
