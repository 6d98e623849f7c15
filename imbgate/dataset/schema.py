"""Each column's kind: as declared, or else as a sample of its cells suggests.

A schema never changes. Declaring a kind, or widening the samples, gives a new one.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from imbgate.core.names import normalise, tidy
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.kinds import Categorical, ColumnProfile, Kind, Numeric, Temporal
from imbgate.formats import dates
from imbgate.formats.cells import BLANK_NUMBERS


@dataclass(frozen=True)
class ColumnSample:
    cells: tuple[str, ...]
    blanks: frozenset[str]

    @cached_property
    def profile(self) -> ColumnProfile:
        return ColumnProfile.of(Counter(self.cells), self.blanks)

    @cached_property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if tidy(cell).casefold() not in self.blanks]

    @cached_property
    def is_iso_dates(self) -> bool:
        return all(map(dates.ISO.fullmatch, self.filled))


@dataclass(frozen=True)
class DecimalMarks:
    """What settles whether 1,234 is a thousand. Only the first rows speak for the whole file, so that a
    late cell cannot change how another column is read.
    """

    stated: str | None  # by the spec
    assumed: str | None  # by the format
    first_rows: tuple[ColumnSample, ...]

    def of(self, profile: ColumnProfile) -> str | None:
        """The spec's mark comes first, then the column's own, then the file's usual one. None is doubt."""
        if self.stated:
            return self.stated
        if profile.marks:
            return next(iter(profile.marks)) if len(profile.marks) == 1 else None
        if self._usual is None:
            return None if profile.all_ambiguous else self.assumed
        # In a comma-separated file, another column's "0,5" is too little to make a thousand of 1.456.
        overruled = self.assumed if self.assumed != self._usual else None
        if overruled and any(overruled in cell for cell in profile.formatted):
            return None
        return self._usual

    @cached_property
    def _usual(self) -> str | None:
        profiles = (sample.profile for sample in self.first_rows)
        marks = {mark for profile in profiles if profile.is_numeric for mark in profile.marks}
        return marks.pop() if len(marks) == 1 else None


@dataclass(frozen=True)
class Schema:
    samples: Mapping[str, ColumnSample]
    missing: frozenset[str]  # the spec's own spellings of a blank, in a column of any kind
    decimal_marks: DecimalMarks
    # Declared kinds. Of two declarations for one column, the one listed first here holds.
    categorical: frozenset[str] = frozenset()
    date_orders: Mapping[str, str] = field(default_factory=dict)
    numeric: frozenset[str] = frozenset()

    @classmethod
    def guess(cls, dataset: Dataset) -> Schema:
        """From the first rows alone."""
        options = dataset.options
        missing = frozenset(map(normalise, options.missing)) | {
            tidy(cell).casefold() for cell in options.missing
        }
        blanks = BLANK_NUMBERS | missing
        samples = {name: ColumnSample(tuple(cells), blanks) for name, cells in dataset.first_cells.items()}
        marks = DecimalMarks(options.decimal, dataset.first.assumed_decimal, tuple(samples.values()))
        return cls(samples, missing, marks)

    @property
    def blank_numbers(self) -> frozenset[str]:
        return BLANK_NUMBERS | self.missing

    @property
    def date_columns(self) -> frozenset[str]:
        """Those that are read as seconds since 1970."""
        return frozenset(self.date_orders) - self.categorical

    def kind(self, name: str) -> Kind:
        sample = self.samples[name]
        if name in self.categorical:
            return Categorical()
        if name in self.date_orders:
            return Temporal(self.date_orders[name], plain=sample.is_iso_dates)
        if name in self.numeric or sample.profile.is_numeric:
            decimal = self.decimal_marks.of(sample.profile)
            return Numeric(decimal, sample.profile.is_plain(decimal))
        return Categorical(looks_like_dates=sample.profile.is_dates)

    def looks_like_dates(self, name: str) -> bool:
        """Whether it holds dates, and is read as text."""
        return self.kind(name) == Categorical(looks_like_dates=True)

    def with_categorical(self, names: Iterable[str]) -> Schema:
        return replace(self, categorical=self.categorical.union(names))

    def with_numeric(self, names: Iterable[str]) -> Schema:
        return replace(self, numeric=self.numeric.union(names))

    def with_dates(self, name: str, order: str) -> Schema:
        return replace(self, date_orders={**self.date_orders, name: order})

    def with_declarations_of(self, other: Schema) -> Schema:
        merged = self.with_categorical(other.categorical).with_numeric(other.numeric)
        return replace(merged, date_orders={**other.date_orders, **self.date_orders})

    def widened(self, more_cells: Mapping[str, list[str]]) -> Schema:
        """With these cells added to their columns' samples, so that those are guessed again."""
        samples = dict(self.samples)
        for name, cells in more_cells.items():
            samples[name] = replace(samples[name], cells=(*samples[name].cells, *cells))
        return replace(self, samples=samples)
