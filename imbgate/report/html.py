"""report.html: one page that needs no network, and no script to be read."""

from functools import cache
from itertools import pairwise
from typing import Any

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from imbgate.core import wording as text
from imbgate.report import plots, words
from imbgate.report.canvas import HEIGHT, MARKS, WIDTH, Canvas
from imbgate.result.plot_data import Distribution, Exhibits, Stop
from imbgate.result.record import Result
from imbgate.stats.metrics import METRICS

METHODS = {
    "naive": "Fitted on the rows as they are, and deciding by the model's own rule.",
    "oversample": "Rare training rows are repeated until the classes are equal.",
    "undersample": "Common training rows are dropped until the classes are equal.",
    "class_weight": "A mistake on a rare row counts for more, so that the classes weigh the same.",
    "tuned_threshold": "The naive model, flagging from another score upward.",
    "smote": "New rare rows are made up between real ones until the classes are equal.",
    "model": "The model as it ships. Nothing was fitted.",
}


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("imbgate.templates", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=lambda value: text.printable(value) if type(value) is str else value,
    )
    environment.globals.update(
        words=words, METRICS=METRICS, METHODS=METHODS, MARKS=MARKS, WIDTH=WIDTH, HEIGHT=HEIGHT
    )
    environment.filters.update(
        figure=text.figure,
        limit=text.limit_figure,
        percent=text.percent,
        short=text.short,
        place=_place,
        number="{:,}".format,
    )
    return environment


def warm_up() -> None:
    """Do now whatever does not depend on the result."""
    for name in _templates().list_templates(("html", "css", "js")):
        _templates().get_template(name)
    plots.lines(Canvas(), {}, (0, 1))


def render(result: Result) -> str:
    exhibits, canvas = result.exhibits or Exhibits({}, {}, None), Canvas()
    numbers = {name: list(METHODS).index(name) for name in result.methods}  # each has its own colour
    # The gated method is drawn last, on top.
    curves = {
        numbers[name]: exhibits.curves[name] for name in sorted(exhibits.curves, key=result.gated.__eq__)
    }
    prevalence, plane = result.test.positives / result.test.rows, exhibits.plane
    gated = exhibits.distributions.get(result.gated)
    calibrated = any(found.reliability for found in curves.values())
    repeat = result.provenance and yaml.safe_dump(
        result.provenance.spec, sort_keys=False, allow_unicode=True, default_flow_style=None, width=80
    )
    return (
        _templates()
        .get_template("report.html")
        .render(
            result=result,
            gated=result.gated_method,
            noun=words.noun(result),
            numbers=numbers,
            prevalence=prevalence,
            plane=plane,
            boundaries={name: plots.boundary(canvas, plane, name) for name in plane.surfaces}
            if plane
            else {},
            distributions=exhibits.distributions,
            histograms={name: plots.scores(canvas, found) for name, found in exhibits.distributions.items()},
            stops=[_stop(stop) for stop in gated.stops] if gated else [],
            passing=_passing_ranges(gated) if gated else [],
            roc=plots.lines(canvas, {n: found.roc for n, found in curves.items()}, (0, 1))
            if curves
            else None,
            precision_recall=plots.lines(
                canvas, {n: found.precision_recall for n, found in curves.items()}, (prevalence, prevalence)
            )
            if curves
            else None,
            reliability=plots.reliability(canvas, curves) if calibrated else None,
            spec_lines=(repeat or "")[:20_000].splitlines(),
        )
    )


def _place(share: float | None) -> str:
    return f"{100 * min(max(share or 0, 0), 1):.4g}%"


def _stop(stop: Stop) -> dict[str, Any]:
    """All that the slider shows at one stop, ready to be put in place: the script computes nothing."""
    c = stop.confusion
    cells = {"tp": c.positives, "fn": c.positives, "fp": c.negatives, "tn": c.negatives}
    shares = {cell: getattr(c, cell) / total for cell, total in cells.items()}
    shown = {cell: f"{getattr(c, cell):,}" for cell in cells} | {
        f"{cell}_share": text.percent(share) for cell, share in shares.items()
    }
    shown |= {name: text.figure(value) for name, value in stop.metrics.items()}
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
    placed = [(stop.position, stop.meets_limits) for stop in found.stops if stop.position is not None]
    ranges: list[tuple[float, float]] = []
    for (_, before), (position, meets) in pairwise([(0.0, False), *placed]):
        if meets:
            ranges.append((ranges.pop()[0] if before else position, position))
    return ranges
