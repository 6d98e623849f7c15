"""What `imbgate init` takes each column to be."""

import re
from collections import Counter
from itertools import islice
from typing import Literal, NamedTuple

from imbgate.core.errors import input_error
from imbgate.core.names import normalise, normalise_class, tidy
from imbgate.core.table import Table, TextColumn
from imbgate.dataset.classes import Classes
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.features import is_named_like_id
from imbgate.dataset.sides import Sides, as_text, marks_sides
from imbgate.formats.cells import BLANK_LABELS

FEW_POSITIVES = 60

_LABEL = re.compile(
    r"(?i)label|target|^class|outcome|truth|actual|^y(_true|_test)?$|fraud|churn|fail|defect|default|disease|anomal"
)
_OUTPUT = re.compile(r"(?i)pred(?!at)|proba?(b|$|[\W_])|y_?hat|y_score|logit|decision")
_GROUP = re.compile(
    r"(?i)patient|customer|account|user|client|subject|device|machine|session|household|group_?id"
)
_MOST_CLASSES = 20
_MOST_COUNTED = 12  # columns; each takes a pass over the data


class OutputGuess(NamedTuple):
    """A column that may be a model's output. Of several, the greatest is the best."""

    is_likely: bool
    merit: int
    kind: Literal["decision", "probability", "raw"]
    column: str


def class_counts(dataset: Dataset, name: str) -> Counter[str]:
    """Over the whole data, as a file may be sorted by its label."""
    counts: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for cell, rows in islice(dataset.distinct(name), 100_000):
        if normalise(cell) not in BLANK_LABELS:
            spelling = spellings.setdefault(normalise_class(cell), tidy(cell))
            counts[spelling] += rows
    return Counter(dict(sorted(counts.items())))


def likeliest_label(dataset: Dataset) -> str:
    # The file, or a column of scores, is often named after the label.
    mentions = normalise(" ".join([dataset.first.file.name, *filter(_OUTPUT.search, dataset.names)]))
    merit = {name: _merit_of_name(name, dataset.names, mentions) for name in dataset.names}
    few_values = [name for name in dataset.names if len(set(dataset.first_cells[name])) <= _MOST_CLASSES + 5]
    candidates = {}
    for name in sorted(few_values, key=merit.__getitem__, reverse=True)[:_MOST_COUNTED]:
        counts = class_counts(dataset, name)
        if len(counts) == 2:  # the more unequal, the likelier
            candidates[name] = merit[name] + 1 + max(counts.values()) / counts.total() / 2
        elif 2 < len(counts) <= _MOST_CLASSES:
            candidates[name] = merit[name]
    if not candidates:
        cause = "no column looks like a label of a few classes"
        raise input_error(dataset.first.file.name, cause, "Name it with `--label`.")
    return max(candidates, key=candidates.__getitem__)


def _merit_of_name(name: str, names: list[str], mentions: str) -> float:
    merit = 0.0
    if _LABEL.search(name) or (len(name) > 2 and normalise(name) in mentions):
        merit += 2
    if name == names[-1]:
        merit += 1.5
    if name == names[0]:
        merit += 0.2
    if _OUTPUT.search(name):
        merit -= 4
    return merit


def rare_class(counts: Counter[str]) -> str:
    """The rarest class that has enough rows to judge, or else the second commonest."""
    commonest_first = [name for name, _ in counts.most_common()]
    if len(commonest_first) < 2:
        return next(iter(commonest_first), "")
    others = commonest_first[1:]
    return next((name for name in reversed(others) if counts[name] >= FEW_POSITIVES), others[0])


def split_column(table: Table, names: list[str]) -> str | None:
    for name in names:
        if marks_sides(name, cells := as_text(table[name]).counts()):
            sides = Sides.of(name, cells)
            if all(sides.is_training(cell) or sides.is_test(cell) for cell in cells):
                return name
    return None


def group_columns(table: Table, names: list[str]) -> dict[str, int]:
    """Those that may name a patient or an account, each with its number of values."""
    found = {}
    for name in names:
        if is_named_like_id(name) or _GROUP.search(name):
            column = table[name]
            values = len(column.counts()) if isinstance(column, TextColumn) else len(set(column.tolist()))
            if 20 <= values <= 0.9 * len(table):
                found[name] = values
    return found


def model_output(table: Table, names: list[str], classes: Classes) -> OutputGuess | None:
    guesses = (_as_output(table, name, len(names), classes) for name in names)
    return max((guess for guess in guesses if guess), default=None)


def _as_output(table: Table, name: str, columns: int, classes: Classes) -> OutputGuess | None:
    column, says_score = table[name], "score" in name.lower()
    is_named_like_output = bool(_OUTPUT.search(name)) or (says_score and columns <= 3)
    values = (
        set(column.counts()) if isinstance(column, TextColumn) else {f"{value:g}" for value in column[:2000]}
    )
    if all(map(classes.match, values)):
        return OutputGuess(True, 0, "decision", name) if is_named_like_output else None
    if isinstance(column, TextColumn) or not (is_named_like_output or says_score or columns == 1):
        return None
    if ((column >= 0) & (column <= 1)).all():
        # Of one column for each class, the positive class's.
        merit = 2 if normalise(classes.positive[0]) in normalise(name) else 1
        return OutputGuess(is_named_like_output, merit, "probability", name)
    return OutputGuess(False, 0, "raw", name) if is_named_like_output else None
