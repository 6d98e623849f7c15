"""errors.csv: the rows that the model got wrong. It holds ids, so it is never uploaded."""

import csv
import io
import re

from imbgate.core.wording import printable
from imbgate.result.id_data import ErrorRow

# Where a spreadsheet would start a formula. In some countries it splits a line at semicolons.
_FORMULA = re.compile(r"""(^|;)(?=[\s"]*[=+\-@＝＋－＠])""")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+")


def render(errors: list[ErrorRow]) -> str:
    shown = [name for name in ErrorRow._fields if not errors or getattr(errors[0], name) is not None]
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(shown)
    writer.writerows([_as_text(getattr(row, name)) for name in shown] for row in errors)
    text = stream.getvalue()
    return text if text.isascii() else f"\ufeff{text}"  # Excel reads UTF-8 only after this mark


def _as_text(cell: object) -> object:
    if not isinstance(cell, str) or _NEGATIVE_NUMBER.fullmatch(cell):
        return cell
    return _FORMULA.sub(r"\1'", printable(cell))
