"""Which rows are judged, and the folds that tune a threshold on the others.

A split that imbgate makes first gives each row a quantile, from 0 to 1. Rows that must stay together
share a quantile, and both test rows and folds are then ranges of quantiles.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from imbgate.core.arrays import Bools, Floats, Hashes, Ints
from imbgate.core.errors import input_error
from imbgate.core.ids import mixed
from imbgate.core.table import Table, hashes
from imbgate.core.wording import count, quoted, short
from imbgate.dataset.ids import SortedIds
from imbgate.dataset.roles import Roles
from imbgate.dataset.sides import Sides
from imbgate.formats import dates
from imbgate.spec.plan import Plan, SplitRule

# A row's fold says when it is judged. Without `split.folds`, all the test rows are in the first.
IN_GAP, TRAINING, FIRST_FOLD = -2, -1, 0


class Fold(NamedTuple):
    fit_on: Ints
    held_out: Ints


@dataclass(frozen=True)
class SplitKeys:
    """All that a split may look at."""

    positive: Bools
    group: Ints | None = None
    time: Floats | None = None
    # A hash of each row's id, group or place. It stands in for the row's place in a random order.
    lots: Hashes | None = None

    @classmethod
    def of(cls, table: Table, positive: Bools, roles: Roles, entities: Ints | None) -> SplitKeys:
        group, lots = None, table.row_ids.hashes if roles.id else None
        if roles.split_group:
            group = (
                entities
                if roles.split_group == roles.entity
                else entity_numbers(table, roles.split_group, "group")
            )
            lots = hashes(table[roles.split_group]) if roles.id else None
        return cls(positive, group, table.numbers(roles.split_time) if roles.split_time else None, lots)

    def with_lots(self, table: Table, roles: Roles) -> SplitKeys:
        """No row's lot depends on the other rows, so appending some moves only a few at the edge."""
        if self.lots is not None or self.time is not None:
            return self
        if roles.split_group:
            return replace(self, lots=hashes(table[roles.split_group]))
        return replace(self, lots=mixed(np.arange(len(table), dtype=np.uint64)))

    def take(self, rows: Ints) -> SplitKeys:
        taken: list[Any] = [None if array is None else array[rows] for array in vars(self).values()]
        return SplitKeys(*taken)

    def quantiles(self, seed: int) -> Floats:
        if self.time is not None:
            _, moment, sizes = np.unique(self.time, return_inverse=True, return_counts=True)
            return _midpoints(sizes)[moment]
        if self.group is None:
            return _stratified(self.positive, np.ones(len(self.positive)), self.lots, seed)
        # Groups with positive rows are spread by those rows, and the others by their size.
        positives, sizes, lots = np.bincount(self.group, self.positive), np.bincount(self.group), None
        if self.lots is not None:
            lots = np.zeros(len(sizes), dtype=np.uint64)
            lots[self.group] = self.lots
        return _stratified(positives > 0, np.where(positives > 0, positives, sizes), lots, seed)[self.group]


def entity_numbers(table: Table, column: str, noun: str) -> Ints:
    """Spellings of one value get one number."""
    values = table.text(column)
    table.refuse(values.where(lambda level: not level), column, f"this row has no {noun}", "Fill it in.")
    return values.normalised().codes


def _midpoints(sizes: Floats | Ints) -> Floats:
    return np.asarray((np.cumsum(sizes) - sizes / 2) / max(sizes.sum(), 1))


def _stratified(stratum: Bools, sizes: Floats, lots: Hashes | None, seed: int) -> Floats:
    quantiles, rng = np.empty(len(stratum)), np.random.default_rng(seed)
    for is_member in (stratum, ~stratum):
        members = np.flatnonzero(is_member)
        if lots is None:
            order = rng.permutation(members)
        else:
            order = members[SortedIds.of(mixed(lots[members] ^ np.uint64(seed))).rows]
        quantiles[order] = _midpoints(sizes[order])
    return quantiles


def given_folds(
    table: Table, split: SplitRule, roles: Roles, sides: Sides | None, training_parts: int
) -> Ints:
    """For a split that each row states for itself."""
    if split.kind == "none":
        return np.full(len(table), FIRST_FOLD, dtype=np.int8)
    if roles.split_column is None or sides is None:
        return _test_or_training(table.parts >= training_parts)
    cells = table.text(roles.split_column)
    is_test = cells.where(sides.is_test)
    unknown = ~is_test & ~cells.where(sides.is_training)
    remedy = "Make it one of them, or remove the row."
    table.refuse(unknown, roles.split_column, "{} is neither train nor test", remedy)
    return _test_or_training(is_test)


