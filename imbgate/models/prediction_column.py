"""A column of scores or decisions, and what can be wrong with it."""

import numpy as np

from imbgate.core.arrays import Bools, Floats
from imbgate.core.table import Table
from imbgate.core.wording import listing, quoted
from imbgate.dataset.classes import Classes
from imbgate.dataset.rows import Output, Rows
from imbgate.dataset.scored import Scale
from imbgate.dataset.splits import TRAINING
from imbgate.spec.plan import Plan

OWN_THRESHOLD = 0.5


class PredictionColumn:
    def __init__(self, name: str, scale: Scale, classes: Classes) -> None:
        self.name, self._scale, self._classes = name, scale, classes

    def scores(self, table: Table) -> Floats:
        """A decision scores 0 or 1."""
        if self._scale != "decision":
            return table.numbers(self.name)
        classes = self._classes
        flagged = table.text(self.name).where(lambda decision: classes.match(decision) in classes.positive)
        return flagged.astype(np.float64)

    def is_bad(self, table: Table) -> Bools:
        return np.asarray(np.any([bad for bad, _, _ in self._faults(table)], axis=0))

    def check(self, table: Table, needed: Bools) -> bool:
        """Refuse a bad prediction that is needed. Returns whether all are good."""
        faults = [(bad, cause, remedy) for bad, cause, remedy in self._faults(table) if bad.any()]
        for bad, cause, remedy in faults:
            table.refuse(bad & needed, self.name, cause, remedy)
        return not faults

    def _faults(self, table: Table) -> list[tuple[Bools, str, str]]:
        """For each way in which a prediction can be bad: the rows, the cause and the remedy."""
        if self._scale == "decision":
            unknown = table.text(self.name).where(lambda decision: self._classes.match(decision) is None)
            classes = listing(map(quoted, self._classes.counts), last="or")
            remedy = f"A decision is {classes}. For scores, use `score`."
            return [(unknown, "{} is not one of the label's classes", remedy)]
        scores = table.numbers(self.name)
        faults = [(~np.isfinite(scores), "{} is no score", "Score every labelled row, or remove this one.")]
        if self._scale == "probability":
            remedy = "Fix the cell or, if the scores are not probabilities, set `scale: raw`."
            faults.append(((scores < 0) | (scores > 1), "{} is not a probability", remedy))
        return faults


def with_scores(rows: Rows, scores: Floats) -> Rows:
    return rows.with_output(Output(scores, scores >= OWN_THRESHOLD))


def needs_score(rows: Rows, plan: Plan) -> Bools:
    """Training rows need none unless they tune."""
    return np.asarray((rows.folds != TRAINING) | (plan.threshold.kind == "tuned"))
