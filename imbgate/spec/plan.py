"""A spec, resolved once: which model, which method is gated, the threshold rule, the split and the limits."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from imbgate.core.errors import Place
from imbgate.methods.registry import AS_SHIPPED, NAIVE, TUNED
from imbgate.spec.keys import Spec
from imbgate.spec.model_kinds import ModelKind, kind_of
from imbgate.spec.spec_file import SpecFile
from imbgate.stats.limits import Goal, Limit
from imbgate.stats.metric_types import CountMetric, Metric
from imbgate.stats.metrics import COUNT_METRICS, METRICS


class ThresholdRule(NamedTuple):
    """The threshold of a finished model, or of the method `tuned_threshold`."""

    kind: Literal["own", "fixed", "tuned"]  # "own" leaves the decision to the model
    value: float | None = None
    objective: CountMetric | None = None  # None tunes for the gate's own limits
    in_sample: bool = False


class SplitRule(NamedTuple):
    kind: Literal["none", "random", "time", "column", "file", "folds"]
    test_size: float = 0
    folds: int = 1
    group: str | int | None = None
    time: str | int | None = None
    column: str | int | None = None
    test_path: str | None = None

    @property
    def is_given(self) -> bool:
        """Whether each row says for itself if it is judged, so that no other row need be seen."""
        return self.kind in ("none", "column", "file")


@dataclass(frozen=True)
class Plan:
    spec: Spec  # for the keys that mean just what they say
    file: SpecFile
    model: ModelKind
    methods: list[str]
    gated: str
    threshold: ThresholdRule
    split: SplitRule
    goal: Goal
    metrics: list[Metric]  # all that are reported

    @classmethod
    def of(cls, spec: Spec, file: SpecFile) -> Plan:
        """Keys that contradict each other still give a plan, which `rules` then refuses."""
        model = kind_of(spec)
        limits = [*_limits("floor", spec.floors), *_limits("ceiling", spec.ceilings)]
        return cls(
            spec=spec,
            file=file,
            model=model,
            methods=[AS_SHIPPED] if model.finished else spec.methods,
            gated=_gated_method(spec, model),
            threshold=_threshold_rule(spec, model),
            split=_split_rule(spec),
            goal=Goal(limits, spec.gate.baseline_margin, spec.gate.accuracy_margin),
            metrics=[metric for metric in METRICS.values() if spec.costs or not metric.in_money],
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # Metrics hold lambdas, which pickle refuses, so another process resolves the spec again.
        return Plan.of, (self.spec, self.file)

    def at(self, *key: str | int) -> Place:
        return self.file.at(*key)

    @property
    def title(self) -> str:
        return self.spec.name or Path(self.file.name).stem

    @property
    def costs(self) -> tuple[float, float]:
        """Of a miss and of a false alarm."""
        costs = self.spec.costs
        return (costs.miss, costs.false_alarm) if costs else (0.0, 0.0)

    @property
    def threshold_is_chosen(self) -> bool:
        """Whether the verdict rests on a threshold that the model must then be shipped with."""
        return self.gated in (TUNED, AS_SHIPPED) and self.threshold.kind != "own"

    @property
    def needs_training_rows(self) -> bool:
        return not self.model.finished or self.threshold.kind == "tuned"

    def fit_of(self, method: str) -> str:
        """The method whose fitted model this one uses."""
        return NAIVE if method == TUNED else method

    def slice_floors(self, column: str | int) -> list[Limit]:
        return _limits("floor", self.spec.slices[column].floors)


def _limits(kind: Literal["floor", "ceiling"], values: dict[str, float]) -> list[Limit]:
    return [Limit(kind, METRICS[name], value) for name, value in values.items()]


def _gated_method(spec: Spec, model: ModelKind) -> str:
    if model.finished:
        return AS_SHIPPED
    if spec.gate.method:
        return spec.gate.method
    if len(spec.methods) == 1:
        return spec.methods[0]
    # The user's own estimator ships with its own `predict`, unless the spec says otherwise.
    return NAIVE if model.runs_users_code and not spec.has("threshold") else TUNED


def _threshold_rule(spec: Spec, model: ModelKind) -> ThresholdRule:
    threshold = spec.threshold
    if threshold.value is not None:
        return ThresholdRule("fixed", threshold.value)
    if model.finished:
        raw_scores = spec.predictions is not None and spec.predictions.scale == "raw"
        tunes = spec.has("threshold") or raw_scores
    else:
        tunes = TUNED in spec.methods
    if not tunes:
        return ThresholdRule("own")
    objective = None if threshold.objective == "floors" else COUNT_METRICS[threshold.objective]
    return ThresholdRule("tuned", objective=objective, in_sample=threshold.tune_on == "in_sample")


def _split_rule(spec: Spec) -> SplitRule:
    split = spec.split
    if split is None or (spec.predictions and not spec.has("split")):
        return SplitRule("none")
    if split.column is not None:
        return SplitRule("column", group=split.group, column=split.column)
    if split.test is not None:
        return SplitRule("file", group=split.group, test_path=split.test)
    if split.folds is not None:
        return SplitRule("folds", group=split.group, folds=split.folds)
    if split.time is not None:
        return SplitRule("time", split.test_size, group=split.group, time=split.time)
    return SplitRule("random", split.test_size, group=split.group)
