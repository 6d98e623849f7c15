"""The classes of the label column, and which of them is to be caught."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np

from imbgate.core.arrays import Bools, Ints
from imbgate.core.errors import unusable
from imbgate.core.table import Text
from imbgate.core.wording import NO, fold_truth, listing, quoted
from imbgate.spec.keys import Spec


@dataclass(frozen=True)
class Classes:
    counts: dict[str, int]  # under each class's commonest spelling, largest class first
    positive: list[str]

    @classmethod
    def of(cls, spellings: Counter[str], label: str, spec: Spec) -> Classes:
        names: dict[str, str] = {}
        merged: Counter[str] = Counter()
        for spelling, rows in largest_first(spellings).items():
            merged[names.setdefault(fold_truth(spelling), spelling)] += rows
        counts = largest_first(merged)
        seen = listing(f"{quoted(name)} ({rows:,})" for name, rows in counts.items())
        if len(counts) < 2:
            cause = f"{quoted(label)} has only the class {seen}" if counts else "there is no labelled row"
            raise unusable(
                spec.at("label"), cause, "A gate needs rows of two classes. Check `label` and the data."
            )
        if not spec.positive:
            if len(counts) > 2 or len(set(counts.values())) == 1:
                cause = f"{quoted(label)} has no one rarer class among {seen}"
                raise unusable(spec.at("label"), cause, "Name the class to catch with `positive`.")
            rarer = list(counts)[1]
            # A test set that was enriched with the rare class would otherwise be judged on the wrong one.
            if fold_truth(rarer) in NO and counts[rarer] > 0.4 * merged.total():
                cause = (
                    f"{quoted(rarer)} is the rarer class of {quoted(label)}, but only just: there are {seen}"
                )
                raise unusable(spec.at("label"), cause, "Name the class to catch with `positive`.")
            return cls(counts, [rarer])

        positive = []
        for index, wanted in enumerate(spec.positive):
            name = names.get(fold_truth(wanted))
            if name is None:
                cause = f"no row of {quoted(label)} is {quoted(wanted)}"
                raise unusable(spec.at("positive", index), cause, f"Its classes are {seen}.")
            positive.append(name)
        if set(positive) == set(counts):
            raise unusable(spec.at("positive"), "every class is positive", "Leave at least one out.")
        return cls(counts, list(dict.fromkeys(positive)))

    def is_positive(self, labels: Text) -> Bools:
        keys = {fold_truth(name) for name in self.positive}
        return labels.where(lambda label: fold_truth(label) in keys)

    def numbers(self, labels: Text) -> Ints:
        """Each row's place in `ordered`."""
        places = {fold_truth(name): place for place, name in enumerate(self.ordered)}
        return np.array([places.get(fold_truth(level), 0) for level in labels.levels]).take(labels.codes)

    @property
    def ordered(self) -> list[str]:
        """The positive classes last."""
        return sorted(self.counts, key=lambda name: name in self.positive)

    def match(self, name: str) -> str | None:
        """The class that a model means by `name`, with 1 and 0 standing for true and false."""
        return next((known for known in self.counts if fold_truth(known) == fold_truth(name)), None)


def largest_first(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
