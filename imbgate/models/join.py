"""Joining a second file's predictions to the labelled rows, by id. No row is lost to the join."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from imbgate.core.arrays import Hashes, Ints
from imbgate.core.batches import Batches, Engine
from imbgate.core.errors import Problem, Problems
from imbgate.core.table import Table
from imbgate.core.wording import count
from imbgate.dataset.ids import ABSENT, REPEATED, SortedIds
from imbgate.dataset.labelled import LabelledData
from imbgate.dataset.questions import ask_about_unused_columns
from imbgate.dataset.roles import Roles
from imbgate.dataset.rows import Rows, gather
from imbgate.dataset.scored import Scale
from imbgate.dataset.sharing import Order
from imbgate.models.prediction_column import PredictionColumn, needs_score, with_scores
from imbgate.spec.plan import Plan


def joined(
    read_labels: Callable[[], LabelledData],
    second_file: Order,
    second_roles: Roles,
    scale: Scale,
    engine: Engine,
    plan: Plan,
) -> LabelledData:
    """The two files are read side by side."""

    def read_second() -> tuple[Table, SortedIds]:
        table = second_file.tables(engine).first()
        return table, SortedIds.of(table.row_ids.hashes)

    with ThreadPoolExecutor(1) as background:
        pending = background.submit(read_second)
        data = read_labels()
        second, ids = pending.result()
    found = ids.rows_with(data.rows.collect(_every_id))
    del pending, ids  # they are as long as the data
    column, *hinted = second_file.request.columns
    data = _with_predictions(data, found, second, PredictionColumn(column, scale, data.classes), plan)
    if hinted:
        rows, positions = gather(data.rows)
        beside = replace(rows, table=second.take(found[positions].clip(0))).where(found[positions] >= 0)
        ask_about_unused_columns(Batches.of(beside), plan, second_roles, second_file.dataset.first.file.name)
    return data


def _with_predictions(
    data: LabelledData, found: Ints, second: Table, column: PredictionColumn, plan: Plan
) -> LabelledData:
    if (found < 0).any():
        _require_one_score(data.rows, found, plan)
    scores, is_bad = column.scores(second), column.is_bad(second)
    if is_bad.any():
        scores = np.where(is_bad, np.nan, scores)
        is_needed = np.zeros(len(second), dtype=bool)
        for own in data.rows.collect(lambda rows: found[rows.positions[needs_score(rows, plan)]]):
            is_needed[own] = True
        column.check(second, is_needed)
    aligned = scores[found.clip(0)]
    aligned[found < 0] = np.nan

    notes = data.notes
    if spare := len(second) - int(np.count_nonzero(found >= 0)):
        notes = [*notes, f"Left out {count(spare, 'prediction')} that no labelled row was joined to."]
    rows = data.rows.map(lambda batch: with_scores(batch, batch.own_part_of(aligned)))
    return replace(data, rows=rows, notes=notes)


def _every_id(rows: Rows) -> Hashes:
    """Of the rows in a gap too, so that they are in the order of the positions."""
    assert rows.table.ids
    return rows.table.ids.hashes


def _require_one_score(batches: Batches[Rows], found: Ints, plan: Plan) -> None:
    def lacking(rows: Rows, fault: int) -> tuple[int, int, str]:
        bad = rows.where((rows.own_part_of(found) == fault) & needs_score(rows, plan))
        return len(bad), int(bad.positive.sum()), bad.table.locate(0) if len(bad) else ""

    problems = Problems()
    noun = "row" if plan.threshold.kind == "tuned" else "judged row"
    for fault, what, remedy in (
        (ABSENT, "no prediction", "Score every row, and spell its id alike in both files."),
        (REPEATED, "more than one prediction", "Keep one for each id."),
    ):
        sizes, positives, places = zip(*batches.collect(partial(lacking, fault=fault)), strict=True)
        if total := sum(sizes):
            rows = f"{count(total, noun)} {'has' if total == 1 else 'have'} {what} in this file"
            cause = f"{rows}, {sum(positives):,} of them positive. The first is {next(filter(None, places))}"
            problems.append(Problem(plan.at("predictions", "file"), cause, remedy))
    problems.raise_any()
