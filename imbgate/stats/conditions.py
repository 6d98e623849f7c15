"""What follows the @ in a metric's name, such as `fpr=0.01` or `top=100/day`. NumPy is not loaded here."""

import re
from typing import Literal, NamedTuple

from imbgate.core.errors import Mistake
from imbgate.core.wording import quoted

PATTERN = r"(fpr|recall|top)=((?:[0-9]{1,15}(?:\.[0-9]+)?|\.[0-9]+)(?:e-?[0-9])?)(%?)(?:/(day|week|month))?"


class Condition(NamedTuple):
    kind: Literal["fpr", "recall", "top"]
    value: float
    is_share: bool = True  # else a number of rows
    period: str | None = None

    @classmethod
    def parse(cls, written: str) -> "Condition":
        found = re.fullmatch(PATTERN, written)
        if not found or (found[4] and found[1] != "top"):
            remedy = (
                "Write `fpr=0.01`, `recall=0.8`, `top=100` or `top=1%`. `top` takes "
                "`/day`, `/week` or `/month`."
            )
            raise Mistake(f"{quoted(written)} is no condition", remedy)
        kind, number, percent, period = found.groups()
        value = float(number) / 100 if percent else float(number)
        if kind == "top" and not percent:
            if value < 1 or not value.is_integer():
                raise Mistake(f"`top` cannot be {number}", "Give a whole number, or a share as in `top=1%`.")
            return cls("top", value, is_share=False, period=period)
        if value > 1 or (value == 0 and kind != "fpr"):
            remedy = "Give a share up to 100%." if percent else "Give a share up to 1."
            raise Mistake(f"`{kind}` cannot be {number}{percent}", remedy)
        if kind == "top":
            return cls("top", value, period=period)
        return cls("fpr" if kind == "fpr" else "recall", value)

    def __str__(self) -> str:
        """As in "recall among the 100 highest scores of each day"."""
        if self.kind == "fpr":
            return f"at a false positive rate of at most {self.value:.10g}"
        if self.kind == "recall":
            return f"at a recall of at least {self.value:.10g}"
        top = (
            f"highest {self.value * 100:.10g}% of scores"
            if self.is_share
            else f"{self.value:,.0f} highest scores"
        )
        return f"among the {top} of each {self.period}" if self.period else f"among the {top}"
