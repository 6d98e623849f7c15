"""Unused columns that would change a finished model's verdict. The run asks about them, and never guesses."""

import numpy as np

from imbgate.core.batches import Batches
from imbgate.core.errors import Problem, Problems
from imbgate.core.table import TextColumn
from imbgate.core.wording import as_yaml, count, quoted
from imbgate.dataset.hints import is_sampling_weight
from imbgate.dataset.roles import Roles
from imbgate.dataset.rows import Rows
from imbgate.dataset.sides import Sides, as_text, marks_sides
from imbgate.formats.cells import as_numbers
from imbgate.spec.plan import Plan


def ask_about_unused_columns(
    rows: Batches[Rows], plan: Plan, roles: Roles, second_file: str | None = None
) -> None:
    problems = Problems()
    write = f"Move it from {second_file} to the dataset, and write" if second_file else "Write"
    own_features = roles.features if roles.features_are_named else []
    for name in roles.hints.sides:
        if name not in own_features and (training := _judged_training_rows(rows, name)):
            cause = f"{quoted(name)} marks {count(training, 'judged row')} as the model's training rows"
            remedy = (
                f"{write} `split: {{column: {as_yaml(name)}}}` to judge only the others or, if the model "
                "saw none of them, list the column under `ignore`."
            )
            problems.append(Problem(plan.at("split" if plan.spec.has("split") else "dataset"), cause, remedy))
    for name in roles.hints.weights:
        if _weighs_rows(rows.map(Rows.judged), name):
            cause = (
                f"{quoted(name)} looks like a sampling weight, without which precision can be far too high"
            )
            remedy = (
                f"{write} `weight: {as_yaml(name)}` if it says how many real rows each row stands for, "
                "or else list it under `ignore`."
            )
            problems.append(Problem(plan.at("dataset"), cause, remedy))
    problems.raise_any()


def _judged_training_rows(batches: Batches[Rows], name: str) -> int:
    cells = batches.total(lambda rows: as_text(rows.table[name]).counts())
    if not marks_sides(name, cells):
        return 0
    sides = Sides.of(name, cells)
    return batches.total(lambda rows: int(as_text(rows.judged().table[name]).where(sides.is_training).sum()))


def _weighs_rows(batches: Batches[Rows], name: str) -> bool:
    """One weight for all rows changes nothing."""

    def ranges(rows: Rows) -> list[tuple[float, float]]:
        column = rows.table[name]
        values = np.nan_to_num(as_numbers(column) if isinstance(column, TextColumn) else column, nan=-1)
        by_class = (values[rows.positive], values[~rows.positive])
        return [(own.min(initial=np.inf), own.max(initial=-np.inf)) for own in by_class]

    ends = np.array(batches.collect(ranges))  # by batch, class and end
    lowest, highest = ends[..., 0].min(axis=0), ends[..., 1].max(axis=0)
    is_constant_in_each_class = bool((lowest == highest).all())
    return lowest.min() < highest.max() and (is_sampling_weight(name) or is_constant_in_each_class)
