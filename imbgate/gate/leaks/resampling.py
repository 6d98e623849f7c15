"""Positive rows that were made up before the split: between real ones, or as copies with a little noise.

Real data has odd shapes too, so each sign is held against its share among as many other rows.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from imbgate.core.arrays import Bools, Floats, Ints
from imbgate.core.ids import mixed
from imbgate.core.wording import count
from imbgate.dataset.labelled import LabelledData
from imbgate.dataset.rows import subsample
from imbgate.dataset.scored import MethodScores, ScoredData
from imbgate.dataset.splits import TRAINING
from imbgate.gate.leaks import geometry
from imbgate.gate.leaks.suspicion import SecondLook, Suspicion, leaving_out, rescored, without_rows
from imbgate.spec.plan import Plan

RESAMPLE_LATER = "Resample only the training rows, after the split"

_MOST_POSITIVES = 50_000  # of more, a sample is searched
_MOST_COLUMNS = 40
_ASKED = 120  # judged rows of each class
_FEWEST = 20  # different rows of each class
_FEWEST_FOR_FAMILIES = 60  # so that a neighbourhood is a small part of them
_FEWEST_MARKED = 5
_GRID_ROWS = 1000
_FEW_VALUES = 12
_LIKE_SCALES = 3  # times. Columns whose spreads are this alike have much the same neighbours once scaled
# By how much a sign must be commoner among the positives: to be suspect, and to be certain.
_BETWEEN, _OFF_GRID, _NEAR_COPIES = (0.2, 0.35), (0.2, 0.5), (0.4, 0.7)
_PICKED_OUT = "without those that could be picked out, which may not be all,"


@dataclass(frozen=True)
class _Class:
    """The rows of one class, in an order that owes nothing to the file's."""

    numbers: Floats
    folds: Ints
    positions: Ints

    def __len__(self) -> int:
        return len(self.folds)

    def take(self, rows: Ints | slice) -> "_Class":
        return _Class(self.numbers[rows], self.folds[rows], self.positions[rows])

    @property
    def asked(self) -> Ints:
        return np.flatnonzero(self.folds != TRAINING)[:_ASKED]

    def distinct(self) -> "_Class":
        keys = np.einsum("ij,j->i", self.numbers, np.cos(np.arange(self.numbers.shape[1])))
        _, first_rows = np.unique(keys, return_index=True)
        return self if len(first_rows) == len(self) else self.take(np.sort(first_rows))


def suspect_resampling(scored: ScoredData, features: list[str]) -> list[Suspicion]:
    data, sizes = scored.data, scored.data.fold_sizes.total
    numeric = data.rows.map(lambda rows: [name for name in features if not rows.table.is_text(name)]).first()
    if not numeric:
        return []
    names, wanted = numeric[:_MOST_COLUMNS], min(sizes.positives, _MOST_POSITIVES)
    shares = max(1.2 * wanted, _GRID_ROWS) / sizes.negatives, wanted / sizes.positives
    rows, positions = subsample(data.rows, *shares, names)
    order = np.argsort(mixed(positions.astype(np.uint64) + np.uint64(sizes.rows)))
    numbers = np.column_stack([rows.table.numbers(name) for name in names]).clip(-1e100, 1e100)
    both = _Class(np.nan_to_num(numbers, copy=False), rows.folds, positions)
    positives, others = both.take(order[rows.positive[order]]), both.take(order[~rows.positive[order]])
    if not len(positives.asked) or not len(others.asked):
        return []
    search = _Search(scored, positives, others, is_whole=sizes.positives <= _MOST_POSITIVES)
    found = search.between_others() or search.near_copies() or search.off_grid()
    return [found] if found else []


