"""The outcome of a run, as plain data. Every output is made from this alone."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from imbgate.result.plot_data import Exhibits

FORMAT = 1
NO_BASE = "The base run is absent"  # opens the note that says why


@dataclass(frozen=True)
class Confusion:
    tp: int
    fp: int
    fn: int
    tn: int

    @property
    def positives(self) -> int:
        return self.tp + self.fn

    @property
    def negatives(self) -> int:
        return self.fp + self.tn

    @property
    def rows(self) -> int:
        return self.positives + self.negatives


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval, or the reason that it is undefined."""

    value: float | None
    low: float | None = None
    high: float | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Top:
    """What reviewing only the highest-scored `share` of the rows would find."""

    share: float
    recall: float
    lift: float


@dataclass(frozen=True)
class Method:
    threshold: float | None
    confusion: Confusion
    metrics: dict[str, Estimate]
    thresholds: list[float | None] | None = None
    would_pass: bool = False
    top: list[Top] = field(default_factory=list)
    precision_at_recall_floor: float | None = None
    calibration: str | None = None


@dataclass(frozen=True)
class Check:
    id: str
    passed: bool | None
    message: str
    value: Estimate | None = None
    limit: float | None = None
    bound: float | None = None
    uncertain: bool = False
    line: int = 0


@dataclass(frozen=True)
class Slice:
    value: str
    passed: bool | None
    judged: bool
    confusion: Confusion
    metrics: dict[str, Estimate]


@dataclass(frozen=True)
class Change:
    before: float | None
    after: float | None
    change: float | None


@dataclass(frozen=True)
class Paired:
    newly_missed: int
    newly_caught: int
    recall_change: Estimate


@dataclass(frozen=True)
class Comparison:
    """The gated method against that of the base run."""

    gated: str
    changes: dict[str, Change]
    same_rows: bool
    paired: Paired | None
    weakened: list[str]


@dataclass(frozen=True)
class Advice:
    case: str
    message: str
    spec: str | None = None


@dataclass(frozen=True)
class Judged:
    rows: int
    positives: int


@dataclass(frozen=True)
class Trace:
    """What a later run needs to pair its rows with this run's: digests and one bit a rare row."""

    rows: str
    columns: dict[str, str]
    caught: str


@dataclass(frozen=True)
class Provenance:
    spec: dict[str, Any]
    data_sha256: str
    versions: dict[str, str]
    commit: str | None


@dataclass(frozen=True, repr=False)
class Result:
    format: int
    passed: bool
    positive: list[str]
    classes: dict[str, int]
    features: list[str]
    test: Judged
    baseline_accuracy: float
    gated: str
    methods: dict[str, Method]
    checks: list[Check]
    notes: list[str]
    name: str = ""
    label: str = ""
    model: str = ""
    split: str = ""
    threshold_is_chosen: bool = False
    skipped: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    strongest_features: dict[str, float] = field(default_factory=dict)
    trivial_costs: dict[str, float] | None = None
    slices: dict[str, list[Slice]] = field(default_factory=dict)
    base: Comparison | None = None
    advice: Advice | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    trace: Trace | None = None
    provenance: Provenance | None = None
    # What the plots are drawn from. It holds rows' values, so it is no part of the JSON.
    exhibits: Exhibits | None = field(default=None, compare=False)
    inputs: tuple[Path, ...] = field(default=(), compare=False)  # nor are these: no output may replace them

    @property
    def gated_method(self) -> Method:
        return self.methods[self.gated]

    def to_dict(self) -> dict[str, Any]:
        """The contents of results.json."""
        fields = asdict(replace(self, exhibits=None))
        del fields["exhibits"], fields["inputs"]
        return fields

    @classmethod
    def from_dict(cls, fields: object) -> Result:
        from pydantic import TypeAdapter

        adapter: TypeAdapter[Result] = TypeAdapter(cls)
        adapter.rebuild(_types_namespace={"Exhibits": type(None)})
        return adapter.validate_python(fields)

    def write(self, folder: str | PathLike[str]) -> Path:
        """Write the report, results.json, summary.md and junit.xml. Returns the report's path."""
        from imbgate.report import folder as outputs

        return outputs.write(self, Path(folder))

    def assert_passed(self) -> None:
        __tracebackhide__ = True  # pytest then points at the caller's line
        if not self.passed:
            raise AssertionError(f"the gate failed\n{self!r}")

    def __bool__(self) -> bool:
        # Otherwise `assert imbgate.run(...)` would pass every model.
        return self.passed

    def __repr__(self) -> str:
        from imbgate.report import terminal

        return terminal.render(self)

    def _repr_markdown_(self) -> str:
        from imbgate.report import markdown

        return markdown.render(self)
