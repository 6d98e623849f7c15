"""Which columns are features."""

import re
from dataclasses import replace

import numpy as np

from imbgate.core.arrays import Floats
from imbgate.core.errors import input_error
from imbgate.core.table import Column, Table, TextColumn
from imbgate.core.wording import listing, quoted
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.roles import Exclusion, Roles
from imbgate.dataset.schema import Schema
from imbgate.formats.cells import BLANK_LABELS, is_number
from imbgate.formats.dates import is_date
from imbgate.spec.plan import Plan

_ID_WORD = re.compile(
    r"(?i:(^|[\W_])(id|uid|uuid|idx|index|key|no|nr|num|number|rownames?)[\W_]*$|^id[\W_])|[a-z](ID|Id)$"
)
_FEWEST_TEXTS, _MANY_TEXTS = 20, 0.1  # and as a share of the rows. Fewer are categories with long names
_PANDAS_INDEX = re.compile(r"Unnamed: \d+|__index_level_\d+__")


def with_candidate_features(
    roles: Roles, schema: Schema, dataset: Dataset, keeps_dates: bool = False
) -> Roles:
    """Before the rows are read: those that the spec names, or else every column with no other role."""
    left_out, reserved = {}, roles.reserved
    for name in dataset.names:
        if name == roles.label or name in roles.features:
            continue
        if name in roles.ignored:
            left_out[name] = Exclusion.IGNORED
        elif name in reserved:
            left_out[name] = reserved[name]
        elif roles.features_are_named:
            left_out[name] = Exclusion.NOT_LISTED
        elif schema.looks_like_dates(name) and not keeps_dates:
            left_out[name] = Exclusion.DATES
    if roles.features_are_named:
        return replace(roles, left_out=left_out)
    # A column that has no name and starts empty may yet fill up, so it is read too.
    others = [name for name in dataset.first.names if name != roles.label and name not in left_out]
    return replace(roles, features=others, left_out=left_out)


def with_usable_features(roles: Roles, table: Table, dataset: Dataset) -> Roles:
    """After the rows are read: leave out the candidates that cannot be features, unless they were named."""
    if roles.features_are_named:
        return roles
    # A test file may number its rows from the start again.
    is_own = table.parts < dataset.parts.training_parts
    own_rows = table if is_own.all() else table.take(np.flatnonzero(is_own))
    features, left_out = [], dict(roles.left_out)
    for name in roles.features:
        reason = exclusion_reason(name, own_rows[name], unnamed=name in dataset.unnamed)
        if reason is None:
            features.append(name)
        elif reason != Exclusion.EMPTY or name in dataset.names:  # a sheet's padding needs no mention
            left_out[name] = reason
    roles = replace(roles, features=features, left_out=left_out)
    require_features(roles, dataset)
    return roles


def without_free_text(roles: Roles, table: Table, dataset: Dataset) -> Roles:
    """For a model that could only take each text for a category of its own."""
    if roles.features_are_named:
        return roles
    texts = [name for name in _free_texts(roles, table) if differs_in_each_row(table.text(name))]
    features = [name for name in roles.features if name not in texts]
    roles = replace(
        roles, features=features, left_out=roles.left_out | dict.fromkeys(texts, Exclusion.FREE_TEXT)
    )
    require_features(roles, dataset)
    return roles


def only_text(roles: Roles, table: Table) -> str | None:
    """The column for a model that takes one of texts, if there is no doubt."""
    names = roles.features if roles.features_are_named else _free_texts(roles, table)
    return names[0] if len(names) == 1 and table.is_text(names[0]) else None


def with_one_text(roles: Roles, table: Table, dataset: Dataset) -> Roles:
    if name := only_text(roles, table):
        return with_only(roles, [name], dataset)
    place = dataset.plan.at("features" if roles.features_are_named else "model")
    raise input_error(place, "the model takes one column of texts", "Name it, as in `features: [COLUMN]`.")


def with_only(roles: Roles, features: list[str], dataset: Dataset) -> Roles:
    unused = [name for name in dataset.names if name != roles.label and name not in features]
    return replace(roles, features=features, left_out=dict.fromkeys(unused, Exclusion.UNUSED))


