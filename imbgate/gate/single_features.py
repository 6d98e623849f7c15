"""How well each feature predicts the label alone, by a rule that is tried on rows it was not made from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from imbgate.arrays import Bools, Floats, Ints
from imbgate.data.splits import TRAINING
from imbgate.data.table import Column, Table, Text
from imbgate.errors import ModelError
from imbgate.gate.sample import thin
from imbgate.result import Confusion
from imbgate.scored import Rows, Trial
from imbgate.stats.curve import Curve
from imbgate.text import fold

REPRODUCES = 0.99  # precision and recall

_NEGATIVES, _POSITIVES = 20_000, 5_000
_KNOTS = 512  # for each class


@dataclass(frozen=True)
class Rule:
    """The share of positives in each cell of a column: a category, or the values nearest to a knot.

    That finds a cut, a range, a code and a telling blank alike.
    """

    edges: Floats
    categories: dict[str, int]
    shares: Floats

    @classmethod
    def learn(cls, column: Column, positive: Bools, weights: Floats) -> Rule:
        if isinstance(column, Text):
            # Categories seen once stand for those not seen at all, as with a reference that only frauds have.
            names = [name for name, rows in column.folded().counts().items() if rows > 1]
            rule = cls(
                np.empty(0), {name: index for index, name in enumerate(names)}, np.zeros(len(names) + 1)
            )
        else:
            edges = _edges(np.concatenate([_knots(column[side]) for side in (positive, ~positive)]))
            rule = cls(edges, {}, np.zeros(len(edges) + 2))
        cells = rule._cells(column)
        caught, rows = (np.bincount(cells, weights * kept, len(rule.shares)) for kept in (positive, 1))
        rule.shares[:] = caught / np.maximum(rows, 1e-9)
        return rule

    def _cells(self, column: Column) -> Ints:
        last = len(self.shares) - 1  # for a blank number, or a category that was not seen
        if isinstance(column, Text):
            return np.array(
                [self.categories.get(fold(level), last) for level in column.levels], dtype=np.intp
            ).take(column.codes)
        order = np.argsort(column)  # searching in order is several times quicker
        cells = np.empty(len(column), dtype=np.intp)
        cells[order] = np.searchsorted(self.edges, column[order])
        return np.where(np.isnan(column), last, cells)

    def scores(self, column: Column) -> Floats:
        return self.shares[self._cells(column)]


def _knots(values: Floats) -> Floats:
    values = np.sort(values[~np.isnan(values)])
    return values[np.linspace(0, len(values) - 1, min(len(values), _KNOTS)).astype(np.intp)]


def _edges(knots: Floats) -> Floats:
    """Midway between the knots, but hard against a value that many rows share, such as a refund of 0."""
    values, times = np.unique(knots, return_counts=True)
    shared = np.diff((times >= max(len(knots) / 20, 3)).astype(np.int8))
    low, high = values[:-1], values[1:]
    return np.select([shared < 0, shared > 0], [low, np.nextafter(high, -np.inf)], low / 2 + high / 2)


class Findings(NamedTuple):
    strength: dict[str, float]  # each feature's ROC AUC alone, strongest first
    reproducing: dict[str, Confusion]


def _tried(rows: Rows) -> Bools:
    """The rows that rules are tried on. With folds, that is every other fold."""
    return np.asarray((rows.folds != TRAINING) & (rows.folds % 2 == 0))


def examine(trial: Trial) -> Findings:
    features, classes = trial.roles.features, trial.classes
    positives = sum(classes.counts[name] for name in classes.positive)
    # Wide tables get a smaller sample, so that time follows the cells and not their square.
    room = min(1, 100 / len(features)) ** 0.5
    shares = (
        min(room * _NEGATIVES / (sum(classes.counts.values()) - positives), 1),
        min(_POSITIVES / positives, 1),
    )
    sample, _ = thin(trial.everything, shares, features)
    made, tried = sample.where(~_tried(sample)), sample.where(_tried(sample))
    if not 0 < tried.positive.sum() < len(tried):
        tried = sample
    weights, weights_tried = (1 / np.take(shares, rows.positive) for rows in (made, tried))

    strength, suspects = {}, {}
    for name in features:
        column = tried.table[name]
        candidates = [] if isinstance(column, Text) else [np.nan_to_num(column, nan=np.inf)]
        strength[name] = max(
            (abs(Curve.of(tried.positive, values).roc_auc.value - 0.5) + 0.5 for values in candidates),
            default=0.5,
        )
        if made.positive.any():
            rule = Rule.learn(made.table[name], made.positive, weights)
            scores = rule.scores(column)
            strength[name] = max(strength[name], Curve.of(tried.positive, scores).roc_auc.value)
            flagged = scores > 0.5
            if (
                weights_tried[flagged & tried.positive].sum()
                >= 0.7 * weights_tried[flagged | tried.positive].sum()
            ):
                suspects[name] = rule

    counted = {name: _try_on_all(trial, name, rule) for name, rule in suspects.items()}
    reproducing = {
        name: found
        for name, found in counted.items()
        if found.tp >= REPRODUCES * max(found.positives, found.tp + found.fp, 1)
        and _is_used(name, sample, trial)
    }
    return Findings(dict(sorted(strength.items(), key=lambda item: -item[1])), reproducing)


def _try_on_all(trial: Trial, name: str, rule: Rule) -> Confusion:
    def count(batch: Rows) -> Ints:
        rows = batch.where(_tried(batch))
        return np.bincount(~rows.positive + 2 * (rule.scores(rows.table[name]) <= 0.5), minlength=4)

    return Confusion(*trial.everything.total(count).tolist())


def _is_used(name: str, sample: Rows, trial: Trial) -> bool:
    """A pipeline may be handed a column and drop it. Then swapping it between the classes moves no score."""
    assert trial.predict
    rare, others = (np.flatnonzero(side)[:500] for side in (sample.positive, ~sample.positive))
    table = sample.table.take(np.r_[rare, others]).copy()
    swapped = Table(table.columns | {name: table[name][np.roll(np.arange(len(table)), len(rare))]})
    try:
        before, after = trial.predict(table), trial.predict(swapped)
    except ModelError:
        return True
    return any((before[method].scores != after[method].scores).any() for method in before)
