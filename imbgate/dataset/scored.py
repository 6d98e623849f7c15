"""Rows with a model's output, as they pass from the models to the gate, and the counting of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Literal, NamedTuple

import numpy as np

from imbgate.core.arrays import Bools, Floats, Ints
from imbgate.core.batches import Batches
from imbgate.core.table import Table, join
from imbgate.dataset.classes import Classes
from imbgate.dataset.roles import Roles
from imbgate.dataset.splits import TRAINING
from imbgate.spec.keys import Spec
from imbgate.stats.groups import design_effects
from imbgate.stats.tally import Counter, Tally
from imbgate.stats.thresholds import Goal, best_threshold

Scale = Literal["probability", "raw", "decision"]


class Output(NamedTuple):
    scores: Floats  # 0 or 1 for decisions
    flagged: Bools


@dataclass(frozen=True)
class Rows:
    """A batch of labelled rows. `start` is the place of its first row among all of them."""

    table: Table
    positive: Bools
    folds: Ints
    scores: Floats
    flagged: Bools
    start: int = 0

    def __len__(self) -> int:
        return len(self.positive)

    def take(self, rows: Ints) -> Rows:
        arrays = (self.positive[rows], self.folds[rows], self.scores[rows], self.flagged[rows])
        return Rows(self.table.take(rows), *arrays, self.start)

    def where(self, keep: Bools) -> Rows:
        return self if keep.all() else self.take(np.flatnonzero(keep))

    def judged(self) -> Rows:
        return self.where(self.folds != TRAINING)

    def rare(self) -> Rows:
        return self.where(self.positive)

    @property
    def positions(self) -> Ints:
        return self.start + (np.arange(len(self)) if self.table.index is None else self.table.index)

    @property
    def nbytes(self) -> int:
        return self.table.nbytes + 11 * len(self)


def gather(batches: Batches[Rows], columns: Sequence[str] = ()) -> tuple[Rows, Ints]:
    """Bring rows into memory with only these columns, and with their positions."""

    def pack(rows: Rows) -> tuple[Rows, Ints]:
        return replace(rows, table=rows.table.select(columns).copy()), rows.positions

    pieces, positions = zip(*batches.collect(pack), strict=True)
    table = Table({name: join([rows.table[name] for rows in pieces]) for name in columns})
    positive, folds, scores, flagged = (
        np.concatenate([getattr(rows, name) for rows in pieces])
        for name in ("positive", "folds", "scores", "flagged")
    )
    return Rows(table, positive, folds, scores, flagged), np.concatenate(positions)


@dataclass(frozen=True)
class Scored:
    """Rows as one method scored and flagged them."""

    rows: Batches[Rows]
    scale: Scale
    thresholds: Sequence[float | None] = (None,)  # one for each fold


@dataclass(frozen=True)
class Trial:
    """All that the gate learns from the data and the models."""

    classes: Classes
    roles: Roles
    everything: Batches[Rows]  # the training rows too; only the judged ones need have scores
    methods: dict[str, Scored]  # the judged rows
    # A method's scores on training rows that it did not fit, if there are any. It may have to fit for them.
    training: Callable[[str], Scored | None]
    # What each method of the first fold makes of any rows. None for predictions.
    predict: Callable[[Table], dict[str, Output]] | None
    skipped: dict[str, str]
    notes: list[str]


def goal_of(spec: Spec) -> Goal:
    return Goal(spec.limits, spec.gate.baseline_margin, spec.gate.accuracy_margin)


def tally(scored: Scored, spec: Spec, group: str | None = None, extra_cuts: Iterable[float] = ()) -> Tally:
    return tally_each(scored, lambda rows: [rows], spec, group, extra_cuts)[0]


def tally_each(
    scored: Scored,
    divide: Callable[[Rows], list[Rows]],
    spec: Spec,
    group: str | None = None,
    extra_cuts: Iterable[float] = (),
) -> list[Tally]:
    """Count each division of the rows, in two passes: the positives' scores, then all rows at those."""
    scale, extra = scored.scale, np.fromiter(extra_cuts, dtype=np.float64)
    found = scored.rows.collect(lambda rows: [part.scores for part in divide(rows.rare())])
    cuts = [np.unique(np.concatenate([*scores, extra])) for scores in zip(*found, strict=True)]

    def count(shard: Iterable[Rows]) -> list[Tally]:
        counters = [
            Counter(None if scale == "decision" else at, scale == "probability", len(cuts)) for at in cuts
        ]
        for rows in shard:
            for counter, part in zip(counters, divide(rows), strict=True):
                counter.add(part.positive, part.scores, part.flagged)
        return [counter.total() for counter in counters]

    shards = scored.rows.each(count)
    tallies = [replace(reduce(add, counted), prices=spec.prices) for counted in zip(*shards, strict=True)]
    if group:
        groups = scored.rows.collect(
            lambda rows: [
                (part.table.text(group), part.positive, part.scores, part.flagged) for part in divide(rows)
            ]
        )
        for index, pieces in enumerate(zip(*groups, strict=True)):
            names, *arrays = zip(*pieces, strict=True)
            codes = Table({group: join(names)}).text(group).folded().codes
            positive, scores, flagged = map(np.concatenate, arrays)
            effects = design_effects(tallies[index], positive, scores, flagged, codes)
            tallies[index] = replace(tallies[index], design_effects=effects)
    return tallies


def score_range(rows: Batches[Rows]) -> tuple[float, float]:
    lows, highs = zip(
        *rows.collect(lambda r: (r.scores.min(initial=np.inf), r.scores.max(initial=-np.inf))), strict=True
    )
    return float(min(lows)), float(max(highs))


def tune(training: Scored, spec: Spec, test_rows: int) -> float:
    """The threshold for the spec's objective. It sees the number of test rows and nothing else of them."""
    objective = spec.threshold.objective
    above_all = [np.nextafter(score_range(training.rows)[1], np.inf)] if objective == "cost" else []
    return best_threshold(tally(training, spec, extra_cuts=above_all), objective, goal_of(spec), test_rows)


def at_thresholds(rows: Rows, thresholds: Sequence[float]) -> Rows:
    """Flag each row by its own fold's threshold."""
    threshold = thresholds[0] if len(thresholds) == 1 else np.take(thresholds, rows.folds)
    return replace(rows, flagged=rows.scores >= threshold)
