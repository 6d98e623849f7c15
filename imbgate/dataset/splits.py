"""Which rows are judged, and the folds that tune a threshold on the others.

Every kind of split first gives each row a position from 0 to 1. Rows that must stay together share
a position, and both test rows and folds are then ranges of positions.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from imbgate.core.arrays import Bools, Floats, Ints
from imbgate.core.errors import unusable
from imbgate.core.table import Table
from imbgate.core.wording import count, fold, quoted
from imbgate.dataset.roles import Roles
from imbgate.spec.keys import Spec

TRAINING = -1  # the fold of a row that is never judged


@dataclass(frozen=True)
class Keys:
    """All that a split may look at."""

    positive: Bools
    group: Ints | None = None
    time: Floats | None = None

    @classmethod
    def of(cls, table: Table, positive: Bools, roles: Roles) -> Keys:
        group = time = None
        if roles.group:
            groups = table.text(roles.group)
            table.refuse(
                groups.where(lambda level: not level), roles.group, "this row has no group", "Fill it in."
            )
            group = groups.folded().codes
        if roles.time:
            time = table.numbers(roles.time)
            table.refuse(np.isnan(time), roles.time, "this row has no time", "Fill it in, or remove the row.")
        return cls(positive, group, time)

    def take(self, rows: Ints) -> Keys:
        group, time = self.group, self.time
        return Keys(
            self.positive[rows], None if group is None else group[rows], None if time is None else time[rows]
        )

    def positions(self, seed: int) -> Floats:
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
    positions = np.empty(len(stratum))
    for members in (stratum, ~stratum):
        order = rng.permutation(np.flatnonzero(members))
        positions[order] = _midpoints(sizes[order])
    return positions


def is_given(spec: Spec) -> bool:
    """Whether each row says for itself if it is judged, so that no other row need be seen."""
    split = spec.holdout
    return split is None or split.column is not None or split.test is not None


def given_folds(table: Table, spec: Spec, roles: Roles, training_parts: int) -> Ints:
    if spec.holdout is None:
        return np.zeros(len(table), dtype=np.int8)
    if roles.side:
        sides = table.text(roles.side)
        unknown = sides.where(lambda side: fold(side) not in ("train", "test"))
        table.refuse(
            unknown, roles.side, "{} is neither train nor test", "Make it one of them, or remove the row."
        )
        return _held_out(sides.where(lambda side: fold(side) == "test"))
    return _held_out(table.parts >= training_parts)


def assign_folds(table: Table, keys: Keys, spec: Spec, roles: Roles, training_parts: int) -> Ints:
    """For each row, the fold in which it is judged, or TRAINING."""
    split = spec.holdout
    if split is None or is_given(spec):
        folds = given_folds(table, spec, roles, training_parts)
    elif split.folds:
        folds = (keys.positions(spec.seed) * split.folds).astype(np.int8)
    else:
        folds = _held_out(keys.positions(spec.seed) > 1 - split.test_size)
    if keys.group is not None and not (split and split.folds):
        training = np.bincount(keys.group, folds == TRAINING)
        if shared := int(np.count_nonzero((training > 0) & (training < np.bincount(keys.group)))):
            cause = f"{count(shared, 'group')} of {quoted(roles.group)} would be on both sides of the split"
            raise unusable(
                spec.at("split", "group"), cause, "Keep each group on one side, or split by `group` alone."
            )
    return folds


def _held_out(test: Bools) -> Ints:
    return test.astype(np.int8) - np.int8(1)


def census(folds: Ints, positive: Bools, spec: Spec) -> Ints:
    """Negatives and positives in each fold, the training rows first."""
    size = 2 * (1 + ((spec.holdout and spec.holdout.folds) or 1))
    return np.bincount(2 * (folds.astype(np.intp) + 1) + positive, minlength=size).reshape(-1, 2)


def refuse_unworkable(counts: Ints, spec: Spec) -> None:
    """Each side needs both classes: the training side only if something is fitted or tuned on it."""
    remedy = "Add rows of the missing class, or change `split` so that both sides get some."
    for number, judged in enumerate(counts[1:], start=1):
        training = counts.sum(axis=0) - judged
        if judged.all() and (training.all() or (spec.finished and not spec.tunes)):
            continue
        side = f"fold {number}" if len(counts) > 2 else "the test rows"
        cause = (
            f"the split cannot work: {judged[1]:,} positive and {judged[0]:,} other rows are in {side}, "
            f"and {training[1]:,} positive and {training[0]:,} other rows are left to train on"
        )
        raise unusable(spec.at("split"), cause, remedy)


def tuning_folds(keys: Keys, seed: int) -> list[tuple[Ints, Ints]]:
    """Pairs of rows to fit on and rows to score, under the same rule as the split itself."""
    positives = np.count_nonzero(keys.positive)
    # With thousands of positives, a model fitted on fewer of them is as good.
    folds = 2 if positives >= 10_000 else 3 if positives >= 1000 else 5
    timed = keys.time is not None
    block = (keys.positions(seed) * (folds + timed)).astype(np.int8)
    pairs = [
        (np.flatnonzero(block < number if timed else block != number), np.flatnonzero(block == number))
        for number in range(timed, folds + timed)
    ]
    return [(fit, held) for fit, held in pairs if len(held) and 0 < keys.positive[fit].sum() < len(fit)]


def describe(spec: Spec, roles: Roles) -> str:
    split = spec.holdout
    if split is None:
        return "every row"
    together = f", keeping each {quoted(roles.group)} on one side" if roles.group else ""
    if roles.side:
        return f"the rows that {quoted(roles.side)} marks as test{together}"
    if split.test:
        return f"a separate test file{together}"
    if split.folds:
        return f"every row, in {split.folds} folds{together}"
    if roles.time:
        return f"the latest {split.test_size * 100:.6g}% by {quoted(roles.time)}{together}"
    return f"a stratified {split.test_size * 100:.6g}%{together}"
