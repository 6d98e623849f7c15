"""The rows of one fit, as a method leaves them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from imbgate.core.arrays import Bools, Ints
from imbgate.core.table import Table


class Unsupported(Exception):
    """A method cannot be applied to this model or these rows. Holds the reason."""


@dataclass(frozen=True)
class TrainingSet:
    table: Table
    positive: Bools
    classes: Ints | None = None  # for a user's model, which is fitted on every class of the label
    seed: int = 0
    rows: Ints | None = None  # which to fit on, with repeats; None for each row once
    balanced: bool = False  # the model must weigh the classes equally
    synthetic: bool = False  # the table has grown by made-up rows

    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def rare_and_common(self) -> tuple[Ints, Ints]:
        """The rows of the smaller class, then those of the larger."""
        rare, common = sorted((np.flatnonzero(self.positive), np.flatnonzero(~self.positive)), key=len)
        return rare, common

    def repeating(self, copies: Ints) -> TrainingSet:
        """Every row, and these again."""
        return replace(self, rows=np.concatenate([np.arange(len(self.positive)), copies]))

    def keeping(self, *rows: Ints) -> TrainingSet:
        """Only these rows, in the table's order."""
        return replace(self, rows=np.sort(np.concatenate(rows)))
