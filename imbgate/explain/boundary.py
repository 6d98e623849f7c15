"""The fitted models' own decisions over two features, with judged rows to draw on top."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from imbgate.core.arrays import Bools, Floats, Ints
from imbgate.core.table import Column, Table, TextColumn
from imbgate.core.wording import count, quoted
from imbgate.dataset.rows import Output, Rows, subsample
from imbgate.dataset.scored import MethodScores, ScoredData
from imbgate.dataset.splits import FIRST_FOLD, ClassSizes, has_both_classes
from imbgate.explain.distribution import to_log_odds
from imbgate.result.plot_data import Boundary, Line, Surface
from imbgate.spec.plan import Plan

_NEGATIVES, _POSITIVES = 700, 300
_COLUMNS, _ROWS = 96, 72  # of the grid
_EXTRA_LINES = 120
# Where the other features are held, from a typical negative row (0) to a typical positive one (1).
_HOLDS = {
    0.5: "midway between a typical {noun} and a typical other row",
    0.0: "as in a typical other row",
    1.0: "as in a typical {noun}",
    1.5: "half as far again from a typical other row as a typical {noun} is",
    2.0: "twice as far from a typical other row as a typical {noun} is",
}


@dataclass(frozen=True)
class _Section:
    """The models over two features, with every other feature held at one value."""

    names: tuple[str, str]
    held: dict[str, Column]
    predict: Callable[[Table], dict[str, Output]]
    methods: dict[str, MethodScores]

    def outputs(self, points: Line) -> dict[str, Output]:
        repeated = np.zeros(len(points.x), dtype=np.intp)
        columns = {name: column[repeated] for name, column in self.held.items()}
        return self.predict(Table(columns | dict(zip(self.names, points, strict=True))))

    def margins(self, grid: Line) -> dict[str, Floats]:
        xs, ys = np.meshgrid(grid.x, grid.y)
        outputs = self.outputs(Line(xs.ravel(), ys.ravel()))
        return {
            method: _margin(output, self.methods[method]).reshape(xs.shape)
            for method, output in outputs.items()
        }


def boundary_of(scored: ScoredData, strength: dict[str, float], plan: Plan) -> Boundary | None:
    data, predict = scored.data, scored.predict
    if predict is None or plan.spec.plot == []:
        return None
    if plan.threshold.point and plan.threshold.point.condition.period:  # each period has a line of its own
        return None
    features, judged = data.roles.features, data.fold_sizes.all_judged
    shares = _NEGATIVES / judged.negatives, _POSITIVES / judged.positives
    sample = subsample(scored.methods[plan.gated].rows, *shares, features).rows
    chosen = data.roles.plot or _best_features(
        sample.table, [name for name in strength if name not in data.date_columns]
    )
    if len(chosen) < 2:
        return None
    across, up = chosen
    is_drawn = ~np.isnan(sample.table.numbers(across)) & ~np.isnan(sample.table.numbers(up))
    rows = sample.where(is_drawn)
    if not has_both_classes(rows.positive):
        return None
    points = Line(rows.table.numbers(across), rows.table.numbers(up))
    flagged = {
        method: subsample(scores.rows, *shares, ()).rows.flagged[is_drawn]
        for method, scores in scored.methods.items()
    }
    grid = Line(
        np.linspace(*_span(points.x, rows.positive), _COLUMNS),
        np.linspace(*_span(points.y, rows.positive), _ROWS),
    )

    def section_at(hold: float) -> _Section:
        return _Section((across, up), _typical_row(rows, hold), predict, scored.methods)

    if len(features) == 2:
        hold = 0.0
        grid = _through_doubtful_points(grid, section_at(hold).margins(grid), points, flagged)
    else:
        hold = max(
            _HOLDS, key=lambda hold: _faithfulness(section_at(hold), grid, points, flagged, plan.gated)
        )
    surfaces = {
        method: Surface(margin, flagged[method]) for method, margin in section_at(hold).margins(grid).items()
    }

    caption = [_rows_shown(rows, judged, scored.noun)]
    if plan.split.kind == "folds":
        caption.append(
            "The line is the first fold's. Each mark shows what its own fold's model did, so one "
            "near the line can lie on its other side."
        )
    if not _inside(grid, points).all():
        caption.append("Outliers sit on the edge.")
    if len(features) > 2:
        caption.append(
            f"This is a slice through the model over {quoted(across)} and {quoted(up)}, with "
            f"{count(len(features) - 2, 'more feature')} held {_HOLDS[hold].format(noun=scored.noun)}. "
            "Each mark shows what the model did with the whole row, "
            "so it can lie on the other side of the line."
        )
    return Boundary((across, up), grid, points, rows.positive, surfaces, " ".join(caption))


def _rows_shown(rows: Rows, judged: ClassSizes, noun: str) -> str:
    if len(rows) == judged.rows:
        return "Every judged row is drawn."
    shown = int(rows.positive.sum())
    others = f"{len(rows) - shown:,} of {count(judged.negatives, 'other row')}"
    return f"The plot shows {shown:,} of {count(judged.positives, noun)} and {others}."


def _faithfulness(
    section: _Section, grid: Line, points: Line, flagged: dict[str, Bools], gated: str
) -> tuple[bool, int]:
    """Whether the gated boundary is in view, then how many points the lines leave on their right side."""
    flagged_share = float((section.margins(Line(grid.x[::8], grid.y[::8]))[gated] >= 0).mean())
    right = {
        method: int((output.flagged == flagged[method]).sum())
        for method, output in section.outputs(points).items()
    }
    return 0.02 < flagged_share < 0.98, sum(right.values()) + len(right) * right[gated]


def _through_doubtful_points(
    grid: Line, margins: dict[str, Floats], points: Line, flagged: dict[str, Bools]
) -> Line:
    """The drawing is exact only on the grid, so more lines go through the points that it leaves in doubt."""
    doubt = sum(_corners_against(grid, margins[method], points, flagged[method]) for method in flagged)
    doubt = np.where(_inside(grid, points), doubt, 0)
    extra = np.argsort(-doubt, kind="stable")[: min(np.count_nonzero(doubt), _EXTRA_LINES)]
    return Line(np.union1d(grid.x, points.x[extra]), np.union1d(grid.y, points.y[extra]))


def _best_features(table: Table, strongest_first: list[str]) -> list[str]:
    """The two strongest numeric features, preferring those that spread the points out."""
    spread_out, coarse = [], []
    for name in strongest_first:
        if table.is_text(name):
            continue
        values = table.numbers(name)
        _, repeats = np.unique(values[~np.isnan(values)], return_counts=True)
        if len(repeats) >= 10 and 2 * repeats.max() <= len(table):
            spread_out.append(name)
        elif len(repeats) > 1:
            coarse.append(name)
    best = (spread_out + coarse)[:2]
    return [name for name in table.columns if name in best]


def _span(values: Floats, positive: Bools) -> tuple[float, float]:
    """The range to draw: all the points, unless some lie far beyond the bulk of both classes."""
    bulk = np.array(
        [np.quantile(values[side], [0.05, 0.95], method="nearest") for side in (positive, ~positive)]
    )
    low, high = bulk.min(), bulk.max()
    room = high - low or np.ptp(values)
    low, high = values[values >= low - room].min(), values[values <= high + room].max()
    pad = (high - low) / 25 or max(abs(low), 1) / 2
    # A model may take the logarithm of an amount, so one that is never negative stays so.
    start = low if 0 <= low <= pad else low - pad
    return start, high + pad


def _typical_row(rows: Rows, hold: float) -> dict[str, Column]:
    """One row of values at which to hold the features. A category is its class's commonest."""
    held: dict[str, Column] = {}
    for name in rows.table.columns:
        column = rows.table[name]
        if isinstance(column, TextColumn):
            nearer_class = rows.positive if hold >= 0.5 else ~rows.positive
            held[name] = TextColumn(
                np.array([np.bincount(column.codes[nearer_class]).argmax()]), column.levels
            )
        elif np.isnan(column).all():
            held[name] = column[:1]
        else:
            negative, positive = _middle_value(column, ~rows.positive), _middle_value(column, rows.positive)
            wanted = negative + hold * (positive - negative)
            # The nearest value that occurs, so that a count or a code stays one.
            held[name] = column[[np.nanargmin(np.abs(column - wanted))]]
    return held


