"""Apart from the rest of the record, as checking a spec loads this and must be quick."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval, or the reason that it is undefined."""

    value: float | None
    low: float | None = None
    high: float | None = None
    reason: str | None = None

    def reach(self, towards: float) -> float:
        """How far the interval goes from the value, on the side of another."""
        assert self.value is not None and self.low is not None and self.high is not None
        return self.high - self.value if towards > self.value else self.value - self.low
