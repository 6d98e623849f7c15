"""A spec, resolved once: which model, which method is gated, the threshold rule, the split and the limits."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from imbgate.core.errors import Place
from imbgate.methods.registry import AS_SHIPPED, NAIVE, TUNED
from imbgate.spec.keys import Spec
from imbgate.spec.model_kinds import ModelKind, kind_of
from imbgate.spec.spec_file import Key, SpecFile
from imbgate.spec.values import Gap
from imbgate.stats.limits import Goal, Limit
from imbgate.stats.metric_types import CountMetric, Metric
from imbgate.stats.metrics import COUNT_METRICS, METRICS, metric_named
from imbgate.stats.point_metric import PointMetric


class ThresholdRule(NamedTuple):
    """The threshold of a finished model, or of the method `tuned_threshold`."""

    kind: Literal["own", "fixed", "tuned", "point"]  # "own" leaves the decision to the model
    value: float | None = None
    objective: CountMetric | None = None  # None tunes for the gate's own limits
    in_sample: bool = False
    point: PointMetric | None = None  # rows are flagged at its operating point, and there is no threshold


class SplitRule(NamedTuple):
    kind: Literal["none", "random", "time", "column", "file", "folds"]
    test_size: float = 0
    folds: int = 1
    group: str | int | None = None
    time: str | int | None = None
    column: str | int | None = None
    test_path: str | None = None
    start: str | None = None  # as written, like the gap
    gap: str | None = None

    @property
    def is_given(self) -> bool:
        """Whether each row says for itself if it is judged, so that no other row need be seen."""
        return self.kind in ("none", "column", "file")

    @property
    def share_of_each_period(self) -> float:
        """That is judged. A budget for a whole day would go too far among a part of its rows."""
        return self.test_size if self.kind == "random" else 1

    @property
    def parsed_gap(self) -> Gap | None:
        return Gap.parse(self.gap) if self.gap else None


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
            split=_split_rule(spec, model),
            goal=Goal(limits, spec.gate.baseline_margin, spec.gate.accuracy_margin),
            metrics=_reported_metrics(spec),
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
    def prices(self) -> tuple[float, float] | None:
        """Of a miss and of a false alarm, unless either comes from a column."""
        costs = self.spec.costs
        if costs is None or isinstance(costs.miss, str) or isinstance(costs.false_alarm, str):
            return None
        return costs.miss, costs.false_alarm

    @property
    def is_weighted(self) -> bool:
        return self.spec.weight is not None or self.spec.prevalence is not None

    @property
    def has_raw_scores(self) -> bool:
        """As the spec says. A saved model may turn out to have them too."""
        return _has_raw_scores(self.spec)

    @property
    def has_entities(self) -> bool:
        return self.spec.entity is not None or self.split.group is not None

    @property
    def periods(self) -> list[str]:
        """Those that metrics such as `precision@top=100/day` go by."""
        conditions = (metric.condition for metric in self.metrics if isinstance(metric, PointMetric))
        return sorted({condition.period for condition in conditions if condition.period})

    @property
    def needs_dates(self) -> bool:
        """Whether it measures lengths of time, and does not merely put the rows in order."""
        return bool(self.periods or self.split.start or self.split.gap)

    @property
    def budgets(self) -> list[PointMetric]:
        """The metrics whose `top` is a number of rows."""
        return [
            metric
            for metric in self.metrics
            if isinstance(metric, PointMetric) and not metric.condition.is_share
        ]

    @property
    def threshold_is_chosen(self) -> bool:
        """Whether the verdict rests on a threshold that the model must then be shipped with."""
        return self.gated in (TUNED, AS_SHIPPED) and self.threshold.kind in ("fixed", "tuned")

    @property
    def needs_training_rows(self) -> bool:
        return not self.model.finished or self.threshold.kind == "tuned"

    @property
    def gated_alone(self) -> Plan:
        """For a model that is fitted: without the methods that are only compared."""
        threshold = self.threshold if self.gated == TUNED else ThresholdRule("own")
        return replace(self, methods=[self.gated], threshold=threshold)

    def fit_of(self, method: str) -> str:
        """The method whose fitted model this one uses."""
        return NAIVE if method == TUNED else method

    def slice_floors(self, column: str | int) -> list[Limit]:
        return _limits("floor", self.spec.slices[column].floors)


def limit_tables(spec: Spec) -> dict[Key, dict[str, float]]:
    """Everywhere that the spec names metrics."""
    tables: dict[Key, dict[str, float]] = {
        ("floors",): spec.floors,
        ("ceilings",): spec.ceilings,
        ("gate", "max_drop"): spec.gate.max_drop,
    }
    return tables | {("slices", column, "floors"): rule.floors for column, rule in spec.slices.items()}


def _reported_metrics(spec: Spec) -> list[Metric]:
    names = [name for name, metric in METRICS.items() if not metric.needs_costs]
    if spec.costs:
        names.append("cost")
        if isinstance(spec.costs.miss, str):  # or it would only repeat recall
            names.append("recall_by_cost")
    names += [name for limits in limit_tables(spec).values() for name in limits]
    return [metric_named(name) for name in dict.fromkeys(names)]


def _limits(kind: Literal["floor", "ceiling"], values: dict[str, float]) -> list[Limit]:
    return [Limit(kind, metric_named(name), value) for name, value in values.items()]


def _gated_method(spec: Spec, model: ModelKind) -> str:
    if model.finished:
        return AS_SHIPPED
    if spec.gate.method:
        return spec.gate.method
    if len(spec.methods) == 1:
        return spec.methods[0]
    # The user's own estimator ships with its own `predict`, unless the spec says otherwise.
    return NAIVE if model.runs_users_code and not spec.has("threshold") else TUNED


def _has_raw_scores(spec: Spec) -> bool:
    return (spec.predictions or spec.model).scale == "raw"


def _threshold_rule(spec: Spec, model: ModelKind) -> ThresholdRule:
    threshold = spec.threshold
    if threshold.value is not None:
        return ThresholdRule("fixed", threshold.value)
    if model.finished:
        if point := _point_to_judge_at(spec):
            return ThresholdRule("point", point=point)
        tunes = spec.has("threshold") or _has_raw_scores(spec)
    else:
        tunes = TUNED in spec.methods
    if not tunes:
        return ThresholdRule("own")
    objective = None if threshold.objective == "floors" else COUNT_METRICS[threshold.objective]
    return ThresholdRule("tuned", objective=objective, in_sample=threshold.tune_on == "in_sample")


def _point_to_judge_at(spec: Spec) -> PointMetric | None:
    """The first floor with a parameter, if the spec gives no threshold and no limit depends on one."""
    named = (metric_named(name) for limits in limit_tables(spec).values() for name in limits)
    has_decisions = spec.predictions is not None and spec.predictions.decision is not None
    if spec.has("threshold") or has_decisions or any(isinstance(metric, CountMetric) for metric in named):
        return None
    floors = map(metric_named, spec.floors)
    return next((metric for metric in floors if isinstance(metric, PointMetric)), None)


def _split_rule(spec: Spec, model: ModelKind) -> SplitRule:
    split = spec.split
    if split is None or (spec.predictions and not spec.has("split")):
        return SplitRule("none")
    if split.column is not None:
        return SplitRule("column", group=split.group, column=split.column)
    if split.test is not None:
        return SplitRule("file", group=split.group, test_path=split.test)
    if split.time is not None or split.start is not None or split.gap is not None:
        time = spec.time if split.time is None else split.time
        return SplitRule(
            "time", split.test_size, group=split.group, time=time, start=split.start, gap=split.gap
        )
    # A model that was fitted on some of an entity's rows would know the rest.
    group = spec.entity if split.group is None and not model.finished else split.group
    if split.folds is not None:
        return SplitRule("folds", group=group, folds=split.folds)
    return SplitRule("random", split.test_size, group=group)
