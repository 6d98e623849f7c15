"""SMOTE on a table. New rows are found among scaled numbers, then written in the file's own units."""

from dataclasses import replace

import numpy as np
from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC

from imbgate.core.table import Column, Table, TextColumn, join
from imbgate.core.wording import count
from imbgate.methods.preprocess import Preprocessor
from imbgate.methods.training_set import TrainingSet, Unsupported

_NEIGHBOURS = 5
_MOST_COMMON_ROWS = 5000  # SMOTEN learns from the other class how alike categories are
_MOST_SMOTEN_ROWS = 5000  # it compares every pair
_MOST_CELLS = 10_000_000  # of one-hot rows, in one of SMOTENC's parts


def smote(training: TrainingSet) -> TrainingSet:
    rare, common = training.rare_and_common()
    wanted, table, random = len(common) - len(rare), training.table, training.random()
    if len(rare) < 2:
        raise Unsupported(f"SMOTE needs two rare rows to mix, and a fit has {count(len(rare), 'row')}")
    if training.classes is not None and len(np.unique(training.classes[rare])) > 1:
        raise Unsupported("SMOTE would mix rows of several classes")
    if not wanted:
        return training

    scaler = Preprocessor(table, "codes")
    if not scaler.numeric and len(rare) > _MOST_SMOTEN_ROWS:
        rare = random.choice(rare, _MOST_SMOTEN_ROWS, replace=False)
    examples = table.take(np.concatenate([rare, random.permutation(common)[:_MOST_COMMON_ROWS]]))
    made_up = _made_up_rows(examples, len(rare), wanted, scaler, training.seed)

    # Each new row has the class of a rare one.
    labelled_like = np.concatenate([np.arange(len(table)), np.full(wanted, rare[0])])
    return replace(
        training,
        table=Table({name: join([table[name], made_up[name]]) for name in table.columns}),
        positive=training.positive[labelled_like],
        classes=None if training.classes is None else training.classes[labelled_like],
        synthetic=True,
    )


def _made_up_rows(
    examples: Table, rare: int, wanted: int, scaler: Preprocessor, seed: int
) -> dict[str, Column]:
    """The first `rare` of the examples are the rows to mix."""
    categories = {name: np.unique(examples.text(name).codes, return_inverse=True) for name in scaler.codes}
    inputs = np.column_stack(
        [scaler(examples)[:, : scaler.dense_width], *(codes for _, codes in categories.values())]
    )
    # Blank marks and categories are voted on, never mixed, so that no category is invented.
    numbers = len(scaler.numeric)
    voted = list(range(numbers, inputs.shape[1]))
    # SMOTENC holds each new row's neighbours as dense one-hot rows, so it is asked for a part at a time.
    width = inputs.shape[1] + sum(len(known) for known, _ in categories.values())
    at_once = max(_MOST_CELLS // width, rare) if numbers and voted else wanted
    parts = []
    for part, start in enumerate(range(0, wanted, at_once)):
        sampler = _sampler(numbers, voted, rare, min(at_once, wanted - start), (seed + part) % 2**32)
        resampled, _ = sampler.fit_resample(inputs, np.arange(len(examples)) < rare)
        parts.append(np.asarray(resampled[len(examples) :], dtype=np.float64))
    new = np.concatenate(parts).T
    scaled, blank_marks, category_codes = np.split(new, [numbers, scaler.dense_width])

    values = scaled * scaler.spread + scaler.mean
    values[scaler.with_blanks] = np.where(blank_marks > 0, np.nan, values[scaler.with_blanks])
    columns: dict[str, Column] = dict(zip(scaler.numeric, values, strict=True))
    for (name, (known, _)), codes in zip(categories.items(), category_codes, strict=True):
        columns[name] = TextColumn(known[codes.astype(np.intp)], examples.text(name).levels)
    return columns


def _sampler(numbers: int, voted: list[int], rare: int, wanted: int, seed: int) -> SMOTE:
    options = {
        "sampling_strategy": {True: rare + wanted},
        "k_neighbors": min(_NEIGHBOURS, rare - 1),
        "random_state": seed,
    }
    if not numbers:
        return SMOTEN(**options)
    if voted:
        return SMOTENC(voted, **options)
    return SMOTE(**options)
