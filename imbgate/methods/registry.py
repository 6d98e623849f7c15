"""The table of methods. The spec, the fitting and the report learn of a method from its entry.

It loads no NumPy, so that a spec is checked at once.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from imbgate.methods.training_set import TrainingSet

NAIVE = "naive"
TUNED = "tuned_threshold"
AS_SHIPPED = "model"  # the name of a finished model's one method


class Method(NamedTuple):
    description: str  # for the report
    prepare: Callable[[TrainingSet], TrainingSet]
    rebalances: bool = True  # so its scores are no longer probabilities
    by_default: bool = True


def _unchanged(training: TrainingSet) -> TrainingSet:
    return training


def _oversample(training: TrainingSet) -> TrainingSet:
    rare, common = training.rare_and_common()
    return training.repeating(training.random().choice(rare, len(common) - len(rare)))


def _undersample(training: TrainingSet) -> TrainingSet:
    rare, common = training.rare_and_common()
    return training.keeping(rare, training.random().choice(common, len(rare), replace=False))


def _smote(training: TrainingSet) -> TrainingSet:
    from imbgate.methods.smote import smote

    return smote(training)


METHODS = {
    NAIVE: Method(
        "Fitted on the rows as they are, and deciding by the model's own rule.", _unchanged, rebalances=False
    ),
    "oversample": Method("Rare training rows are repeated until the classes are equal.", _oversample),
    "undersample": Method("Common training rows are dropped until the classes are equal.", _undersample),
    "class_weight": Method(
        "A mistake on a rare row counts for more, so that the classes weigh the same.",
        lambda training: replace(training, balanced=True),
    ),
    TUNED: Method("The naive model, flagging from another score upward.", _unchanged, rebalances=False),
    "smote": Method(
        "New rare rows are made up between real ones until the classes are equal.", _smote, by_default=False
    ),
}
