"""The fitted models' own decisions over two features, with judged rows to draw on top."""

import numpy as np

from imbgate.core.arrays import Bools, Floats, Ints
from imbgate.core.table import Column, Table, Text
from imbgate.core.wording import count, quoted
from imbgate.dataset.scored import Output, Rows, Trial
from imbgate.dataset.subsample import thin
from imbgate.result.plot_data import Line, Plane, Surface
from imbgate.spec.keys import Spec

_NEGATIVES, _POSITIVES = 700, 300
_GRID = (96, 72)
_EXTRA_LINES = 120
# Where the other features are held, from a typical negative row (0) to a typical positive one (1).
_HOLDS = {
    0.5: "midway between a typical {noun} and a typical other row",
    0.0: "as in a typical other row",
    1.0: "as in a typical {noun}",
    1.5: "half as far again from a typical other row as a typical {noun} is",
    2.0: "twice as far from a typical other row as a typical {noun} is",
}


def build(trial: Trial, strength: dict[str, float], spec: Spec, noun: str) -> Plane | None:
    features, predict = trial.roles.features, trial.predict
    if predict is None or spec.plot == []:
        return None
    first_fold = trial.methods[spec.gated].rows.map(lambda rows: rows.where(rows.folds == 0))
    totals = first_fold.total(lambda rows: np.bincount(rows.positive, minlength=2))
    sample, _ = thin(first_fold, (_NEGATIVES / totals[0], _POSITIVES / totals[1]), features)
    names = trial.roles.plot or _telling(
        sample.table, [name for name in strength if name not in trial.roles.dated]
    )
    if len(names) < 2:
        return None
    x, y = (sample.table.numbers(name) for name in names)
    rows = sample.where(~np.isnan(x + y))
    if not 0 < rows.positive.sum() < len(rows):
        return None
    points = Line(*(rows.table.numbers(name) for name in names))
    flagged = {method: output.flagged for method, output in predict(rows.table).items()}
    grid = Line(
        *(
            np.linspace(*_span(values, rows.positive), size)
            for values, size in zip(points, _GRID, strict=True)
        )
    )

    def decide(at: Line, held: dict[str, Column]) -> dict[str, Output]:
        columns = {name: column[np.zeros(len(at.x), dtype=np.intp)] for name, column in held.items()}
        return predict(Table(columns | dict(zip(names, at, strict=True))))

    def margins(lines: Line, held: dict[str, Column]) -> dict[str, Floats]:
        xs, ys = np.meshgrid(*lines)
        outputs = decide(Line(xs.ravel(), ys.ravel()), held)
        return {
            method: _margin(output, trial, method).reshape(xs.shape) for method, output in outputs.items()
        }

    def merit(hold: float) -> tuple[bool, int]:
        """Whether the gated boundary is in view, then how many points the lines leave on their right side."""
        held = _typical(rows, hold)
        share = (margins(Line(grid.x[::8], grid.y[::8]), held)[spec.gated] >= 0).mean()
        right = {
            name: (output.flagged == flagged[name]).sum() for name, output in decide(points, held).items()
        }
        return 0.02 < share < 0.98, sum(right.values()) + len(right) * right[spec.gated]

    hold = max(_HOLDS, key=merit) if len(features) > 2 else 0.0
    surfaces = margins(grid, _typical(rows, hold))
    if len(features) == 2:
        # The drawing is exact only on the grid, so grid lines go through the points that it leaves in doubt.
        doubt = sum(_corners_against(grid, surfaces[method], points, flagged[method]) for method in flagged)
        doubt = np.where(_inside(grid, points), doubt, 0)
        extra = np.argsort(-doubt, kind="stable")[: min(np.count_nonzero(doubt), _EXTRA_LINES)]
        grid = Line(*(np.union1d(lines, values[extra]) for lines, values in zip(grid, points, strict=True)))
        surfaces = margins(grid, _typical(rows, hold))

    rare, others = np.bincount(~rows.positive)
    some = f"{rare:,} of {count(totals[1], noun)} and {others:,} of {count(totals[0], 'other row')}"
    caption = ["Every judged row is drawn." if len(rows) == totals.sum() else f"The plot shows {some}."]
    if len(trial.methods[spec.gated].thresholds) > 1:
        caption.append("The rows and the models are those of the first fold.")
    if not _inside(grid, points).all():
        caption.append("Outliers sit on the edge.")
    if len(features) > 2:
        caption.append(
            f"This is a slice through the model over {quoted(names[0])} and {quoted(names[1])}, with "
            f"{count(len(features) - 2, 'more feature')} held {_HOLDS[hold].format(noun=noun)}. Each mark "
            "shows what the model did with the whole row, so it can lie on the other side of the line."
        )
    drawn = {method: Surface(surfaces[method], flagged[method]) for method in surfaces}
    return Plane((names[0], names[1]), grid, points, rows.positive, drawn, " ".join(caption))


