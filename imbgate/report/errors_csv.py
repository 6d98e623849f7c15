"""errors.csv: the rows that the model got wrong. It holds ids, so it is never uploaded."""

import csv
import io
import re

from imbgate.core.wording import printable
from imbgate.result.id_data import ErrorColumns

# Where a spreadsheet would start a formula. In some countries it splits a line at semicolons.
_FORMULA = re.compile(r"""(^|;)(?=[\s"]*[=+\-@＝＋－＠])""")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+")


def render(errors: ErrorColumns) -> str:
    columns = errors | {name: list(map(_as_text, errors[name])) for name in ("id", "label")}
    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n").writerows([columns, *zip(*columns.values(), strict=True)])
    text = stream.getvalue()
    return text if text.isascii() else f"\ufeff{text}"  # Excel reads UTF-8 only after this mark


def _as_text(cell: str) -> str:
    if cell.isalnum() or _NEGATIVE_NUMBER.fullmatch(cell):
        return cell
    return _FORMULA.sub(r"\1'", printable(cell))
