"""The report's plots."""

from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from matplotlib.ticker import MaxNLocator

from imbgate.report.canvas import Canvas
from imbgate.result.plot_data import Boundary, Distribution, Line, Timeline

Ticks = list[tuple[float, str]]  # each from 0 to 1 along its axis

_UNIT = (0.0, 1.0)
_SHARES: Ticks = [(0, "0"), (0.25, "0.25"), (0.5, "0.5"), (0.75, "0.75"), (1, "1")]
_RECALL_COLOUR, _PRECISION_COLOUR = 4, 5
_TIME_TICKS = 4  # as many dates as fit across a phone
_UNITS = ((1e9, "G"), (1e6, "M"), (1e3, "k"))
# The page stays under 500 kB however many methods share it.
_ALL_BOUNDARY_PLOTS_BYTES, _MARKS_BYTES, _REGION_BYTES = 390_000, 25_000, 40_000


class Plot(NamedTuple):
    paths: Markup
    x_ticks: Ticks
    y_ticks: Ticks


def _ticks(low: float, high: float) -> Ticks:
    values = [
        value for value in MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high) if low <= value <= high
    ]
    size, suffix = next((unit for unit in _UNITS if high - low >= 5 * unit[0]), (1, ""))
    return [
        ((value - low) / (high - low), f"{value / size:.8g}{suffix}" if value else "0") for value in values
    ]


def boundary(canvas: Canvas, found: Boundary, method: str) -> Plot:
    surface = found.surfaces[method]
    x, y = ((float(lines[0]), float(lines[-1])) for lines in found.grid)
    room = min(_REGION_BYTES, _ALL_BOUNDARY_PLOTS_BYTES / len(found.surfaces) - _MARKS_BYTES)
    for stride in (1, 2, 3, 4, 8):  # a ragged boundary is drawn more coarsely, to keep the page small
        columns, rows = (np.unique(np.r_[: len(lines) : stride, len(lines) - 1]) for lines in found.grid)
        margin = surface.margin[np.ix_(rows, columns)]
        canvas.axes.contourf(
            found.grid.x[columns], found.grid.y[rows], margin, levels=[0, np.abs(margin).max() + 1]
        ).set_gid("flagged")
        paths = canvas.take(x, y)
        if len(paths) <= room:
            break
    positive, flagged = found.positive, surface.flagged
    xs, ys = found.points.x.clip(*x), found.points.y.clip(*y)
    for outcome, kept in (
        ("tn", ~positive & ~flagged),
        ("fp", ~positive & flagged),
        ("tp", positive & flagged),
        ("fn", positive & ~flagged),
    ):
        paths += canvas.marks(outcome, xs[kept], ys[kept])
    return Plot(paths, _ticks(*x), _ticks(*y))


def scores(canvas: Canvas, found: Distribution) -> Plot:
    """Positives above the line and the others below it, each class to its own scale."""
    edges = np.linspace(0, 1, len(found.positives) + 1)
    for name, counts, side in (("rare", found.positives, 1), ("other", found.negatives, -1)):
        # A bin with any row at all is tall enough to see.
        heights = np.where(counts > 0, np.maximum(counts / counts.max(), 0.03), 0)
        canvas.axes.fill_between(np.repeat(edges, 2)[1:-1], np.repeat(side * heights, 2), gid=name)
    return Plot(canvas.take(_UNIT, (-1.1, 1.1)), found.ticks or _ticks(*found.span), [])


def lines(canvas: Canvas, drawn: list[tuple[int, Line]], chance: tuple[float, float]) -> Plot:
    """Each method's curve in its colour, over the straight line that guessing would give."""
    canvas.axes.plot(_UNIT, chance, gid="chance")
    for colour, line in drawn:
        canvas.axes.plot(*line, gid=f"line m{colour}")
    return Plot(canvas.take(_UNIT, _UNIT), _SHARES, _SHARES)


def timeline(canvas: Canvas, found: Timeline) -> tuple[Plot, list[tuple[int, Line]]]:
    """Recall, then precision. Also their points, as one between two undefined values has no line."""
    across = (np.arange(len(found.names)) + 0.5) / len(found.names)
    points = []
    for colour, values in ((_RECALL_COLOUR, found.recall), (_PRECISION_COLOUR, found.precision)):
        canvas.axes.plot(across, values, gid=f"line m{colour}")
        points.append((colour, Line(across[~np.isnan(values)], values[~np.isnan(values)])))
    stride = -(-len(found.names) // _TIME_TICKS)
    ticks = list(zip(across.tolist(), found.names, strict=True))[stride // 2 :: stride]
    return Plot(canvas.take(_UNIT, _UNIT), ticks, _SHARES), points


def reliability(canvas: Canvas, curves: list[tuple[int, Line]]) -> tuple[Plot, list[tuple[int, Line]]]:
    """On square-root axes, which give room to the small probabilities of a rare class. Also the points."""
    points = [(colour, Line(np.sqrt(line.x), np.sqrt(line.y))) for colour, line in curves]
    ticks: Ticks = [(share**0.5, f"{share:.0%}") for share in (0, 0.02, 0.1, 0.25, 0.5, 1)]
    return lines(canvas, points, _UNIT)._replace(x_ticks=ticks, y_ticks=ticks), points
