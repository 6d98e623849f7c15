"""XGBoost before 3.1 keeps a category's code and not its name. One category fewer would shift the codes."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from imbgate.core.arrays import Bools, Floats
from imbgate.core.errors import Place, input_error
from imbgate.core.table import Table, TextColumn, blanks
from imbgate.core.wording import listing, quoted
from imbgate.dataset.labelled import LabelledData
from imbgate.dataset.rows import Rows, subsample
from imbgate.dataset.splits import FIRST_FOLD
from imbgate.formats.part import Dtype
from imbgate.models.fitted import Fitted
from imbgate.models.frames import FrameColumn, Frames
from imbgate.models.native import xgboost
from imbgate.models.parts import steps_of
from imbgate.stats.curve import auc_lead

_TRIAL_ROWS = 3000  # of each class
_TRIAL_CATEGORIES = 12  # the commonest
_CLEAR_LEAD = 3  # standard errors


def require_known_codes(
    model: Fitted, frames: Frames, stored: Mapping[str, Dtype], data: LabelledData, place: Place
) -> list[str]:
    """Only the training rows can show the categories of the fit. Returns notes."""
    booster = xgboost.booster_of(steps_of(model.predictor.model)[-1])
    highest = xgboost.highest_codes(booster) if booster else {}
    coded = {name: column for name, column in frames.columns.items() if column.dtype.name == "category"}
    if not highest or not coded:
        return []
    for name, column in coded.items():
        is_stored = name in stored and bool(stored[name].categories)
        doubt = _doubt(name, column, highest.get(column.name, 0), is_stored, data)
        if doubt := doubt or _doubt_of_order(name, model, data):
            cause = f"the model keeps only the codes of the categories of {quoted(name)}, and {doubt}"
            remedy = (
                "Fit it with XGBoost 3.1 or newer, or give it the fit's own categories "
                "in a function for `model.predict`."
            )
            raise input_error(place, cause, remedy)
    return [
        f"The model keeps only the codes of {listing(map(quoted, coded))}. "
        "They were numbered as pandas numbers those of the training rows."
    ]


def _doubt(name: str, column: FrameColumn, highest: int, is_stored: bool, data: LabelledData) -> str | None:
    categories = column.dtype.categories
    if not data.fold_sizes.training(FIRST_FOLD).rows:
        return "the data has no training rows to show what they stand for"
    if highest >= len(categories):
        return f"it knows more than the {len(categories):,} that the data has"
    if is_stored:
        return None
    training = data.rows.map(lambda rows: rows.where(rows.folds != FIRST_FOLD).table)
    levels = training.total(lambda table: table.text(name).counts())
    if set(categories) - {column.values.get(level) for level in levels}:
        return "the judged rows have one that the training rows lack"
    # A category that went with the rows that have blanks would leave the highest code unused.
    whole = training.total(lambda table: table.text(name)[_is_complete(table, data)].counts())
    if highest + 1 < len(categories) and 2 * whole.total() > levels.total() and set(levels) - {"", *whole}:
        return "one of them is only in rows with blanks, which the fit may have dropped"
    return None


def _doubt_of_order(name: str, model: Fitted, data: LabelledData) -> str | None:
    """The fit may have had an order of its own, such as low, medium, high. Its codes suit its rows best."""
    sizes = data.fold_sizes.training(FIRST_FOLD)
    if not sizes.positives or not sizes.negatives:
        return None
    training = data.rows.map(lambda rows: rows.where(rows.folds != FIRST_FOLD))
    shares = _TRIAL_ROWS / sizes.negatives, _TRIAL_ROWS / sizes.positives
    rows = subsample(training, *shares, data.roles.features).rows
    cells = rows.table.text(name)
    commonest = [level for level, _ in cells.counts().most_common(_TRIAL_CATEGORIES) if level]
    given = _scores(model, rows, name, cells)
    as_if = {
        level: _scores(model, rows, name, TextColumn(np.zeros_like(cells.codes), [level]))
        for level in commonest
    }
    for one, other in combinations(commonest, 2):
        is_one, is_other = cells.where(one.__eq__), cells.where(other.__eq__)
        swapped = np.select([is_one, is_other], [as_if[other], as_if[one]], given)
        if auc_lead(rows.positive, swapped, given) > _CLEAR_LEAD:
            return f"it ranks the training rows better with {quoted(one)} and {quoted(other)} swapped"
    return None


def _scores(model: Fitted, rows: Rows, name: str, cells: TextColumn) -> Floats:
    table = replace(rows.table, columns={**rows.table.columns, name: cells})
    return model.output(model.encode(table)).scores


def _is_complete(table: Table, data: LabelledData) -> Bools:
    return np.asarray(~np.any([blanks(table[name]) for name in data.roles.features], axis=0))
