"""The remedies for imbalance: what each one makes of the training rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from imbgate.core.arrays import Bools, Ints
from imbgate.core.table import Table, Text, join
from imbgate.core.wording import count
from imbgate.methods.preprocess import Preprocessor

_SMOTE_NEIGHBOURS = 5
_SMOTE_OTHERS = 5000  # of the other class, from which SMOTEN learns how alike categories are
_SMOTEN_ROWS = 5000  # it compares every pair


class Unsupported(Exception):
    """A method cannot be applied to this model or these rows. Holds the reason."""


class Sample(NamedTuple):
    table: Table
    positive: Bools
    classes: Ints | None = None  # for a user's model, which is fitted on every class of the label
    rows: Ints | None = None  # which to fit on, with repeats
    balanced: bool = False  # weigh the classes equally
    made_up: bool = False  # the table has grown by synthetic rows


def _by_size(positive: Bools) -> list[Ints]:
    return sorted((np.flatnonzero(positive), np.flatnonzero(~positive)), key=len)


def _oversample(sample: Sample, seed: int) -> Sample:
    few, many = _by_size(sample.positive)
    copies = np.random.default_rng(seed).choice(few, len(many) - len(few))
    return sample._replace(rows=np.concatenate([np.arange(len(sample.positive)), copies]))


def _undersample(sample: Sample, seed: int) -> Sample:
    few, many = _by_size(sample.positive)
    kept = np.random.default_rng(seed).choice(many, len(few), replace=False)
    return sample._replace(rows=np.sort(np.concatenate([few, kept])))


def _smote(sample: Sample, seed: int) -> Sample:
    """New rows are found among scaled numbers, then written in the file's own units and categories."""
    from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC

    few, many = _by_size(sample.positive)
    wanted, rng, table = len(many) - len(few), np.random.default_rng(seed), sample.table
    if len(few) < 2:
        raise Unsupported(f"SMOTE needs two rare rows to mix, and a fit has {count(len(few), 'row')}")
    if sample.classes is not None and np.ptp(sample.classes[few]):
        raise Unsupported("SMOTE would mix rows of several classes")
    if not wanted:
        return sample
    scaler = Preprocessor(table, "codes")
    words, numbers = list(scaler.codes), len(scaler.numeric)
    if not numbers and len(few) > _SMOTEN_ROWS:
        few = rng.choice(few, _SMOTEN_ROWS, replace=False)
    seen = table.take(np.concatenate([few, rng.permutation(many)[:_SMOTE_OTHERS]]))
    # Blank marks and categories are voted on, never mixed, so that no category is invented.
    levels = [np.unique(seen.text(name).codes, return_inverse=True) for name in words]
    inputs = np.column_stack([scaler(seen)[:, : scaler.dense_width], *(codes for _, codes in levels)])
    voted = list(range(numbers, inputs.shape[1]))
    options = {
        "sampling_strategy": {True: len(few) + wanted},
        "k_neighbors": min(_SMOTE_NEIGHBOURS, len(few) - 1),
        "random_state": seed,
    }
    sampler = SMOTEN(**options) if not numbers else SMOTENC(voted, **options) if voted else SMOTE(**options)
    made = np.asarray(
        sampler.fit_resample(inputs, np.arange(len(seen)) < len(few))[0][len(seen) :], dtype=np.float64
    ).T

    values = made[:numbers] * scaler.spread + scaler.mean
    values[scaler.marked] = np.where(made[numbers : scaler.dense_width] > 0, np.nan, values[scaler.marked])
    new = Table(dict(zip(scaler.numeric, values, strict=True)))
    for name, (known, _), codes in zip(words, levels, made[scaler.dense_width :], strict=True):
        new.columns[name] = Text(known[codes.astype(np.intp)], seen.text(name).levels)
    grown = Table({name: join([table[name], new[name]]) for name in table.columns})
    like = np.r_[: len(table), np.full(wanted, few[0])]
    return Sample(
        grown, sample.positive[like], None if sample.classes is None else sample.classes[like], made_up=True
    )


# `tuned_threshold` is the naive fit with another threshold.
RESAMPLE: dict[str, Callable[[Sample, int], Sample]] = {
    "naive": lambda sample, seed: sample,
    "oversample": _oversample,
    "undersample": _undersample,
    "class_weight": lambda sample, seed: sample._replace(balanced=True),
    "smote": _smote,
}
