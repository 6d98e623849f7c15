"""report.html: one page that needs no network, and no script to be read."""

from collections.abc import Mapping
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from imbgate.core import wording
from imbgate.methods.registry import AS_SHIPPED, METHODS, TUNED
from imbgate.report import plots, sentences, tables
from imbgate.report.canvas import HEIGHT, MARKS, WIDTH, Canvas
from imbgate.result.overview import Overview
from imbgate.result.plot_data import Distribution, PlotData, SliderStop
from imbgate.result.record import Check, Record
from imbgate.stats.limits import as_balanced_accuracy
from imbgate.stats.metrics import metric_named

_DESCRIPTIONS = {name: method.description for name, method in METHODS.items()}
_DESCRIPTIONS[AS_SHIPPED] = "The model as it ships. Nothing was fitted."
_COLOURS = 7  # report.css has the classes m0 to m6
_SPEC_CHARACTERS = 20_000


class _Gauge(NamedTuple):
    """A check's value beside its limit."""

    value: float
    limit: float
    end: float = 1  # of the track


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("imbgate.templates", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=lambda value: wording.printable(value) if type(value) is str else value,
    )
    environment.globals.update(
        sentences=sentences,
        tables=tables,
        gauge_of=_gauge,
        metric_named=metric_named,
        DESCRIPTIONS=_DESCRIPTIONS,
        MARKS=MARKS,
        WIDTH=WIDTH,
        HEIGHT=HEIGHT,
    )
    environment.filters.update(
        figure=wording.figure,
        limit=wording.limit_figure,
        percent=wording.percent,
        short=wording.short,
        place=_place,
        number=wording.amount,
    )
    return environment


def warm_up() -> None:
    """Do now whatever does not depend on the result."""
    for name in _templates().list_templates(("html", "css", "js")):
        _templates().get_template(name)
    plots.lines(Canvas(), [], chance=(0, 1))


class Drawn(NamedTuple):
    """A gate with its plots, ready for its own page and for an overview's."""

    record: Record
    context: dict[str, Any]


def render(gate: Drawn) -> str:
    return _templates().get_template("report.html").render(gate.context, body="gate.html", prefix="")


def render_overview(overview: Overview, gates: Mapping[str, Drawn]) -> str:
    template = _templates().get_template("gate.html")
    bodies = {name: Markup(template.render(gate.context, prefix=f"{name}.")) for name, gate in gates.items()}
    return (
        _templates().get_template("report.html").render(result=overview, bodies=bodies, body="overview.html")
    )


def draw(result: Record, plot_data: PlotData | None) -> Drawn:
    plot_data, canvas = plot_data or PlotData({}, {}, None), Canvas()
    colours = {name: _colour(name) for name in result.methods}
    counts, timeline = result.gated_method.in_the_world, plot_data.timeline
    prevalence, boundary = counts.positives / counts.rows, plot_data.boundary
    gated = plot_data.distributions.get(result.gated)
    context = dict(
        timeline=timeline,
        timeline_plot=plots.timeline(canvas, timeline) if timeline else None,
        result=result,
        gated=result.gated_method,
        noun=sentences.noun(result),
        colours=colours,
        prevalence=prevalence,
        boundary=boundary,
        boundaries={name: plots.boundary(canvas, boundary, name) for name in boundary.surfaces}
        if boundary
        else {},
        distributions=plot_data.distributions,
        histograms={name: plots.scores(canvas, found) for name, found in plot_data.distributions.items()},
        stops=[_stop(stop) for stop in gated.stops] if gated else [],
        passing=_passing_ranges(gated) if gated else [],
        spec_lines=_spec_lines(result),
        **_curve_plots(canvas, plot_data, result.gated, prevalence),
    )
    return Drawn(result, context)


def _colour(method: str) -> int:
    """A method has the same colour in every report."""
    return list(METHODS).index(TUNED if method == AS_SHIPPED else method) % _COLOURS


def _curve_plots(canvas: Canvas, plot_data: PlotData, gated: str, prevalence: float) -> dict[str, object]:
    drawn: dict[str, object] = dict.fromkeys(("roc", "precision_recall", "reliability"))
    gated_last = sorted(plot_data.curves, key=lambda method: method == gated)  # so that it lies on top
    curves = [(_colour(method), plot_data.curves[method]) for method in gated_last]
    if curves:
        drawn["roc"] = plots.lines(canvas, [(colour, found.roc) for colour, found in curves], chance=(0, 1))
        drawn["precision_recall"] = plots.lines(
            canvas,
            [(colour, found.precision_recall) for colour, found in curves],
            chance=(prevalence, prevalence),
        )
    if calibrated := [(colour, found.reliability) for colour, found in curves if found.reliability]:
        drawn["reliability"] = plots.reliability(canvas, calibrated)
    return drawn


def _spec_lines(result: Record) -> list[str]:
    if result.provenance is None:
        return []
    text = yaml.safe_dump(
        result.provenance.spec, sort_keys=False, allow_unicode=True, default_flow_style=None, width=80
    )
    return text[:_SPEC_CHARACTERS].splitlines()


def _gauge(check: Check) -> _Gauge | None:
    if check.value is None or check.value.value is None or check.limit is None:
        return None
    if check.kind == "baseline":  # in the terms of its sentence
        return _Gauge(as_balanced_accuracy(check.value.value), round(as_balanced_accuracy(check.limit), 12))
    if check.metric and metric_named(check.metric).in_money:  # no upper end, so a little past the interval
        return _Gauge(check.value.value, check.limit, end=1.15 * max(check.value.high or 0, check.limit) or 1)
    return _Gauge(check.value.value, check.limit)


def _place(share: float | None) -> str:
    return f"{100 * min(max(share or 0, 0), 1):.4g}%"


def _stop(stop: SliderStop) -> dict[str, Any]:
    """All that the slider shows at one stop, ready to be put in place: the script computes nothing."""
    c = stop.confusion
    cells = {"tp": c.positives, "fn": c.positives, "fp": c.negatives, "tn": c.negatives}
    shares = {cell: getattr(c, cell) / total for cell, total in cells.items()}
    shown = {cell: wording.amount(getattr(c, cell)) for cell in cells} | {
        f"{cell}_share": wording.percent(share) for cell, share in shares.items()
    }
    shown |= {name: wording.figure(value) for name, value in stop.metrics.items()}
    shown["threshold"] = "as judged" if stop.threshold is None else f"{stop.threshold:.8g}"
    shown["limits"] = "meets the limits" if stop.meets_limits else "misses the limits"
    return {
        "text": shown,
        "place": {
            name: None if value is None else _place(value)
            for name, value in (shares | stop.metrics | {"threshold": stop.position}).items()
        },
    }


def _passing_ranges(found: Distribution) -> list[tuple[float, float]]:
    """The stretches of the score axis between neighbouring stops that both meet the limits."""
    ranges = []
    placed = [(stop.position, stop.meets_limits) for stop in found.stops if stop.position is not None]
    for meets_limits, stretch in groupby(placed, key=lambda pair: pair[1]):
        if meets_limits:
            positions = [position for position, _ in stretch]
            ranges.append((positions[0], positions[-1]))
    return ranges
