"""Signs of a mistake in how a model was evaluated. Apart from the record, as checking a spec loads this."""

from dataclasses import dataclass
from typing import Literal, get_args

FindingKind = Literal[
    "made_up_rows",
    "copies",
    "giveaway",
    "label_mean",
    "entity",
    "time",
    "fitted_model",
    "label_from_score",
    "prevalence",
]
FINDING_KINDS: tuple[str, ...] = get_args(FindingKind)

# "cleared": the verdict is the same without it. "open": it was not judged again.
Status = Literal["failed", "accepted", "cleared", "open"]


@dataclass(frozen=True)
class Finding:
    kind: FindingKind
    columns: list[str]
    status: Status
    message: str
