"""`imbgate init`: a first spec for a data file, with what was noticed in comments."""

import json
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from imbgate.core.batches import Engine
from imbgate.core.errors import InputError, Place, unusable
from imbgate.core.table import Table, Text
from imbgate.core.wording import count, fold, fold_truth, listing, percent, printable, quoted, tidy
from imbgate.dataset import features as load
from imbgate.dataset import roles
from imbgate.dataset.classes import Classes
from imbgate.dataset.dataset import Dataset, Misfit
from imbgate.formats import cells
from imbgate.spec.keys import Origin, Spec
from imbgate.spec.load import build

_LABEL = re.compile(
    r"(?i)label|target|^class|outcome|truth|actual|^y(_true|_test)?$|fraud|churn|fail|defect|default|disease|anomal"
)
_OUTPUT = re.compile(r"(?i)pred(?!at)|proba?(b|$|[\W_])|y_?hat|y_score|logit|decision")
_GROUP = re.compile(
    r"(?i)patient|customer|account|user|client|subject|device|machine|session|household|group_?id"
)
_MOST_CLASSES = 20
_FEW_POSITIVES, _FEWEST_POSITIVES = 60, 4


def spec_for(data: str, label: str | None) -> str:
    keys: dict[str, Any] = {"dataset": data, "label": -1, "floors": {"recall": 0.5, "f1": 0.3}}
    if label is not None:
        keys["label"] = int(label) if re.fullmatch(r"-?[1-9][0-9]{0,8}", label) else label
    dataset = Dataset(_spec(keys))
    label = _likeliest_label(dataset) if label is None else dataset.column(keys["label"], Place("--label"))
    counts = _class_counts(dataset, label)
    keys |= {"label": label, "positive": _rare_class(counts)}

    misfits: dict[str, str] = {}
    while True:
        dataset = Dataset(_spec(keys | {"ignore": list(misfits)}))
        columns = roles.assign(dataset)
        try:
            table = load.load(dataset, columns, Engine())
            break
        except Misfit as misfit:
            misfits[misfit.column] = str(misfit)
    classes = Classes.of(table.text(label).counts(), label, dataset.spec)
    rows, positives = len(table), classes.counts[classes.positive[0]]
    if positives < _FEWEST_POSITIVES:
        cause = f"{quoted(label)} has only {count(positives, 'row')} of its rare class, too few for any gate"
        raise unusable(dataset.first.file.name, cause, "Add rows, or name another column with `--label`.")

    shares = listing(f"{quoted(name)} {n:,} ({percent(n / rows)})" for name, n in classes.counts.items())
    baseline = percent(max(positives, rows - positives) / rows)
    lines = [
        f"# {count(rows, 'row')}: {shares}.",
        f"# Always giving the commonest answer is {baseline} accurate. That is the baseline.",
        f"dataset: {_yaml(data)}  # from the folder that this file is in",
        f"label: {_yaml(label)}  # the true classes; check that this is the right column",
        f"positive: {_yaml(classes.positive[0])}  # the class to catch; a list joins several",
        "",
        "# These are placeholders. Set what the model must reach to be worth shipping.",
        "floors:",
        "  recall: 0.5  # the share of positive rows that are caught",
        "  f1: 0.3  # keeps recall from being bought with false alarms",
        "",
    ]
    if side := next((name for name in columns.features if _marks_sides(table, name)), None):
        lines += [f"split: {{column: {_yaml(side)}}}  # only the rows marked test are judged", ""]
        columns = replace(columns, side=side, features=[name for name in columns.features if name != side])
    output, sure = _model_output(table, columns.features, classes)
    if sure:
        lines += [
            "# This looks like a model's output. Remove the line to fit a model instead.",
            output,
        ]
    else:
        with suppress(InputError):
            columns = load.with_usable_features(table, dataset, columns)
        lines += _training_lines(dataset, table, columns, positives, misfits) + [
            "",
            "# If this column is a model's output, judge that instead:",
            f"# {output}",
        ] * bool(output)
    return "\n".join(map(printable, lines))


def _spec(keys: dict[str, Any]) -> Spec:
    return build(keys, Origin("imbgate init", Path.cwd(), {}))


def _class_counts(dataset: Dataset, name: str) -> Counter[str]:
    """Over the whole data, as a file may be sorted by its label."""
    counts: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for cell, rows in islice(dataset.distinct(name), 100_000):
        if fold(cell) not in cells.BLANK_LABELS:
            counts[spellings.setdefault(fold_truth(cell), tidy(cell))] += rows
    return Counter(dict(sorted(counts.items())))


