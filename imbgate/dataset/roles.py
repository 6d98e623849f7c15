"""What each column is for."""

from dataclasses import dataclass, field
from enum import StrEnum

from imbgate.core.errors import Problem, Problems
from imbgate.core.wording import quoted
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.schema import Schema
from imbgate.dataset.times import with_times
from imbgate.spec.spec_file import Key


class Exclusion(StrEnum):
    """Why a column is no feature."""

    IGNORED = "listed under ignore"
    NOT_LISTED = "not listed under features"
    SPLIT = "used by the split"
    UNUSED = "not used by the model"
    DATES = "dates"
    EMPTY = "empty"
    CONSTANT = "one value in every row"
    IDENTIFIER = "identifies the rows"
    ROW_NUMBER = "numbers the rows"


@dataclass(frozen=True)
class Roles:
    label: str
    score: str | None = None
    decision: str | None = None
    group: str | None = None
    time: str | None = None
    split_column: str | None = None  # says train or test
    slices: dict[str, str | int] = field(default_factory=dict)  # each with the spec's name for it
    plot: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    features_are_named: bool = False  # by the spec or the model, and so were not screened for identifiers
    left_out: dict[str, Exclusion] = field(default_factory=dict)

    @property
    def for_split(self) -> list[str]:
        return [name for name in (self.group, self.time, self.split_column) if name]

    @property
    def columns(self) -> list[str]:
        """All that must be read."""
        names = [self.label, self.score, self.decision, *self.for_split, *self.slices, *self.features]
        return list(dict.fromkeys(name for name in names if name))


def assign_roles(dataset: Dataset) -> Roles:
    """Find the columns that the spec names, and report all that are wrong together."""
    plan, finder = dataset.plan, _Finder(dataset)
    spec, split, predictions = plan.spec, plan.split, plan.spec.predictions
    roles = Roles(
        label=finder.claim(spec.label, "label") or "",
        score=finder.claim(predictions.score, "predictions", "score") if predictions else None,
        decision=finder.claim(predictions.decision, "predictions", "decision") if predictions else None,
        group=finder.claim(split.group, "split", "group"),
        time=finder.claim(split.time, "split", "time"),
        split_column=finder.claim(split.column, "split", "column"),
        features=finder.find_all(spec.features, "features"),
        features_are_named=bool(spec.features),
        ignored=finder.find_all(spec.ignore, "ignore"),
        categorical=finder.find_all(spec.categorical, "categorical"),
        plot=finder.find_all(spec.plot, "plot"),
        slices={
            name: written for written in spec.slices if (name := finder.find(written, "slices", written))
        },
    )
    problems = finder.problems
    for name in roles.features:
        if name == roles.label or name in roles.ignored:
            clash = "the label" if name == roles.label else "also under `ignore`"
            problems.append(
                Problem(plan.at("features"), f"{quoted(name)} is {clash}", "Take it out of `features`.")
            )
    if len(roles.slices) < len(spec.slices) and not problems:
        problems.append(Problem(plan.at("slices"), "one column is named twice", "Keep one."))
    problems.raise_any()
    return roles


def schema_for(roles: Roles, dataset: Dataset) -> Schema:
    """The first guess, with the kinds that the roles settle."""
    categorical = {*roles.categorical, roles.decision, roles.group, roles.split_column} - {
        roles.score,
        roles.time,
    }
    schema = Schema.guess(dataset).with_categorical(name for name in categorical if name)
    if roles.score:
        schema = schema.with_numeric([roles.score])
    if roles.time:
        schema = with_times(schema, roles.time, dataset)
    return schema


class _Finder:
    """Looks up columns, and keeps its problems for later."""

    def __init__(self, dataset: Dataset) -> None:
        self.problems = Problems()
        self._dataset = dataset
        self._claimed: dict[str, Key] = {}

    def find(self, reference: str | int | None, *key: str | int) -> str | None:
        if reference is not None:
            with self.problems.collecting():
                return self._dataset.column(reference, self._dataset.plan.at(*key))
        return None

    def find_all(self, references: list[str | int] | None, key: str) -> list[str]:
        found = (self.find(reference, key, index) for index, reference in enumerate(references or ()))
        return list(dict.fromkeys(name for name in found if name))

    def claim(self, reference: str | int | None, *key: str) -> str | None:
        """For a role that no other such role may share a column with."""
        name = self.find(reference, *key)
        if name and self._claimed.setdefault(name, key) != key:
            cause = f"{quoted(name)} is already `{'.'.join(map(str, self._claimed[name]))}`"
            self.problems.append(Problem(self._dataset.plan.at(*key), cause, "Name another column."))
        return name
