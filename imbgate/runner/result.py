"""The public results: the record of a run, with what a caller can do with it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from imbgate.report import folder as outputs
from imbgate.report import markdown, terminal
from imbgate.result import stored
from imbgate.result.overview import Overview
from imbgate.result.record import Record

if TYPE_CHECKING:
    from imbgate.report.files import Gate
    from imbgate.result.id_data import IdData
    from imbgate.result.plot_data import PlotData


class _Verdict:
    passed: bool

    def assert_passed(self) -> None:
        __tracebackhide__ = True  # pytest then points at the caller's line
        if not self.passed:
            raise AssertionError(f"the gate failed\n{self!r}")

    def __bool__(self) -> bool:
        # Otherwise `assert imbgate.run(...)` would pass every model.
        return self.passed

    def __repr__(self) -> str:
        assert isinstance(self, Record | Overview)
        return terminal.render(self)

    def _repr_markdown_(self) -> str:
        assert isinstance(self, Record | Overview)
        return markdown.render(self)


@dataclass(frozen=True, repr=False)
class Result(Record, _Verdict):
    # None of these is a part of results.json.
    plot_data: PlotData | None = field(default=None, compare=False)
    id_data: IdData | None = field(default=None, compare=False)
    inputs: tuple[Path, ...] = field(default=(), compare=False)  # no output may replace these

    @classmethod
    def from_dict(cls, contents: dict[str, Any]) -> Result:
        """From the contents of results.json. Its report has no plots."""
        return cls(**vars(stored.parse(contents)))

    def write(self, folder: str | PathLike[str]) -> Path:
        """Write the report, results.json, summary.md and junit.xml. Returns the report's path."""
        from imbgate.report import files

        return outputs.write(files.of_gate(self._drawn()), Path(folder), self.inputs)

    def _drawn(self) -> Gate:
        from imbgate.report import files, html

        return files.Gate(html.draw(self, self.plot_data), self.id_data)


@dataclass(frozen=True, repr=False)
class Results(Overview, _Verdict):
    """Of a spec with `gates`."""

    gates: Mapping[str, Result]

    def write(self, folder: str | PathLike[str]) -> Path:
        """Write each gate's outputs to a folder of its name, and the overview. Returns its report's path."""
        from imbgate.report import files

        contents = files.of_overview(self, {name: gate._drawn() for name, gate in self.gates.items()})
        return outputs.write(
            contents, Path(folder), [path for gate in self.gates.values() for path in gate.inputs]
        )
