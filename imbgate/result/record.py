"""All that results.json holds. Every output is made from this, and the page also from `PlotData`.

A new field needs a default, so that the runs which users have stored still open.
"""

from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal

from imbgate.result.estimate import Estimate

FORMAT = 1

CheckKind = Literal["floor", "ceiling", "baseline", "evidence", "leakage", "drop", "slice"]
Setting = bool | int | float | str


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
class TopShare:
    """What reviewing only the highest-scored `share` of the rows would find."""

    share: float
    recall: float
    lift: float


@dataclass(frozen=True)
class MethodResult:
    threshold: float | None
    confusion: Confusion
    metrics: dict[str, Estimate]
    thresholds: list[float | None] | None = None  # with folds, one for each
    would_pass: bool = False
    top: list[TopShare] = field(default_factory=list)
    precision_at_recall_floor: float | None = None
    calibration: str | None = None  # why the scores cannot be read as probabilities


@dataclass(frozen=True)
class SliceKey:
    column: str
    value: str | None = None  # None for the column as a whole

    def __str__(self) -> str:
        return self.column if self.value is None else f"{self.column}={self.value}"


@dataclass(frozen=True)
class Check:
    kind: CheckKind
    passed: bool | None  # None if it was not judged
    message: str
    metric: str | None = None
    slice: SliceKey | None = None
    value: Estimate | None = None
    limit: float | None = None
    bound: float | None = None  # what `gate.confidence` held against the limit
    uncertain: bool = False  # the interval straddles the limit
    line: int = 0  # of the spec

    @property
    def id(self) -> str:
        """As in "baseline", "floor.recall" and "slice.region=north.recall"."""
        return ".".join(str(part) for part in (self.kind, self.slice, self.metric) if part is not None)

    @property
    def failed(self) -> bool:
        return self.passed is False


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
    """The positive rows that two runs on the same rows disagree about."""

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
class JudgedRows:
    rows: int
    positives: int


@dataclass(frozen=True)
class Trace:
    """What a later run needs to pair its rows with this run's."""

    rows: str  # a digest of where the positive rows stand
    columns: dict[str, str]  # digests of a few features
    caught: str  # one bit for each positive row, in base64


@dataclass(frozen=True)
class Provenance:
    spec: dict[str, Any]
    data_sha256: str
    versions: dict[str, str]
    commit: str | None


@dataclass(frozen=True, repr=False)
class Record:
    format: int
    passed: bool
    positive: list[str]
    classes: dict[str, int]
    features: list[str]
    test: JudgedRows
    baseline_accuracy: float
    gated: str
    methods: dict[str, MethodResult]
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
    base_absence: str | None = None  # the note that says why a wanted base run is absent
    advice: Advice | None = None
    settings: dict[str, Setting] = field(default_factory=dict)
    trace: Trace | None = None
    provenance: Provenance | None = None

    @property
    def gated_method(self) -> MethodResult:
        return self.methods[self.gated]

    def to_dict(self) -> dict[str, Any]:
        """The contents of results.json."""
        # A subclass's own fields are no part of it.
        contents = asdict(Record(**{each.name: getattr(self, each.name) for each in fields(Record)}))
        contents["checks"] = [{"id": check.id, **asdict(check)} for check in self.checks]
        return contents
