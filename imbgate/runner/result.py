"""The public `Result`: the record of a run, with what a caller can do with it."""

from __future__ import annotations

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from imbgate.report import folder as outputs
from imbgate.report import markdown, terminal
from imbgate.result import stored
from imbgate.result.record import Record

if TYPE_CHECKING:
    from imbgate.result.plot_data import PlotData


@dataclass(frozen=True, repr=False)
class Result(Record):
    # Neither is a part of results.json.
    plot_data: PlotData | None = field(default=None, compare=False)
    inputs: tuple[Path, ...] = field(default=(), compare=False)  # no output may replace these

    @classmethod
    def from_dict(cls, contents: dict[str, Any]) -> Result:
        """From the contents of results.json. Its report has no plots."""
        return cls(**vars(stored.parse(contents)))

    def write(self, folder: str | PathLike[str]) -> Path:
        """Write the report, results.json, summary.md and junit.xml. Returns the report's path."""
        return outputs.write(self, self.plot_data, Path(folder), self.inputs)

    def assert_passed(self) -> None:
        __tracebackhide__ = True  # pytest then points at the caller's line
        if not self.passed:
            raise AssertionError(f"the gate failed\n{self!r}")

    def __bool__(self) -> bool:
        # Otherwise `assert imbgate.run(...)` would pass every model.
        return self.passed

    def __repr__(self) -> str:
        return terminal.render(self)

    def _repr_markdown_(self) -> str:
        return markdown.render(self)
