"""What a model source hands to the gate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from imbgate.core.batches import Batches
from imbgate.core.table import Table
from imbgate.core.wording import positive_noun
from imbgate.dataset.labelled import LabelledData
from imbgate.dataset.rows import Output, Rows

Scale = Literal["probability", "raw", "decision"]


@dataclass(frozen=True)
class MethodScores:
    """Rows as one method scored and flagged them."""

    rows: Batches[Rows]
    scale: Scale
    thresholds: Sequence[float | None] = (None,)  # one for each fold
    tuned_on_all: float | None = None  # with folds, the threshold that all their scores give

    @property
    def threshold(self) -> float | None:
        """The one to ship, if there is one."""
        if self.tuned_on_all is not None:
            return self.tuned_on_all
        return self.thresholds[0] if len(set(self.thresholds)) == 1 else None

    def map(self, function: Callable[[Rows], Rows]) -> "MethodScores":
        return replace(self, rows=self.rows.map(function))


class ModelCode(NamedTuple):
    """What identifies a user's own model."""

    sha256: str | None
    libraries: dict[str, str]  # each with its version


class ModelFacts(NamedTuple):
    """What a source knows of its model. The gate asks this, and never which source it is."""

    name: str  # for the report
    fitted_here: bool  # imbgate chose its training rows, and can fit it again on others
    any_row_can_tune: bool = False  # a finished model that is taken to have seen none of the data
    uses_every_feature: bool = False  # else it may be given a column and drop it
    seen_judged_rows: str | None = None  # how the model shows that it was, or may have been, fitted on them
    code: ModelCode | None = None


@dataclass(frozen=True)
class ScoredData:
    """All that the gate learns from the data and the model."""

    data: LabelledData  # with the training rows
    model: ModelFacts
    methods: dict[str, MethodScores]  # the judged rows
    # A method's scores on training rows that it did not fit, if there are any. It may have to fit for them.
    training_scores: Callable[[str], MethodScores | None]
    # What each method of the first fold makes of any rows, if the model is there to ask.
    predict: Callable[[Table], dict[str, Output]] | None = None
    # The gated method's judged rows, had the data been this. A model that imbgate fits is fitted again.
    rescore: Callable[[LabelledData], MethodScores] | None = None
    skipped: dict[str, str] = field(default_factory=dict)  # methods, each with the reason
    notes: list[str] = field(default_factory=list)

    @property
    def noun(self) -> str:
        """What a positive row is called, as in "fraud row"."""
        return positive_noun(self.data.roles.label, self.data.classes.positive)
