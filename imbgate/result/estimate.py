"""Apart from the rest of the record, as checking a spec loads this and must be quick."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval, or the reason that it is undefined."""

    value: float | None
    low: float | None = None
    high: float | None = None
    reason: str | None = None
