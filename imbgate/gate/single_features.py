"""How well each feature predicts the label alone, by a rule that is tried on rows it was not made from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from imbgate.core.arrays import Bools, Floats, Ints
from imbgate.core.errors import ModelError
from imbgate.core.table import Column, Table, Text
from imbgate.core.wording import fold
from imbgate.dataset.scored import Rows, Trial
from imbgate.dataset.splits import TRAINING
from imbgate.dataset.subsample import thin
from imbgate.result.record import Confusion
from imbgate.spec.keys import Spec
from imbgate.stats.curve import Curve

REPRODUCES = 0.99  # precision and recall

_NEGATIVES, _POSITIVES = 20_000, 5_000
_KNOTS = 512  # for each class
_SWAPPED_ROWS = 100  # of each class
_MOST_ASKED = 200  # asking whether each feature is used costs the square of their number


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
    used: list[str]  # the features that move the model's scores
    all_judged: bool  # the data holds no training rows


def _tried(folds: Ints, positions: Ints, all_judged: bool) -> Bools:
    """The rows that rules are tried on: the test rows, every other fold, or else every other row."""
    return np.asarray(positions % 2 == 0 if all_judged else (folds != TRAINING) & (folds % 2 == 0))


def examine(trial: Trial, spec: Spec) -> Findings:
    features, classes = trial.roles.features, trial.classes
    positives = sum(classes.counts[name] for name in classes.positive)
    # Wide tables get a smaller sample, so that time follows the cells and not their square.
    room = min(1, 100 / len(features)) ** 0.5
    shares = (
        min(room * _NEGATIVES / (sum(classes.counts.values()) - positives), 1),
        min(_POSITIVES / positives, 1),
    )
    sample, positions = thin(trial.everything, shares, features)
    all_judged = not any(trial.everything.collect(lambda rows: bool(rows.folds.any())))
    is_tried = _tried(sample.folds, positions, all_judged)
    made, tried = sample.where(~is_tried), sample.where(is_tried)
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

    asked = [] if spec.model.builtin else features if len(features) <= _MOST_ASKED else list(suspects)
    unused = _unused(asked, sample, trial)
    counted = {
        name: _try_on_all(trial, name, rule, all_judged)
        for name, rule in suspects.items()
        if name not in unused
    }
    reproducing = {
        name: found
        for name, found in counted.items()
        if found.tp >= REPRODUCES * max(found.positives, found.tp + found.fp, 1)
    }
    used = [name for name in features if name not in unused] or features
    return Findings(dict(sorted(strength.items(), key=lambda item: -item[1])), reproducing, used, all_judged)


def _try_on_all(trial: Trial, name: str, rule: Rule, all_judged: bool) -> Confusion:
    def count(batch: Rows) -> Ints:
        rows = batch.where(_tried(batch.folds, batch.positions, all_judged))
        return np.bincount(~rows.positive + 2 * (rule.scores(rows.table[name]) <= 0.5), minlength=4)

    return Confusion(*trial.everything.total(count).tolist())


def _unused(names: list[str], sample: Rows, trial: Trial) -> set[str]:
    """A pipeline may be handed a column and drop it. Then swapping it between the classes moves no score."""
    if not names:
        return set()
    assert trial.predict
    rare, others = (np.flatnonzero(side)[:_SWAPPED_ROWS] for side in (sample.positive, ~sample.positive))
    rows = np.r_[rare, others]
    # One block of rows as they are, then one for each name with that column swapped.
    stacked = {
        column: cells[
            np.concatenate([np.roll(rows, len(rare) * (name == column)) for name in (None, *names)])
        ]
        for column, cells in sample.table.copy().columns.items()
    }
    try:
        outputs = trial.predict(Table(stacked)).values()
    except ModelError:
        return set()
    scores = np.hstack([output.scores.reshape(-1, len(rows)) for output in outputs])
    # A row's place in a batch can move its score's last digits.
    still = np.isclose(scores[1:], scores[0], rtol=1e-9, atol=0).all(axis=1)
    return {name for name, same in zip(names, still, strict=True) if same}
