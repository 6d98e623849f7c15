"""Positive rows that were made up before the split: between real ones, or as copies with a little noise.

Real data has odd shapes too, so each sign is held against its share among as many other rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from imbgate.core.arrays import Bools, Floats, Ints
from imbgate.core.ids import mixed
from imbgate.core.wording import count
from imbgate.dataset.labelled import LabelledData
from imbgate.dataset.rows import Rows, subsample
from imbgate.dataset.scored import MethodScores, ScoredData
from imbgate.dataset.splits import TRAINING
from imbgate.gate.leaks import geometry
from imbgate.gate.leaks.suspicion import SecondLook, Suspicion, rescored, without_rows
from imbgate.spec.plan import Plan

MOST_POSITIVES = 50_000  # of more, a sample is searched
RESAMPLE_LATER = "Resample only the training rows, after the split"

_MOST_COLUMNS = 40
_ASKED = 120  # judged rows of each class
_FEWEST = 20  # different rows of each class
_FEWEST_FOR_FAMILIES = 60  # so that a neighbourhood is a small part of them
_FEWEST_MARKED = 5
_GRID_ROWS = 1000
_FEW_VALUES = 12
# By how much a sign must be commoner among the positives.
_MADE_UP, _NEAR_COPIES = 0.2, 0.4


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


@dataclass(frozen=True)
class _Space:
    """Both classes in some columns, standardised, with as many different rows of each."""

    positives: _Class
    others: _Class

    @classmethod
    def of(cls, positives: _Class, others: _Class, columns: Bools) -> "_Space | None":
        start = np.nan_to_num(np.vstack([each.numbers[:_GRID_ROWS, columns] for each in (positives, others)]))
        centre, spread = np.median(start, axis=0), start.std(axis=0)

        def distinct(rows: _Class) -> _Class:
            points = np.nan_to_num(
                (rows.numbers[:, columns] - centre) / np.where(spread > 0, spread, 1), copy=False
            )
            _, first_rows = np.unique(
                np.einsum("ij,j->i", points, np.cos(np.arange(len(centre)))), return_index=True
            )
            return replace(rows, numbers=points).take(np.sort(first_rows))

        ours = distinct(positives)
        theirs = distinct(others).take(slice(len(ours)))
        return (
            cls(ours, theirs)
            if all(len(each) >= _FEWEST and len(each.asked) for each in (ours, theirs))
            else None
        )


def suspect_resampling(scored: ScoredData, features: list[str]) -> list[Suspicion]:
    data = scored.data
    first = data.rows.map(lambda rows: [name for name in features if not rows.table.is_text(name)]).first()
    names, sizes = first[:_MOST_COLUMNS], data.fold_sizes.total
    if not names:
        return []
    wanted = min(sizes.positives, MOST_POSITIVES)
    rows, positions = subsample(
        data.rows, max(1.2 * wanted, _GRID_ROWS) / sizes.negatives, wanted / sizes.positives, names
    )
    order = np.argsort(mixed(positions.astype(np.uint64) + np.uint64(sizes.rows)))
    numbers = np.column_stack([rows.table.numbers(name) for name in names]).clip(-1e100, 1e100)
    both = _Class(numbers, rows.folds, positions)
    positives, others = both.take(order[rows.positive[order]]), both.take(order[~rows.positive[order]])
    if not len(positives.asked) or not len(others.asked):
        return []
    search = _Search(scored, data, positives, others, is_whole=sizes.positives <= MOST_POSITIVES)
    found = search.made_up() or search.near_copies()
    return [found] if found else []


@dataclass(frozen=True)
class _Search:
    scored: ScoredData
    data: LabelledData
    positives: _Class
    others: _Class
    is_whole: bool  # every positive row is here, so the gate can be judged without the marked ones

    def made_up(self) -> Suspicion | None:
        for space in self._spaces_of_measurements():
            ours, theirs = space.positives, space.others
            marked = geometry.between_others(ours.numbers, ours.asked)
            if not _stands_out(marked, 0, _MADE_UP):
                continue
            # Rounded values line up by chance where they crowd, and still do with each column shuffled.
            shuffled = np.random.default_rng(0).permuted(ours.numbers, axis=0)
            shuffled = np.unique(shuffled, axis=0)
            by_chance = geometry.between_others(
                shuffled, np.arange(0, len(shuffled), len(shuffled) // _ASKED + 1)
            ).mean()
            if _stands_out(
                marked, max(by_chance, geometry.between_others(theirs.numbers, theirs.asked).mean()), _MADE_UP
            ):
                return self._made_up(marked, "lie on a line between two others, as SMOTE's do", ours)

        grid, judged = self.others.numbers[:_GRID_ROWS], self.positives.numbers[self.positives.asked]
        marked = geometry.off_grid(judged, grid)
        if _stands_out(marked, 0, _MADE_UP) and _stands_out(
            marked, geometry.off_grid(self.others.numbers[self.others.asked], grid).mean(), _MADE_UP
        ):
            near_copies = self.near_copies()  # which says more, if it is the cause
            if near_copies:
                return replace(near_copies, kind="made_up_rows", is_certain=True)
            found = self._made_up(
                marked, "have more decimals than the other rows, as made-up values do", None
            )
            # In a part of the rows, they could also be estimates that were put in for blanks.
            return replace(found, is_certain=marked.mean() > 0.5 or not self.is_whole)
        return None

    def near_copies(self) -> Suspicion | None:
        # Rows that differ in only one measurement are often near each other by chance.
        if self._has_many_values.sum() < 2 or self.data.plan.split.kind == "none":
            return None
        space = _Space.of(self.positives, self.others, np.ones_like(self._has_many_values))
        if space is None or len(space.positives) < _FEWEST_FOR_FAMILIES:
            return None
        ours, theirs = space.positives, space.others
        nearness = geometry.nearness(ours.numbers, ours.folds, ours.asked)
        if not _stands_out(nearness < 0.5, 0, _NEAR_COPIES):
            return None
        # Twice as near as the nearest tenth of the other rows are to theirs.
        usual = geometry.nearness(theirs.numbers, theirs.folds, theirs.asked)
        near = float(np.quantile(usual.clip(max=1), 0.1)) / 2
        if not _stands_out(nearness < near, 0, _NEAR_COPIES):
            return None

        def unseen() -> tuple[MethodScores, Plan]:
            judged, plan = np.flatnonzero(ours.folds != TRAINING), self.data.plan
            seen = ours.positions[judged[geometry.nearness(ours.numbers, ours.folds, judged) < near]]
            return self.scored.methods[plan.gated].map(partial(_leaving_out, seen)), plan

        def one_of_each() -> LabelledData:
            return without_rows(self.data, ours.positions[geometry.repeats_earlier(ours.numbers, near)])

        sign = f"{self._some(nearness < near)} have a near copy in training, far nearer than other rows have"
        remedy = f"{RESAMPLE_LATER}, or keep related rows together with `split.group`"
        if not self.is_whole:
            return Suspicion("copies", sign, remedy, is_certain=True)
        again = (
            rescored(self.scored, "with one row of each,", one_of_each)
            if self.scored.model.fitted_here
            else None
        )
        return Suspicion(
            "copies", sign, remedy, second_look=again, unseen_rows=SecondLook("without them", unseen)
        )

    @cached_property
    def _has_many_values(self) -> Bools:
        ordered = np.sort(np.nan_to_num(self.positives.numbers[:_GRID_ROWS]), axis=0)
        return np.asarray(np.count_nonzero(np.diff(ordered, axis=0), axis=0) >= _FEW_VALUES)

    def _spaces_of_measurements(self) -> Iterator[_Space]:
        """A sampler may round the columns of whole numbers, which bends its lines."""
        has_fractions = (np.nan_to_num(self.positives.numbers[:_GRID_ROWS]) % 1 != 0).any(axis=0)
        has_many_values = self._has_many_values
        choices = [has_fractions]
        if (has_many_values & ~has_fractions).any():
            choices.append(has_fractions | has_many_values)
        for columns in choices:
            if columns.sum() >= 2 and (space := _Space.of(self.positives, self.others, columns)):
                yield space

    def _made_up(self, marked: Bools, sign: str, lined_up: _Class | None) -> Suspicion:
        def real_rows() -> LabelledData:
            is_off_grid = geometry.off_grid(self.positives.numbers, self.others.numbers[:_GRID_ROWS])
            made_up = [self.positives.positions[is_off_grid]]
            if lined_up:
                everyone = np.arange(len(lined_up))
                made_up.append(lined_up.positions[geometry.between_others(lined_up.numbers, everyone)])
            return without_rows(self.data, np.concatenate(made_up))

        look = (
            rescored(self.scored, "without those that could be picked out,", real_rows)
            if self.is_whole
            else None
        )
        return Suspicion("made_up_rows", f"{self._some(marked)} {sign}", RESAMPLE_LATER, [], True, look)

    def _some(self, marked: Bools) -> str:
        rows, judged = count(len(marked), self.scored.noun), self.data.fold_sizes.all_judged.positives
        if len(marked) == judged:
            return f"{marked.sum():,} of {rows} judged"
        return f"{marked.sum():,} of a sample of {rows} judged"


def _stands_out(marked: Bools, share_of_others: float, excess: float) -> bool:
    return bool(marked.sum() >= _FEWEST_MARKED and marked.mean() - share_of_others > excess)


def _leaving_out(positions: Ints, rows: Rows) -> Rows:
    return rows.where(~np.isin(rows.positions, positions))
