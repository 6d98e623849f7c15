"""All that results.json holds. Every output is made from this, and the page also from `PlotData`.

A new field needs a default, so that the runs which users have stored still open.
"""

from dataclasses import asdict, dataclass, field, fields
from typing import Any, Generic, Literal, TypeVar

from imbgate.result.estimate import Estimate
from imbgate.result.findings import Finding

FORMAT = 1

CheckKind = Literal["floor", "ceiling", "baseline", "evidence", "leakage", "prevalence", "drop", "slice"]
Setting = bool | int | float | str
N = TypeVar("N", int, float)


class Outcomes(Generic[N]):
    tp: N
    fp: N
    fn: N
    tn: N

    @property
    def positives(self) -> N:
        return self.tp + self.fn

    @property
    def negatives(self) -> N:
        return self.fp + self.tn

    @property
    def rows(self) -> N:
        return self.positives + self.negatives


@dataclass(frozen=True)
class Confusion(Outcomes[int]):
    """Rows of the data."""

    tp: int
    fp: int
    fn: int
    tn: int


@dataclass(frozen=True)
class WeightedConfusion(Outcomes[float]):
    """Sums of the rows' weights, or of their costs."""

    tp: float
    fp: float
    fn: float
    tn: float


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
    weighted_confusion: WeightedConfusion | None = None
    costs: WeightedConfusion | None = None  # with a cost column: what mistakes on these rows cost, or would

    @property
    def in_the_world(self) -> Confusion | WeightedConfusion:
        """The counts that the metrics are made from."""
        return self.weighted_confusion or self.confusion


@dataclass(frozen=True)
class ClassRecall:
    caught: int
    rows: int
    recall: Estimate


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
    findings: list[Finding] = field(default_factory=list)  # of `leakage` and `prevalence`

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
    weighted_confusion: WeightedConfusion | None = None
    positive_entities: int | None = None


@dataclass(frozen=True)
class Change:
    before: float | None
    after: float | None
    change: float | None
    beyond_noise: bool | None = None  # None if the base run has no interval to tell by


@dataclass(frozen=True)
class Paired:
    """The positive rows that both runs judged, and disagree about."""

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
    why_unpaired: str | None = None  # if the rows may well overlap
    positives_added: int | None = None
    positives_removed: int | None = None
    model_changes: list[str] = field(default_factory=list)  # its threshold, or its column


@dataclass(frozen=True)
class Advice:
    case: str
    message: str
    spec: str | None = None


@dataclass(frozen=True)
class JudgedRows:
    rows: int
    positives: int
    positive_entities: int | None = None


@dataclass(frozen=True)
class Trace:
    """What a later run needs to pair its rows with this run's."""

    rows: str  # a digest of where the positive rows stand, or of all the ids
    columns: dict[str, str]  # digests of a few features
    caught: str  # one bit for each positive row, in base64
    positive_ids: str | None = None  # with `id`, their digest; the bits are then in their order
    first_cells: dict[str, str] = field(default_factory=dict)  # for predictions, digests of a few columns


@dataclass(frozen=True)
class Provenance:
    spec: dict[str, Any]
    data_sha256: str
    versions: dict[str, str]
    commit: str | None
    model_sha256: str | None = None  # of its file, or of its factory's
    uncommitted_changes: bool | None = None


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
    weighting: str | None = None  # in words
    entity: str | None = None  # the column
    operating_point: str | None = None  # the floor whose point gives the counts, in place of a threshold
    class_recall: dict[str, ClassRecall] = field(default_factory=dict)  # of joined classes, worst first

    @property
    def gated_method(self) -> MethodResult:
        return self.methods[self.gated]

    def to_dict(self) -> dict[str, Any]:
        """The contents of results.json."""
        # A subclass's own fields are no part of it.
        contents = asdict(Record(**{each.name: getattr(self, each.name) for each in fields(Record)}))
        contents["checks"] = [{"id": check.id, **asdict(check)} for check in self.checks]
        return contents