def _likeliest_label(dataset: Dataset) -> str:
    names = dataset.names
    # The file, or a column of scores, is often named after the label.
    mentions = fold(" ".join([dataset.first.file.name, *filter(_OUTPUT.search, names)]))

    def by_name(name: str) -> float:
        hinted = bool(_LABEL.search(name)) or (len(name) > 2 and fold(name) in mentions)
        return (
            2 * hinted + 1.5 * (name == names[-1]) + 0.2 * (name == names[0]) - 4 * bool(_OUTPUT.search(name))
        )

    few = [name for name in names if len(set(dataset.sample[name])) <= _MOST_CLASSES + 5]
    found = {name: _class_counts(dataset, name) for name in sorted(few, key=by_name, reverse=True)[:12]}

    def likelihood(name: str) -> float:
        counts = found[name]
        return by_name(name) + (len(counts) == 2) * (1 + max(counts.values()) / counts.total() / 2)

    usable = [name for name, counts in found.items() if 2 <= len(counts) <= _MOST_CLASSES]
    if not usable:
        raise unusable(
            dataset.first.file.name,
            "no column looks like a label of a few classes",
            "Name it with `--label`.",
        )
    return max(usable, key=likelihood)


def _rare_class(counts: Counter[str]) -> list[str]:
    """The rarest class that has enough rows to judge."""
    rarest_first = [name for name, _ in counts.most_common()[:0:-1]] or list(counts) or [""]
    return [next((name for name in rarest_first if counts[name] >= _FEW_POSITIVES), rarest_first[-1])]


def _marks_sides(table: Table, name: str) -> bool:
    return table.is_text(name) and set(map(fold, table.text(name).counts())) == {"train", "test"}


def _model_output(table: Table, names: list[str], classes: Classes) -> tuple[str, bool]:
    """A `predictions` line for a column that may be a model's output, and whether that is likely."""
    found = []
    for name in names:
        column, scored = table[name], "score" in name.lower()
        hinted = bool(_OUTPUT.search(name)) or (len(names) <= 3 and scored)
        values = (
            set(column.counts()) if isinstance(column, Text) else {f"{value:g}" for value in column[:2000]}
        )
        if all(map(classes.match, values)):
            found += [(True, 0, f"{{decision: {_yaml(name)}}}")] * hinted
        elif isinstance(column, Text) or not (hinted or scored or len(names) == 1):
            continue
        elif ((column >= 0) & (column <= 1)).all():
            # Of one column for each class, the positive class's.
            found.append((hinted, 1 + (fold(classes.positive[0]) in fold(name)), f"{{score: {_yaml(name)}}}"))
        elif hinted:
            found.append((False, 0, f"{{score: {_yaml(name)}, scale: raw}}  # with a `threshold`"))
    sure, _, keys = max(found, default=(False, 0, ""))
    return keys and f"predictions: {keys}", sure


def _training_lines(
    dataset: Dataset, table: Table, columns: roles.Roles, positives: int, misfits: dict[str, str]
) -> list[str]:
    lines = [
        "# A logistic regression is fitted. To gate your own model instead:",
        "# model: {factory: train.py:build}",
        "",
    ]
    reasons = {name: reason for name, reason in columns.left_out.items() if name not in misfits}
    lines += [
        f"# Left out by itself: {quoted(name)} ({reason})." for name, reason in list(reasons.items())[:20]
    ]
    if misfits:
        lines += [
            "# These are ignored until they are mended:",
            *(f"#   {problem}" for problem in misfits.values()),
        ]
        lines.append(f"ignore: [{', '.join(map(_yaml, misfits))}]")
    else:
        lines.append("# ignore: [COLUMN]  # any that is known only after the outcome")
    lines.append("")

    slices = "# slices: [COLUMN]  # reports each value of a column apart"
    if columns.side:
        return [*lines[:-1], slices]
    for name in columns.features:
        column = table[name]
        if roles.is_named_like_id(name) or _GROUP.search(name):
            values = len(column.counts()) if isinstance(column, Text) else len(set(column.tolist()))
            if 20 <= values <= 0.9 * len(table):
                lines.append(
                    f"# split: {{group: {_yaml(name)}}}  # keeps each of {values:,} values on one side"
                )
    dates = [name for name, reason in reasons.items() if reason == "dates"]
    lines += [f"# split: {{time: {_yaml(name)}}}  # judges the latest rows" for name in dates]
    if positives < _FEW_POSITIVES:
        folds = max(min(positives // 2, 5), 2)
        lines.append(f"split: {{folds: {folds}}}  # there are few positive rows, so every one is judged")
    return [*lines, slices]


def _yaml(name: str) -> str:
    """In ASCII, which survives any shell's redirection. Quotes keep 1 from being a position."""
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_./-]*", name):
        return name
    return '"' + json.dumps(name, ensure_ascii=False)[1:-1].encode("ascii", "backslashreplace").decode() + '"'
