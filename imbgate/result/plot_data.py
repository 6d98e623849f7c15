"""The numbers behind the report's plots. They hold rows' values, so they are no part of results.json."""

from dataclasses import dataclass
from typing import NamedTuple

from imbgate.core.arrays import Bools, Floats
from imbgate.result.record import WeightedConfusion


class Line(NamedTuple):
    x: Floats
    y: Floats


@dataclass(frozen=True)
class Curves:
    roc: Line
    precision_recall: Line
    reliability: Line | None


@dataclass(frozen=True)
class SliderStop:
    """One position of the threshold slider. `position` runs from 0 to 1 along the score axis."""

    threshold: float | None
    position: float | None
    confusion: WeightedConfusion
    metrics: dict[str, float | None]
    meets_limits: bool


@dataclass(frozen=True)
class Distribution:
    """A method's scores: each class's rows in equal bins along the score axis."""

    log_odds: bool
    span: tuple[float, float]
    ticks: list[tuple[float, str]]  # for log odds
    positives: Floats
    negatives: Floats
    stops: list[SliderStop]
    gated_stop: int


@dataclass(frozen=True)
class Surface:
    """One method over the grid: `margin` is at least 0 where it flags, with a row for each y."""

    margin: Floats
    flagged: Bools


@dataclass(frozen=True)
class Boundary:
    """The methods' decisions over two features, with judged rows to draw on top."""

    names: tuple[str, str]
    grid: Line
    points: Line
    positive: Bools
    surfaces: dict[str, Surface]
    caption: str


@dataclass(frozen=True)
class Timeline:
    """The gated method in each step of the judged time. An undefined value is NaN."""

    column: str
    step: str  # as in "week"
    names: list[str]
    recall: Floats
    precision: Floats


@dataclass(frozen=True)
class PlotData:
    curves: dict[str, Curves]
    distributions: dict[str, Distribution]
    boundary: Boundary | None
    timeline: Timeline | None = None