def require_features(roles: Roles, dataset: Dataset) -> None:
    if not roles.features:
        reasons = listing(f"{quoted(name)} ({reason})" for name, reason in roles.left_out.items())
        cause = f"no column is left as a feature: {reasons or 'there is no other column'}"
        raise input_error(dataset.plan.at("dataset"), cause, "Name the ones to use in `features`.")


def require_plot_columns(roles: Roles, table: Table, plan: Plan) -> None:
    for name in roles.plot:
        if name not in roles.features or table.is_text(name):
            raise input_error(
                plan.at("plot"), f"{quoted(name)} is not a numeric feature", "Plot two that are."
            )


def is_named_like_id(name: str) -> bool:
    return bool(_ID_WORD.search(name))


def exclusion_reason(name: str, column: Column, unnamed: bool) -> Exclusion | None:
    """Why a column is no feature. In a file sorted by label, a row number alone scores perfectly."""
    if isinstance(column, TextColumn):
        return _text_exclusion(column)
    return _number_exclusion(name, column, unnamed)


def is_free_text(column: TextColumn) -> bool:
    """Many different sentences. Names and addresses have no words in lower case."""
    texts = list(column.counts())
    if len(texts) < max(_FEWEST_TEXTS, _MANY_TEXTS * len(column)):
        return False
    sample = [text.split() for text in texts[:: len(texts) // 200 + 1]]
    sentences = sum(len(words) >= 3 and any(word[0].islower() for word in words) for words in sample)
    return 2 * sentences > len(sample)


def differs_in_each_row(column: TextColumn) -> bool:
    filled = [rows for level, rows in column.counts().items() if level.casefold() not in BLANK_LABELS]
    return len(filled) > max(0.9 * sum(filled), 0.5 * len(column))


def _free_texts(roles: Roles, table: Table) -> list[str]:
    return [name for name in roles.features if table.is_text(name) and is_free_text(table.text(name))]


def _text_exclusion(column: TextColumn) -> Exclusion | None:
    counts = column.counts()
    if all(level.casefold() in BLANK_LABELS for level in counts):
        return Exclusion.EMPTY
    if len(counts) == 1:
        return Exclusion.CONSTANT
    first_levels = list(counts)[:20]
    all_digits = all(level.isdigit() for level in counts if level)
    if all(is_date(level) for level in first_levels if level) and not all_digits:
        return Exclusion.DATES
    # A user's model gets a Parquet file's text as text, even if it holds measurements.
    is_measurements = sum("." in level and is_number(level) for level in first_levels) > 10
    if is_measurements or not differs_in_each_row(column) or is_free_text(column):
        return None
    return Exclusion.IDENTIFIER


def _number_exclusion(name: str, column: Floats, unnamed: bool) -> Exclusion | None:
    start = column[:1000]
    if np.isfinite(start).all() and _has_fractions(start) and start.min() < start.max():
        return None  # as most columns show at once
    values = column[~np.isnan(column)]
    if not len(values):
        return Exclusion.EMPTY
    if values.min() == values.max():
        return Exclusion.CONSTANT if len(values) == len(column) else None
    if _has_fractions(values) or 2 * len(values) < len(column):
        return None
    if unnamed or _PANDAS_INDEX.fullmatch(name) or _counts_rows(values):
        return Exclusion.ROW_NUMBER
    # The first test spares most columns the sort of the second.
    if np.ptp(values) + 1 < 0.99 * len(values) or len(np.unique(values)) < 0.99 * len(values):
        return None
    steps = np.diff(values)
    runs_in_order = max((steps > 0).mean(), (steps < 0).mean()) >= 0.99
    if runs_in_order or np.ptp(values) <= 1.5 * len(values):
        return Exclusion.ROW_NUMBER
    return Exclusion.IDENTIFIER if is_named_like_id(name) else None


def _has_fractions(values: Floats) -> bool:
    return bool((values != np.round(values)).any())


def _counts_rows(values: Floats) -> bool:
    """A counter that starts again a few times, where files were joined."""
    restarts = np.count_nonzero(np.diff(values) != 1)
    return bool(restarts <= min(20, len(values) // 50))