def _telling(table: Table, strongest: list[str]) -> list[str]:
    """The two strongest numeric features, preferring those that spread the points out."""
    numeric = {name: table.numbers(name) for name in strongest if not table.is_text(name)}
    repeats = {name: np.unique(x[~np.isnan(x)], return_counts=True)[1] for name, x in numeric.items()}
    usable = [name for name, rows in repeats.items() if len(rows) > 1]
    best = sorted(usable, key=lambda name: len(repeats[name]) < 10 or 2 * repeats[name].max() > len(table))[
        :2
    ]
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
    return low if 0 <= low <= pad else low - pad, high + pad


def _typical(rows: Rows, hold: float) -> dict[str, Column]:
    """One row of values at which to hold the features. A category is its class's commonest."""
    held: dict[str, Column] = {}
    for name in rows.table.columns:
        column = rows.table[name]
        if isinstance(column, Text):
            commonest = np.bincount(column.codes[rows.positive == (hold >= 0.5)]).argmax()
            held[name] = Text(np.array([commonest]), column.levels)
        elif (known := ~np.isnan(column)).any():
            sides = (
                column[known & side] if (known & side).any() else column[known]
                for side in (~rows.positive, rows.positive)
            )
            other, rare = (np.sort(values)[len(values) // 2] for values in sides)
            # The nearest value that occurs, so that a count or a code stays one.
            held[name] = column[[np.nanargmin(np.abs(column - (other + hold * (rare - other))))]]
        else:
            held[name] = column[:1]
    return held


def _margin(output: Output, trial: Trial, method: str) -> Floats:
    """How far each score is past the threshold. Its sign is always the model's own decision."""
    scored = trial.methods[method]
    scores, threshold = output.scores, scored.thresholds[0]
    if threshold is None:
        return np.where(output.flagged, 1.0, -1.0)
    if scored.scale == "probability":
        # A linear model is flat in log odds, so the line between grid points is exact.
        both = np.r_[scores, threshold].clip(1e-12, 1 - 1e-12)
        odds = np.log(both / (1 - both))
        scores, threshold = odds[:-1], odds[-1]
    # Trees jump, and their scores often equal the threshold. Neither may pull the line onto a grid point.
    distance = np.abs(scores - threshold)
    return np.where(distance < 1e-9, 1, distance.clip(max=4)) * np.where(output.flagged, 1, -1)


def _inside(grid: Line, points: Line) -> Bools:
    (x, y), (xs, ys) = points, grid
    return np.asarray((xs[0] <= x) & (x <= xs[-1]) & (ys[0] <= y) & (y <= ys[-1]))


def _corners_against(grid: Line, margin: Floats, points: Line, flagged: Bools) -> Ints:
    """How many corners of each point's grid cell have the other decision than the point."""
    column, row = (
        np.searchsorted(lines, values).clip(1, len(lines) - 1)
        for lines, values in zip(grid, points, strict=True)
    )
    corners = np.array([margin[row - down, column - left] >= 0 for down in (0, 1) for left in (0, 1)])
    return np.asarray((corners != flagged).sum(axis=0))
