"""How well each feature predicts the label alone, by a rule that is tried on rows it was not made from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from imbgate.core.arrays import Bools, Floats, Ints
from imbgate.core.batches import Batches
from imbgate.core.errors import ModelError
from imbgate.core.names import normalise
from imbgate.core.table import Column, Table, TextColumn
from imbgate.dataset.rows import Output, Rows, subsample
from imbgate.dataset.scored import ScoredData
from imbgate.dataset.splits import FIRST_FOLD, TRAINING, has_both_classes
from imbgate.result.record import Confusion
from imbgate.stats.counts import count_outcomes
from imbgate.stats.curve import Curve

_REPRODUCES = 0.99  # precision and recall
_SUSPECT = 0.7  # on the sample: tp / (tp + fp + fn)
_NEGATIVES, _POSITIVES = 20_000, 5_000
_KNOTS = 512  # for each class
_SWAPPED_ROWS = 100  # of each class
_MOST_ASKED = 200  # asking whether each feature is used costs the square of their number


class ClassSample(NamedTuple):
    """Rows with their features, drawn at a rate for each class."""

    rows: Rows
    negative_share: float
    positive_share: float

    @property
    def weights(self) -> Floats:
        return 1 / np.where(self.rows.positive, self.positive_share, self.negative_share)


class FeatureFindings(NamedTuple):
    strength: dict[str, float]  # each feature's ROC AUC alone, strongest first
    reproducing: dict[str, Confusion]  # the features that are the label
    used: list[str]  # the features that move the model's scores
    has_training_rows: bool  # with features to compare
    sample: ClassSample | None = None


@dataclass(frozen=True)
class _Rule:
    """The share of positives in each bin of a column: a category, or the values nearest to a knot.

    That finds a cut, a range, a code and a telling blank alike. The last bin is for a blank number,
    or a category that was not seen.
    """

    edges: Floats
    categories: dict[str, int]
    shares: Floats

    @classmethod
    def learn(cls, column: Column, positive: Bools, weights: Floats) -> _Rule:
        if isinstance(column, TextColumn):
            # Categories seen once stand for those not seen at all, as with a reference that only frauds have.
            names = [name for name, rows in column.normalised().counts().items() if rows > 1]
            empty = cls(
                np.empty(0), {name: index for index, name in enumerate(names)}, np.zeros(len(names) + 1)
            )
        else:
            edges = _edges(np.concatenate([_knots(column[positive]), _knots(column[~positive])]))
            empty = cls(edges, {}, np.zeros(len(edges) + 2))
        bins = empty._bins(column)
        positives = np.bincount(bins, weights * positive, len(empty.shares))
        rows = np.bincount(bins, weights, len(empty.shares))
        return replace(empty, shares=positives / np.maximum(rows, 1e-9))

    def output(self, column: Column) -> Output:
        scores = self.shares[self._bins(column)]
        return Output(scores, scores > 0.5)

    def _bins(self, column: Column) -> Ints:
        last = len(self.shares) - 1
        if isinstance(column, TextColumn):
            return column.lookup(lambda level: self.categories.get(normalise(level), last))
        order = np.argsort(column)  # searching in order is several times quicker
        bins = np.empty(len(column), dtype=np.intp)
        bins[order] = np.searchsorted(self.edges, column[order])
        return np.where(np.isnan(column), last, bins)


def _knots(values: Floats) -> Floats:
    values = np.sort(values[~np.isnan(values)])
    return values[np.linspace(0, len(values) - 1, min(len(values), _KNOTS)).astype(np.intp)]


def _edges(knots: Floats) -> Floats:
    """Midway between the knots, but hard against a value that many rows share, such as a refund of 0."""
    values, times = np.unique(knots, return_counts=True)
    is_shared = times >= max(len(knots) / 20, 3)
    low, high = values[:-1], values[1:]
    only_low_shared, only_high_shared = is_shared[:-1] & ~is_shared[1:], is_shared[1:] & ~is_shared[:-1]
    return np.select(
        [only_low_shared, only_high_shared], [low, np.nextafter(high, -np.inf)], low / 2 + high / 2
    )


def examine_features(scored: ScoredData) -> FeatureFindings:
    data, features = scored.data, scored.data.roles.features
    if not features:
        return FeatureFindings({}, {}, [], has_training_rows=False)
    has_training_rows = data.fold_sizes.training(FIRST_FOLD).rows > 0
    # Wide tables get a smaller sample, so that time follows the cells and not their square.
    negatives = _NEGATIVES * min(1, 100 / len(features)) ** 0.5
    negative_share = min(negatives / data.fold_sizes.total.negatives, 1)
    positive_share = min(_POSITIVES / data.fold_sizes.total.positives, 1)
    sample, positions = subsample(data.rows, negative_share, positive_share, features)

    drawn = ClassSample(sample, negative_share, positive_share)
    is_held_out = _is_held_out(sample.folds, positions, has_training_rows)
    learning, held_out = sample.where(~is_held_out), sample.where(is_held_out)
    if not has_both_classes(held_out.positive):
        held_out = sample
    learning_weights, held_out_weights = (drawn._replace(rows=rows).weights for rows in (learning, held_out))
    positive = held_out.positive

    strength, suspects = {}, {}
    for name in features:
        column = held_out.table[name]
        strength[name] = _strength_of_values(column, positive)
        if learning.positive.any():
            rule = _Rule.learn(learning.table[name], learning.positive, learning_weights)
            scores, flagged = rule.output(column)
            strength[name] = max(strength[name], Curve.of(positive, scores).roc_auc.value)
            if (
                held_out_weights[flagged & positive].sum()
                >= _SUSPECT * held_out_weights[flagged | positive].sum()
            ):
                suspects[name] = rule

    unused: set[str] = set()
    if scored.predict and not scored.model.uses_every_feature:
        unused = _unused(features if len(features) <= _MOST_ASKED else list(suspects), sample, scored.predict)
    reproducing = {}
    for name, rule in suspects.items():
        if name not in unused:
            found = _try_on_all(data.rows, name, rule, has_training_rows)
            if found.tp >= _REPRODUCES * max(found.positives, found.tp + found.fp, 1):
                reproducing[name] = found
    strongest_first = dict(sorted(strength.items(), key=lambda item: -item[1]))
    used = [name for name in features if name not in unused] or features
    return FeatureFindings(strongest_first, reproducing, used, has_training_rows, drawn)


def _is_held_out(folds: Ints, positions: Ints, has_training_rows: bool) -> Bools:
    """The rows that rules are tried on: the test rows, every other fold, or else every other row."""
    if has_training_rows:
        return np.asarray((folds != TRAINING) & (folds % 2 == 0))
    return np.asarray(positions % 2 == 0)


def _strength_of_values(column: Column, positive: Bools) -> float:
    """The ROC AUC of the numbers as they are, in the better direction, with blanks ranked last."""
    if isinstance(column, TextColumn):
        return 0.5
    return abs(Curve.of(positive, np.nan_to_num(column, nan=np.inf)).roc_auc.value - 0.5) + 0.5


def _try_on_all(batches: Batches[Rows], name: str, rule: _Rule, has_training_rows: bool) -> Confusion:
    def count(batch: Rows) -> Ints:
        rows = batch.where(_is_held_out(batch.folds, batch.positions, has_training_rows))
        return count_outcomes(rows.positive, rule.output(rows.table[name]).flagged)

    return Confusion(*batches.total(count).tolist())


def _unused(names: list[str], sample: Rows, predict: Callable[[Table], dict[str, Output]]) -> set[str]:
    """A pipeline may be handed a column and drop it. Then swapping it between the classes moves no score."""
    if not names:
        return set()
    positives = np.flatnonzero(sample.positive)[:_SWAPPED_ROWS]
    rows = np.concatenate([positives, np.flatnonzero(~sample.positive)[:_SWAPPED_ROWS]])
    swapped = np.roll(rows, len(positives))
    # One block of rows as they are, then one for each name with that column swapped.
    stacked = {
        column: sample.table[column][
            np.concatenate([rows, *(swapped if name == column else rows for name in names)])
        ]
        for column in sample.table.columns
    }
    try:
        outputs = predict(Table(stacked)).values()
    except ModelError:
        return set()
    blocks = np.hstack([output.scores.reshape(-1, len(rows)) for output in outputs])
    # A row's place in a batch can move its score's last digits.
    unmoved = np.isclose(blocks[1:], blocks[0], rtol=1e-9, atol=0).all(axis=1)
    return {name for name, same in zip(names, unmoved, strict=True) if same}
