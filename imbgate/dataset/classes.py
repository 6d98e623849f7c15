"""The classes of the label column, and which of them is to be caught."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from imbgate.core.arrays import Bools, Ints
from imbgate.core.errors import input_error
from imbgate.core.names import YES, normalise_class
from imbgate.core.table import TextColumn
from imbgate.core.wording import listing, quoted
from imbgate.spec.plan import Plan


@dataclass(frozen=True)
class Classes:
    counts: dict[str, int]  # under each class's commonest spelling, largest class first
    positive: list[str]

    @classmethod
    def of(cls, spellings: Counter[str], label: str, plan: Plan) -> Classes:
        names: dict[str, str] = {}
        merged: Counter[str] = Counter()
        for spelling, rows in largest_first(spellings).items():
            name = names.setdefault(normalise_class(spelling), spelling)
            merged[name] += rows
        counts = largest_first(merged)
        if len(counts) < 2:
            cause = (
                f"{quoted(label)} has only the class {_listed(counts)}"
                if counts
                else "there is no labelled row"
            )
            raise input_error(
                plan.at("label"), cause, "A gate needs rows of two classes. Check `label` and the data."
            )
        if not plan.spec.positive:
            return cls(counts, [_rarer_class(counts, label, plan)])

        positive = []
        for index, wanted in enumerate(plan.spec.positive):
            if normalise_class(wanted) not in names:
                cause = f"no row of {quoted(label)} is {quoted(wanted)}"
                raise input_error(plan.at("positive", index), cause, f"Its classes are {_listed(counts)}.")
            positive.append(names[normalise_class(wanted)])
        if set(positive) == set(counts):
            raise input_error(plan.at("positive"), "every class is positive", "Leave at least one out.")
        return cls(counts, list(dict.fromkeys(positive)))

    @property
    def rows(self) -> int:
        return sum(self.counts.values())

    @property
    def positive_rows(self) -> int:
        return sum(self.counts[name] for name in self.positive)

    @property
    def ordered(self) -> list[str]:
        """The positive classes last."""
        return sorted(self.counts, key=lambda name: name in self.positive)

    def is_positive(self, labels: TextColumn) -> Bools:
        keys = {normalise_class(name) for name in self.positive}
        return labels.where(lambda label: normalise_class(label) in keys)

    def numbers(self, labels: TextColumn) -> Ints:
        """Each row's place in `ordered`."""
        places = {normalise_class(name): place for place, name in enumerate(self.ordered)}
        return labels.lookup(lambda label: places.get(normalise_class(label), 0))

    def match(self, name: str) -> str | None:
        """The class that a model means by `name`, with 1 and 0 standing for true and false."""
        return next((known for known in self.counts if normalise_class(known) == normalise_class(name)), None)


def largest_first(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def _listed(counts: dict[str, int]) -> str:
    return listing(f"{quoted(name)} ({rows:,})" for name, rows in counts.items())


def _rarer_class(counts: dict[str, int], label: str, plan: Plan) -> str:
    seen, remedy = _listed(counts), "Name the class to catch with `positive`."
    if len(counts) > 2 or len(set(counts.values())) == 1:
        raise input_error(plan.at("label"), f"{quoted(label)} has no one rarer class among {seen}", remedy)
    _, rarer = counts
    # A test set that was enriched with the rare class would otherwise be judged on the wrong one.
    if normalise_class(rarer) not in YES and counts[rarer] > 0.4 * sum(counts.values()):
        cause = f"{quoted(rarer)} is the rarer class of {quoted(label)}, but only just: there are {seen}"
        raise input_error(plan.at("label"), cause, remedy)
    return rarer
