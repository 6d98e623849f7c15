"""Which rows are judged, and the folds that tune a threshold on the others.

A split that imbgate makes first gives each row a quantile, from 0 to 1. Rows that must stay together
share a quantile, and both test rows and folds are then ranges of quantiles.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from imbgate.core.arrays import Bools, Floats, Ints
from imbgate.core.errors import input_error
from imbgate.core.names import normalise
from imbgate.core.table import Table
from imbgate.core.wording import count, quoted
from imbgate.dataset.roles import Roles
from imbgate.spec.plan import Plan, SplitRule

# A row's fold says when it is judged. Without `split.folds`, all the test rows are in the first.
TRAINING, FIRST_FOLD = -1, 0


class Fold(NamedTuple):
    fit_on: Ints
    held_out: Ints


@dataclass(frozen=True)
class SplitKeys:
    """All that a split may look at."""

    positive: Bools
    group: Ints | None = None
    time: Floats | None = None

    @classmethod
    def of(cls, table: Table, positive: Bools, roles: Roles) -> SplitKeys:
        group = time = None
        if roles.group:
            groups = table.text(roles.group)
            table.refuse(
                groups.where(lambda level: not level), roles.group, "this row has no group", "Fill it in."
            )
            group = groups.normalised().codes
        if roles.time:
            time = table.numbers(roles.time)
            table.refuse(np.isnan(time), roles.time, "this row has no time", "Fill it in, or remove the row.")
        return cls(positive, group, time)

    def quantiles(self, seed: int) -> Floats:
        if self.time is not None:
            _, moment, sizes = np.unique(self.time, return_inverse=True, return_counts=True)
            return _midpoints(sizes)[moment]
        rng = np.random.default_rng(seed)
        if self.group is None:
            return _stratified(self.positive, np.ones(len(self.positive)), rng)
        # Groups with positive rows are spread by those rows, and the others by their size.
        positives, sizes = np.bincount(self.group, self.positive), np.bincount(self.group)
        return _stratified(positives > 0, np.where(positives > 0, positives, sizes), rng)[self.group]


def _midpoints(sizes: Floats | Ints) -> Floats:
    return np.asarray((np.cumsum(sizes) - sizes / 2) / max(sizes.sum(), 1))


def _stratified(stratum: Bools, sizes: Floats, rng: np.random.Generator) -> Floats:
    quantiles = np.empty(len(stratum))
    for members in (stratum, ~stratum):
        order = rng.permutation(np.flatnonzero(members))
        quantiles[order] = _midpoints(sizes[order])
    return quantiles


def given_folds(table: Table, split: SplitRule, roles: Roles, training_parts: int) -> Ints:
    """For a split that each row states for itself."""
    if split.kind == "none":
        return np.full(len(table), FIRST_FOLD, dtype=np.int8)
    if roles.split_column is None:
        return _test_or_training(table.parts >= training_parts)
    sides = table.text(roles.split_column)
    unknown = sides.where(lambda side: normalise(side) not in ("train", "test"))
    remedy = "Make it one of them, or remove the row."
    table.refuse(unknown, roles.split_column, "{} is neither train nor test", remedy)
    return _test_or_training(sides.where(lambda side: normalise(side) == "test"))


def assign_folds(table: Table, keys: SplitKeys, plan: Plan, roles: Roles, training_parts: int) -> Ints:
    """For each row of the whole dataset, the fold in which it is judged, or TRAINING."""
    split = plan.split
    if split.kind == "folds":
        return (keys.quantiles(plan.spec.seed) * split.folds).astype(np.int8)
    if split.is_given:
        folds = given_folds(table, split, roles, training_parts)
    else:
        folds = _test_or_training(keys.quantiles(plan.spec.seed) > 1 - split.test_size)
    if keys.group is not None:
        training = np.bincount(keys.group, folds == TRAINING)
        if shared := int(np.count_nonzero((training > 0) & (training < np.bincount(keys.group)))):
            cause = f"{count(shared, 'group')} of {quoted(roles.group)} would be on both sides of the split"
            remedy = "Keep each group on one side, or split by `group` alone."
            raise input_error(plan.at("split", "group"), cause, remedy)
    return folds


def _test_or_training(is_test: Bools) -> Ints:
    return np.where(is_test, np.int8(FIRST_FOLD), np.int8(TRAINING))


@dataclass(frozen=True)
class ClassSizes:
    positives: int
    negatives: int

    @classmethod
    def count(cls, positive: Bools) -> ClassSizes:
        positives = int(np.count_nonzero(positive))
        return cls(positives, len(positive) - positives)

    def __add__(self, other: ClassSizes) -> ClassSizes:
        return ClassSizes(self.positives + other.positives, self.negatives + other.negatives)

    def __str__(self) -> str:
        return f"{self.positives:,} positive and {self.negatives:,} other rows"

    @property
    def rows(self) -> int:
        return self.positives + self.negatives

    @property
    def has_both(self) -> bool:
        return self.positives > 0 and self.negatives > 0


@dataclass(frozen=True)
class FoldSizes:
    """Those of batches add."""

    total: ClassSizes
    judged: list[ClassSizes]  # by fold

    @classmethod
    def count(cls, folds: Ints, positive: Bools, split: SplitRule) -> FoldSizes:
        judged = [ClassSizes.count(positive[folds == fold]) for fold in range(split.folds)]
        return cls(ClassSizes.count(positive), judged)

    def __add__(self, other: FoldSizes) -> FoldSizes:
        judged = [ours + theirs for ours, theirs in zip(self.judged, other.judged, strict=True)]
        return FoldSizes(self.total + other.total, judged)

    def training(self, fold: int) -> ClassSizes:
        judged = self.judged[fold]
        return ClassSizes(self.total.positives - judged.positives, self.total.negatives - judged.negatives)

    def refuse_unworkable(self, plan: Plan) -> None:
        """Each side needs both classes: the training side only if something is fitted or tuned on it."""
        for fold, judged in enumerate(self.judged):
            training = self.training(fold)
            if judged.has_both and (training.has_both or not plan.needs_training_rows):
                continue
            side = f"fold {fold + 1}" if plan.split.kind == "folds" else "the test rows"
            cause = f"the split cannot work: {judged} are in {side}, and {training} are left to train on"
            remedy = "Add rows of the missing class, or change `split` so that both sides get some."
            raise input_error(plan.at("split"), cause, remedy)


def tuning_folds(keys: SplitKeys, seed: int) -> list[Fold]:
    """Folds of the training rows, under the same rule as the split itself."""
    number = _number_of_tuning_folds(int(np.count_nonzero(keys.positive)))
    if keys.time is None:
        block = (keys.quantiles(seed) * number).astype(np.int8)
        masks = [(block != held, block == held) for held in range(number)]
    else:
        # Each fold is fitted on all that came before it, so the earliest block is never held out.
        block = (keys.quantiles(seed) * (number + 1)).astype(np.int8)
        masks = [(block < held, block == held) for held in range(1, number + 1)]
    folds = [Fold(np.flatnonzero(fit_on), np.flatnonzero(held_out)) for fit_on, held_out in masks]
    return [fold for fold in folds if len(fold.held_out) and has_both_classes(keys.positive[fold.fit_on])]


def _number_of_tuning_folds(positives: int) -> int:
    """With thousands of positives, a model fitted on fewer of them is as good."""
    if positives >= 10_000:
        return 2
    return 3 if positives >= 1000 else 5


def has_both_classes(positive: Bools) -> bool:
    return bool(positive.any() and not positive.all())


def describe(split: SplitRule, roles: Roles) -> str:
    """The judged rows, in words. `--base` compares these words, so they must not change."""
    share = f"{split.test_size * 100:.6g}%"
    rows = {
        "none": "every row",
        "random": f"a stratified {share}",
        "time": f"the latest {share} by {quoted(roles.time)}",
        "column": f"the rows that {quoted(roles.split_column)} marks as test",
        "file": "a separate test file",
        "folds": f"every row, in {split.folds} folds",
    }[split.kind]
    return f"{rows}, keeping each {quoted(roles.group)} on one side" if roles.group else rows