def assign_folds(keys: SplitKeys, plan: Plan, roles: Roles, given: Ints | None, start: float | None) -> Ints:
    """For each row of the whole dataset, the fold in which it is judged, or TRAINING, or IN_GAP."""
    split = plan.split
    if split.kind == "folds":
        return (keys.quantiles(plan.spec.seed) * split.folds).astype(np.int8)
    if given is not None:
        folds = given
    elif start is not None and keys.time is not None:
        folds = _test_or_training(keys.time >= start)
    else:
        folds = _test_or_training(keys.quantiles(plan.spec.seed) > 1 - split.test_size)
    if split.parsed_gap and keys.time is not None:
        if start is None:
            start = keys.time[folds != TRAINING].min(initial=np.inf)
        folds[(folds == TRAINING) & (keys.time >= start - split.parsed_gap.length)] = IN_GAP
    if keys.group is not None and (shared := on_both_sides(keys.group, folds)):
        cause = f"{count(shared, 'group')} of {quoted(roles.split_group)} would be on both sides of the split"
        remedy = "Keep each group on one side, or split by `group` alone."
        raise input_error(plan.at("split", "group"), cause, remedy)
    return folds


def on_both_sides(numbers: Ints, folds: Ints) -> int:
    """How many of these groups or entities have rows in more than one fold."""
    numbers, folds = numbers[folds != IN_GAP], folds[folds != IN_GAP]
    any_fold = np.zeros(numbers.max(initial=0) + 1, dtype=folds.dtype)
    any_fold[numbers] = folds
    return len(np.unique(numbers[any_fold[numbers] != folds]))


def start_of(plan: Plan, column: str, times: Floats, is_dates: bool) -> float | None:
    """`split.from`, as the time column holds its values."""
    written, order = plan.split.start, plan.spec.dataset.dates
    if written is None:
        return None
    place = plan.at("split", "from")
    if not is_dates:
        if not re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", written):
            cause = f"{quoted(column)} holds numbers, not dates, so `from` cannot be {quoted(written)}"
            raise input_error(place, cause, "Give a number, in the column's own units.")
        if float(written) <= times.min():  # as when it is a date, and the column is in seconds
            cause = f"no row is before {written}, as {quoted(column)} starts at {times.min():.15g}"
            raise input_error(place, cause, "Give it in the column's own units, or write `split: none`.")
        return float(written)
    orders = [order] if order else dates.possible_orders([written])
    start = dates.seconds(written, orders[0])
    if start is None or len(orders) > 1:
        fault = "is not a date" if start is None else "can be read in more than one order"
        raise input_error(place, f"{quoted(written)} {fault}", "Write it as 2026-09-16.")
    return start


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

    @property
    def all_judged(self) -> ClassSizes:
        return sum(self.judged, ClassSizes(0, 0))

    def training(self, fold: int) -> ClassSizes:
        judged = self.judged[fold]
        return ClassSizes(self.total.positives - judged.positives, self.total.negatives - judged.negatives)

    def refuse_unworkable(self, plan: Plan, by_weight: bool = False) -> None:
        """Each side needs both classes: the training side only if something is fitted or tuned on it."""
        for fold, judged in enumerate(self.judged):
            training = self.training(fold)
            if judged.has_both and (training.has_both or not plan.needs_training_rows):
                continue
            side = f"fold {fold + 1}" if plan.split.kind == "folds" else "the test rows"
            cause = f"the split cannot work: {judged} are in {side}, and {training} are left to train on"
            if by_weight:
                cause = f"with a weight above 0, {judged} are in {side}, and {training} are left to train on"
                raise input_error(plan.at("weight"), cause, "A gate needs both classes. Check the weights.")
            remedy = "Add rows of the missing class, or change `split` so that both sides get some."
            raise input_error(plan.at("split"), cause, remedy)


def tuning_folds(keys: SplitKeys, seed: int, gap: float = 0) -> list[Fold]:
    """Folds of the training rows, under the same rule as the split itself."""
    number = _number_of_tuning_folds(int(np.count_nonzero(keys.positive)))
    if keys.time is None:
        block = (keys.quantiles(seed) * number).astype(np.int8)
        masks = [(block != held, block == held) for held in range(number)]
    else:
        # Each fold is fitted on all that came before it, so the earliest block is never held out.
        block = (keys.quantiles(seed) * (number + 1)).astype(np.int8)
        blocks = [block == held for held in range(1, number + 1)]
        masks = [(keys.time < keys.time[held].min(initial=np.inf) - gap, held) for held in blocks]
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
    latest = f"the latest {share}" if split.start is None else f"the rows from {short(split.start)} on"
    gap = f", after a gap of {split.gap}" if split.gap else ""
    rows = {
        "none": "every row",
        "random": f"a stratified {share}",
        "time": f"{latest} by {quoted(roles.split_time)}{gap}",
        "column": f"the rows that {quoted(roles.split_column)} marks as test",
        "file": "a separate test file",
        "folds": f"every row, in {split.folds} folds",
    }[split.kind]
    return f"{rows}, keeping each {quoted(roles.split_group)} on one side" if roles.split_group else rows