@dataclass(frozen=True)
class _Search:
    scored: ScoredData
    positives: _Class
    others: _Class
    is_whole: bool  # every positive row is here, so the gate can be judged without the marked ones

    def between_others(self) -> Suspicion | None:
        """A sampler finds its neighbours in the columns as they are, unless they were scaled first."""
        spreads = self._spreads
        if len(spreads) < 2 or not self._has_enough(_FEWEST):
            return None
        found = self._between_others(np.ones(len(spreads)))
        if found is None and spreads.max() > _LIKE_SCALES * spreads.min():
            return self._between_others(spreads)
        return found

    def _between_others(self, scale: Floats) -> Suspicion | None:
        ours, theirs = self._distinct
        points, rounding = self._scaled(ours, scale), geometry.rounding_of(self._grid) / scale
        marked = geometry.between_others(points, rounding, ours.asked)
        if _excess(marked, 0) <= _BETWEEN[0]:
            return None
        # Rounded values line up by chance where they crowd, and still do with each column shuffled.
        shuffled = replace(ours, numbers=np.random.default_rng(0).permuted(ours.numbers, axis=0)).distinct()
        by_chance = max(
            geometry.between_others(self._scaled(each, scale), rounding, each.asked).mean()
            for each in (theirs, shuffled)
            if len(each.asked) and len(each) > 1
        )

        def made_up() -> Ints:
            return ours.positions[geometry.between_others(points, rounding, np.arange(len(ours)))]

        sign = "lie on a line between two others, as SMOTE's do"
        return self._made_up(marked, by_chance, _BETWEEN, sign, made_up)

    def off_grid(self) -> Suspicion | None:
        ours, theirs = self.positives, self.others
        marked = geometry.off_grid(ours.numbers[ours.asked], self._grid)
        if _excess(marked, 0) <= _OFF_GRID[0]:
            return None
        by_chance = geometry.off_grid(theirs.numbers[theirs.asked], self._grid).mean()
        sign = "have more decimals than the other rows, as made-up values do"
        return self._made_up(marked, by_chance, _OFF_GRID, sign, lambda: ours.positions[:0])

    def near_copies(self) -> Suspicion | None:
        data, ordered = self.scored.data, np.sort(self.positives.numbers[:_GRID_ROWS], axis=0)
        # Rows that differ in only one measurement are often near each other by chance.
        measurements = np.count_nonzero(np.count_nonzero(np.diff(ordered, axis=0), axis=0) >= _FEW_VALUES)
        if measurements < 2 or data.plan.split.kind == "none" or not self._has_enough(_FEWEST_FOR_FAMILIES):
            return None
        ours, theirs = self._distinct
        points = self._scaled(ours, self._spreads)
        nearness = geometry.nearness(points, ours.folds, ours.asked)
        if _excess(nearness < 0.5, 0) <= _NEAR_COPIES[0]:
            return None
        # Twice as near as the nearest tenth of the other rows are to theirs.
        usual = geometry.nearness(self._scaled(theirs, self._spreads), theirs.folds, theirs.asked)
        near = float(np.quantile(usual.clip(max=1), 0.1)) / 2
        excess = _excess(nearness < near, 0)
        if excess <= _NEAR_COPIES[0]:
            return None

        def unseen() -> tuple[MethodScores, Plan]:
            judged = np.flatnonzero(ours.folds != TRAINING)
            seen = ours.positions[judged[geometry.nearness(points, ours.folds, judged) < near]]
            return self.scored.methods[data.plan.gated].map(partial(leaving_out, seen)), data.plan

        def one_of_each() -> LabelledData:
            return without_rows(data, ours.positions[geometry.repeats_earlier(points, near)])

        sign = f"{self._some(nearness < near)} have a near copy in training, far nearer than other rows have"
        remedy = f"{RESAMPLE_LATER}, or keep related rows together with `split.group`"
        suspicion = Suspicion(
            "copies", sign, remedy, is_certain=excess > _NEAR_COPIES[1] or not self.is_whole
        )
        if not self.is_whole:
            return suspicion
        if self.scored.model.fitted_here:
            return replace(suspicion, second_look=rescored(self.scored, _PICKED_OUT, one_of_each))
        return replace(suspicion, unseen_rows=SecondLook("without them", unseen))

    def _made_up(
        self,
        marked: Bools,
        by_chance: float,
        levels: tuple[float, float],
        sign: str,
        made_up: Callable[[], Ints],
    ) -> Suspicion | None:
        def real_rows() -> LabelledData:
            is_off_grid = geometry.off_grid(self.positives.numbers, self._grid)
            return without_rows(
                self.scored.data, np.concatenate([self.positives.positions[is_off_grid], made_up()])
            )

        (suspect, certain), excess = levels, _excess(marked, by_chance)
        if excess <= suspect:
            return None
        return Suspicion(
            "made_up_rows",
            f"{self._some(marked)} {sign}",
            RESAMPLE_LATER,
            is_certain=excess > certain or not self.is_whole,
            second_look=rescored(self.scored, _PICKED_OUT, real_rows) if self.is_whole else None,
        )

    @property
    def _grid(self) -> Floats:
        return self.others.numbers[:_GRID_ROWS]

    @cached_property
    def _spreads(self) -> Floats:
        spreads = np.vstack([self._grid, self.positives.numbers[:_GRID_ROWS]]).std(axis=0)
        return np.where(spreads > 0, spreads, 1)

    @cached_property
    def _distinct(self) -> tuple[_Class, _Class]:
        """The different rows of each class, and no more others than positives."""
        ours = self.positives.distinct()
        return ours, self.others.distinct().take(slice(len(ours)))

    def _has_enough(self, positives: int) -> bool:
        ours, theirs = self._distinct
        return (
            len(ours) >= positives and len(theirs) >= _FEWEST and bool(len(ours.asked) and len(theirs.asked))
        )

    def _scaled(self, rows: _Class, scale: Floats) -> Floats:
        """Centred too, or large numbers would lose their differences."""
        return np.asarray((rows.numbers - np.median(self._grid, axis=0)) / scale)

    def _some(self, marked: Bools) -> str:
        rows = count(len(marked), self.scored.noun)
        if len(marked) == self.scored.data.fold_sizes.all_judged.positives:
            return f"{marked.sum():,} of {rows} judged"
        return f"{marked.sum():,} of a sample of {rows} judged"


def _excess(marked: Bools, by_chance: float) -> float:
    return float(marked.mean() - by_chance) if marked.sum() >= _FEWEST_MARKED else 0
