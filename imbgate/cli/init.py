"""`imbgate init`: a first spec for a data file, with what was noticed in comments."""

import re
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from imbgate.cli import guesses
from imbgate.core.batches import Engine
from imbgate.core.errors import InputError, Place, Problem, input_error
from imbgate.core.table import Table
from imbgate.core.wording import as_yaml, count, listing, percent, printable, quoted
from imbgate.dataset.classes import Classes
from imbgate.dataset.dataset import Dataset, dataset_parts
from imbgate.dataset.features import with_candidate_features, with_usable_features
from imbgate.dataset.reading import BadCellsError, Request, read
from imbgate.dataset.roles import Exclusion, Roles
from imbgate.dataset.schema import Schema
from imbgate.spec.load import build
from imbgate.spec.spec_file import SpecFile

_FEWEST_POSITIVES = 4
_MOST_LEFT_OUT = 20


def spec_for(data: str, label: str | None) -> str:
    reference: str | int = -1
    if label is not None:
        reference = int(label) if re.fullmatch(r"-?[1-9][0-9]{0,8}", label) else label
    with closing(_open(data, reference)) as dataset:
        label = (
            guesses.likeliest_label(dataset) if label is None else dataset.column(reference, Place("--label"))
        )
        positive = guesses.rare_class(guesses.class_counts(dataset, label))
    # The label helps to find the header and the sheet, so the file is opened again as the spec will open it.
    with closing(_open(data, label, positive=[positive])) as dataset:
        return "\n".join(map(printable, _lines(dataset, dataset.column(label, Place("--label")))))


def _open(data: str, label: str | int, **keys: object) -> Dataset:
    keys |= {"dataset": data, "label": label, "floors": {"recall": 0.5, "f1": 0.3}}
    plan = build(keys, SpecFile("imbgate init", Path.cwd(), {}))
    return Dataset(plan, dataset_parts(plan))


def _read(dataset: Dataset, label: str) -> tuple[Table, Roles, dict[str, Problem]]:
    """The table without the columns that have bad cells, and the problem of each of those."""
    schema = Schema.guess(dataset)
    roles = with_candidate_features(Roles(label), schema, dataset)

    def table_of(roles: Roles) -> Table:
        return read(dataset, Request.of(roles, schema, dataset.plan, in_memory=True), Engine()).first()

    try:
        return table_of(roles), roles, {}
    except BadCellsError as error:
        roles = replace(roles, features=[name for name in roles.features if name not in error.by_column])
        return table_of(roles), roles, error.by_column


def _lines(dataset: Dataset, label: str) -> list[str]:
    table, roles, bad_cells = _read(dataset, label)
    classes = Classes.of(table.text(label).counts(), label, dataset.plan)
    if classes.positive_rows < _FEWEST_POSITIVES:
        rows = count(classes.positive_rows, "row")
        cause = f"{quoted(label)} has only {rows} of its rare class, too few for any gate"
        raise input_error(dataset.first.file.name, cause, "Add rows, or name another column with `--label`.")

    lines = _opening_lines(dataset.plan.spec.dataset.path, label, classes)
    if split_column := guesses.split_column(table, roles.features):
        lines += [f"split: {{column: {as_yaml(split_column)}}}  # only the rows marked test are judged", ""]
        roles = replace(roles, features=[name for name in roles.features if name != split_column])
    output = guesses.model_output(table, roles.features, classes)
    if output and output.is_likely:
        return [
            *lines,
            "# This looks like a model's output. Remove the line to fit a model instead.",
            _predictions_line(output),
        ]

    with suppress(InputError):  # if no feature is left, the run will say so
        roles = with_usable_features(roles, table, dataset)
    lines += [
        "# A logistic regression is fitted. To gate your own model instead:",
        "# model: {factory: train.py:build}",
        "",
    ]
    lines += _left_out_lines(roles, bad_cells)
    if not split_column:
        lines += ["", *_split_lines(table, roles)]
    lines.append("# slices: [COLUMN]  # reports each value of a column apart")
    if output:
        lines += [
            "",
            "# If this column is a model's output, judge that instead:",
            f"# {_predictions_line(output)}",
        ]
    return lines


def _opening_lines(data: str, label: str, classes: Classes) -> list[str]:
    rows, positives = classes.rows, classes.positive_rows
    shares = listing(
        f"{quoted(name)} {size:,} ({percent(size / rows)})" for name, size in classes.counts.items()
    )
    baseline = percent(max(positives, rows - positives) / rows)
    return [
        f"# {count(rows, 'row')}: {shares}.",
        f"# Always giving the commonest answer is {baseline} accurate. That is the baseline.",
        f"dataset: {as_yaml(data)}  # from the folder that this file is in",
        f"label: {as_yaml(label)}  # the true classes; check that this is the right column",
        f"positive: {as_yaml(classes.positive[0])}  # the class to catch; a list joins several",
        "",
        "# These are placeholders. Set what the model must reach to be worth shipping.",
        "floors:",
        "  recall: 0.5  # the share of positive rows that are caught",
        "  f1: 0.3  # keeps recall from being bought with false alarms",
        "",
    ]


def _predictions_line(output: guesses.OutputGuess) -> str:
    column = as_yaml(output.column)
    return {
        "decision": f"predictions: {{decision: {column}}}",
        "probability": f"predictions: {{score: {column}}}",
        "raw": f"predictions: {{score: {column}, scale: raw}}  # with a `threshold`",
    }[output.kind]


def _left_out_lines(roles: Roles, bad_cells: dict[str, Problem]) -> list[str]:
    left_out = list(roles.left_out.items())[:_MOST_LEFT_OUT]
    lines = [f"# Left out by itself: {quoted(name)} ({reason})." for name, reason in left_out]
    if not bad_cells:
        return [*lines, "# ignore: [COLUMN]  # any that is known only after the outcome"]
    lines.append("# These are ignored until they are mended:")
    lines += [f"#   {problem}" for problem in bad_cells.values()]
    return [*lines, f"ignore: [{', '.join(map(as_yaml, bad_cells))}]"]


def _split_lines(table: Table, roles: Roles) -> list[str]:
    lines = []
    for name, values in guesses.group_columns(table, roles.features).items():
        lines.append(f"# split: {{group: {as_yaml(name)}}}  # keeps each of {values:,} values on one side")
    for name, reason in roles.left_out.items():
        if reason == Exclusion.DATES:
            lines.append(f"# split: {{time: {as_yaml(name)}}}  # judges the latest rows")
    return lines
