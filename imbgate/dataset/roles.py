"""What each column is for."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum

from imbgate.core.errors import Place, Problem, Problems
from imbgate.core.wording import quoted
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.schema import Schema
from imbgate.dataset.times import with_times
from imbgate.result.findings import FINDING_KINDS
from imbgate.spec.plan import Plan
from imbgate.spec.spec_file import Key

FindColumn = Callable[[str | int, Place], str]  # the column that a spec means by a name or a position


class Exclusion(StrEnum):
    """Why a column is no feature."""

    IGNORED = "listed under ignore"
    NOT_LISTED = "not listed under features"
    SPLIT = "used by the split"
    ID = "the id"
    WEIGHT = "the weight"
    ENTITY = "the entity"
    TIME = "the time"
    OTHER_LABEL = "another gate's label"
    UNUSED = "not used by the model"
    DATES = "dates"
    EMPTY = "empty"
    CONSTANT = "one value in every row"
    IDENTIFIER = "identifies the rows"
    FREE_TEXT = "free text, which the model does not read"
    ROW_NUMBER = "numbers the rows"


@dataclass(frozen=True)
class Hints:
    """Columns that may have a role which the spec does not give them."""

    sides: tuple[str, ...] = ()  # may say which rows trained the model
    weights: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()
    times: tuple[str, ...] = ()
    digests: dict[str, str] = field(default_factory=dict)  # of first cells, to know the rows again by


@dataclass(frozen=True)
class Roles:
    label: str
    score: str | None = None
    decision: str | None = None
    id: str | None = None
    weight: str | None = None
    miss_cost: str | None = None
    false_alarm_cost: str | None = None
    entity: str | None = None
    time: str | None = None
    split_group: str | None = None
    split_time: str | None = None
    split_column: str | None = None  # says train or test
    slices: dict[str, str | int] = field(default_factory=dict)  # each with the spec's name for it
    plot: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    other_labels: list[str] = field(default_factory=list)  # of the spec's other gates
    features: list[str] = field(default_factory=list)
    features_are_named: bool = False  # by the spec or the model, and so were not screened for identifiers
    left_out: dict[str, Exclusion] = field(default_factory=dict)
    accepted: list[str] = field(default_factory=list)  # the columns under `gate.accept`
    hints: Hints = field(default_factory=Hints)

    @property
    def for_split(self) -> list[str]:
        return _given(self.split_group, self.split_time, self.split_column)

    @property
    def times(self) -> list[str]:
        return _given(self.time, self.split_time)

    @property
    def amounts(self) -> list[str]:
        return _given(self.weight, self.miss_cost, self.false_alarm_cost)

    @property
    def always_text(self) -> list[str]:
        return _given(self.decision, self.entity, self.split_group, self.split_column)

    @property
    def reserved(self) -> dict[str, Exclusion]:
        """The columns that are no features by default. Of two reasons for one, the later holds."""
        reasons = [(name, Exclusion.OTHER_LABEL) for name in self.other_labels]
        own = [
            (self.id, Exclusion.ID),
            (self.weight, Exclusion.WEIGHT),
            (self.entity, Exclusion.ENTITY),
            (self.time, Exclusion.TIME),
        ]
        reasons += [(name, reason) for name, reason in own if name]
        return dict(reasons) | dict.fromkeys(self.for_split, Exclusion.SPLIT)

    @property
    def never_features(self) -> dict[str, str]:
        """They come from how the data was put together, and often give the label away."""
        named = {self.id: "the id", self.weight: "the weight", self.label: "the label"}
        return {name: noun for name, noun in named.items() if name}

    @property
    def columns(self) -> list[str]:
        """All that must be read, but for the id."""
        own = (self.label, self.score, self.decision, self.entity, self.time)
        return _given(*own, *self.amounts, *self.for_split, *self.slices, *self.features)

    @property
    def only_hinted(self) -> list[str]:
        """They are read too, but no cell of theirs is refused."""
        hints, needed = self.hints, set(self.columns)
        hinted = _given(*hints.sides, *hints.weights, *hints.entities, *hints.times)
        return [name for name in hinted if name not in needed]


def _given(*names: str | None) -> list[str]:
    return list(dict.fromkeys(name for name in names if name))


def assign_roles(plan: Plan, column: FindColumn, other_labels: Iterable[str | int] = ()) -> Roles:
    """Find the columns that the spec names, and report all that are wrong together."""
    finder, spec, split = _Finder(plan, column), plan.spec, plan.split
    predictions = spec.predictions if spec.predictions and not spec.predictions.file else None
    has_second_file = bool(spec.predictions and spec.predictions.file)
    costs = {key: value for key, value in spec.costs or () if isinstance(value, str)}
    label = finder.claim(spec.label, "label") or ""
    score = finder.claim(predictions.score, "predictions", "score") if predictions else None
    decision = finder.claim(predictions.decision, "predictions", "decision") if predictions else None
    entity, time = finder.claim(spec.entity, "entity"), finder.claim(spec.time, "time")
    split_group = finder.claim(split.group, "split", "group", unless=entity)
    split_time = finder.claim(split.time, "split", "time", unless=time)
    entity, time = entity or split_group, time or split_time
    roles = Roles(
        label,
        score,
        decision,
        id=finder.claim(spec.id, "id", unless=time),
        weight=finder.claim(spec.weight, "weight"),
        miss_cost=finder.find(costs.get("miss"), "costs", "miss"),
        false_alarm_cost=finder.find(costs.get("false_alarm"), "costs", "false_alarm"),
        entity=entity,
        time=time,
        split_group=split_group,
        split_time=split_time,
        split_column=finder.claim(split.column, "split", "column"),
        features=finder.find_all(spec.features, "features"),
        features_are_named=bool(spec.features),
        ignored=finder.find_all(spec.ignore, "ignore", may_lack=lambda _: has_second_file),
        other_labels=_Finder(plan, column).find_all(
            list(other_labels), "label"
        ),  # which may be in other files
        categorical=finder.find_all(spec.categorical, "categorical"),
        accepted=finder.find_all(spec.gate.accept, "gate", "accept", may_lack=FINDING_KINDS.__contains__),
        plot=finder.find_all(spec.plot, "plot"),
        slices={
            name: written for written in spec.slices if (name := finder.find(written, "slices", written))
        },
    )
    problems = finder.problems
    clashes = dict.fromkeys(roles.ignored, "also under `ignore`") | roles.never_features
    for name in roles.features:
        if name in clashes:
            problems.append(
                Problem(
                    plan.at("features"), f"{quoted(name)} is {clashes[name]}", "Take it out of `features`."
                )
            )
    if roles.id and roles.id in (roles.miss_cost, roles.false_alarm_cost):
        problems.append(
            Problem(plan.at("costs"), f"{quoted(roles.id)} is already `id`", "Name another column.")
        )
    if roles.id in roles.slices and roles.id != time:
        cause = f"{quoted(roles.id)} is the id, and its values would be printed in the report"
        problems.append(Problem(plan.at("slices"), cause, "Slice by a coarser column."))
    if len(roles.slices) < len(spec.slices) and not problems:
        problems.append(Problem(plan.at("slices"), "one column is named twice", "Keep one."))
    problems.raise_any()
    return roles


def schema_for(roles: Roles, dataset: Dataset) -> Schema:
    """The first guess, with the kinds that the roles settle."""
    categorical = {*roles.categorical, *roles.always_text} - {roles.score, roles.weight, *roles.times}
    schema = (
        Schema.guess(dataset).with_categorical(categorical).with_numeric(_given(roles.score, *roles.amounts))
    )
    for name in roles.times:
        schema = with_times(schema, name, dataset, dataset.plan.needs_dates)
    return schema


class _Finder:
    """Looks up columns, and keeps its problems for later."""

    def __init__(self, plan: Plan, column: FindColumn) -> None:
        self.problems = Problems()
        self._plan, self._column = plan, column
        self._claimed: dict[str, Key] = {}

    def find(self, reference: str | int | None, *key: str | int) -> str | None:
        if reference is not None:
            with self.problems.collecting():
                return self._column(reference, self._plan.at(*key))
        return None

    def find_all(
        self,
        references: list[str | int] | None,
        *key: str,
        may_lack: Callable[[str | int], bool] = lambda _: False,
    ) -> list[str]:
        """A reference that `may_lack` a column can mean something else."""
        lenient = _Finder(self._plan, self._column)
        found = (
            (lenient if may_lack(reference) else self).find(reference, *key, index)
            for index, reference in enumerate(references or ())
        )
        return list(dict.fromkeys(name for name in found if name))

    def claim(self, reference: str | int | None, *key: str, unless: str | None = None) -> str | None:
        """For a role that no other such role may share a column with, but for `unless`."""
        name = self.find(reference, *key)
        if name and name != unless and self._claimed.setdefault(name, key) != key:
            cause = f"{quoted(name)} is already `{'.'.join(map(str, self._claimed[name]))}`"
            self.problems.append(Problem(self._plan.at(*key), cause, "Name another column."))
        return name