def _middle_value(column: Floats, rows: Bools) -> float:
    """Of these rows or, if they are all blank, of all."""
    known = ~np.isnan(column)
    values = column[known & rows] if (known & rows).any() else column[known]
    return float(np.sort(values)[len(values) // 2])


def _margin(output: Output, method: MethodScores) -> Floats:
    """How far each score is past the threshold. Its sign is always the model's own decision."""
    sign = np.where(output.flagged, 1.0, -1.0)
    if method.thresholds[FIRST_FOLD] is None:
        return sign
    scores, threshold = output.scores, np.array(method.thresholds[FIRST_FOLD])
    if method.scale == "probability":
        # A linear model is flat in log odds, so the line between grid points is exact.
        scores, threshold = to_log_odds(scores, 1e-12), to_log_odds(threshold, 1e-12)
    # Trees jump, and their scores often equal the threshold. Neither may pull the line onto a grid point.
    distance = np.abs(scores - threshold)
    return np.asarray(sign * np.where(distance < 1e-9, 1, distance.clip(max=4)))


def _inside(grid: Line, points: Line) -> Bools:
    within_x = (grid.x[0] <= points.x) & (points.x <= grid.x[-1])
    within_y = (grid.y[0] <= points.y) & (points.y <= grid.y[-1])
    return np.asarray(within_x & within_y)


def _corners_against(grid: Line, margin: Floats, points: Line, flagged: Bools) -> Ints:
    """How many corners of each point's grid cell have the other decision than the point."""
    column = np.searchsorted(grid.x, points.x).clip(1, len(grid.x) - 1)
    row = np.searchsorted(grid.y, points.y).clip(1, len(grid.y) - 1)
    corners = np.array([margin[row - down, column - left] >= 0 for down in (0, 1) for left in (0, 1)])
    return np.asarray((corners != flagged).sum(axis=0))
