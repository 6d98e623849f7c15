"""Mistakes that lie between keys, or that depend on which metric a number belongs to."""

import codecs
import re
from collections.abc import Callable, Iterator

from imbgate.core.errors import Problem
from imbgate.core.wording import listing, quoted
from imbgate.methods.registry import AS_SHIPPED, TUNED
from imbgate.spec.model_kinds import FACTORY, MODEL_KINDS, SAVED, kinds_named
from imbgate.spec.plan import Plan, limit_tables
from imbgate.spec.spec_file import Key
from imbgate.stats.metrics import metric_named
from imbgate.stats.point_metric import PointMetric

Mistakes = Iterator[tuple[Key, str, str]]  # each with its key, its cause and its remedy

_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_DELIMITER = re.compile(r'tab|\\t|[^"\r\n\0]')
_FUNCTION = re.compile(r"[^.\0].*:\w+|\..*\.py:\w+")


def contradictions(plan: Plan, broken: set[str]) -> Iterator[Problem]:
    """A rule is skipped if a key that it reads has a mistake of its own."""
    for rule, reads in _RULES.items():
        if not broken.intersection(reads):
            for key, cause, remedy in rule(plan):
                yield Problem(plan.at(*key), cause, remedy)


def _ranges(plan: Plan) -> Mistakes:
    for key, limits in limit_tables(plan.spec).items():
        for name, value in limits.items():
            metric = metric_named(name)
            if value > 1 and not metric.in_money:
                remedy = f"For {value:g}%, write {value / 100:g}." if value <= 100 else "Write 0 to 1."
                yield (*key, name), f"{name} is never above 1, so {value:g} cannot be its limit", remedy
            elif key[-1] == "floors" and metric.lower_is_better and not metric.allows_floor:
                yield (*key, name), f"a lower {name} is better, so it takes no floor", "Use `ceilings`."


def _crossed_limits(plan: Plan) -> Mistakes:
    for name, ceiling in plan.spec.ceilings.items():
        if plan.spec.floors.get(name, 0) > ceiling:
            yield ("ceilings", name), f"the ceiling on {name} is below its floor", "Correct one of them."


def _costs(plan: Plan) -> Mistakes:
    if plan.spec.costs:
        if plan.prices == (0, 0):
            yield ("costs",), "both costs are 0, so every model is free", "Give a price above 0."
        return
    named = {(*key, name): name for key, limits in limit_tables(plan.spec).items() for name in limits}
    if plan.spec.threshold.objective != "floors":
        named["threshold", "objective"] = plan.spec.threshold.objective
    for key, name in named.items():
        if metric_named(name).needs_costs:
            yield key, f"`{name}` needs the price of each mistake", "Add `costs: {miss: 20, false_alarm: 1}`."


def _weights(plan: Plan) -> Mistakes:
    if plan.spec.weight is not None and plan.spec.prevalence is not None:
        yield ("prevalence",), "`weight` and `prevalence` each say how the rows were sampled", "Keep one."


def _periods(plan: Plan) -> Mistakes:
    if plan.spec.time is not None or plan.split.time is not None:
        return
    for key, limits in limit_tables(plan.spec).items():
        for metric in map(metric_named, limits):
            if isinstance(metric, PointMetric) and metric.condition.period:
                yield (*key, metric.name), f"`{metric.name}` needs each row's time", "Add `time: COLUMN`."


def _paths(plan: Plan) -> Mistakes:
    paths: dict[Key, str | None] = {
        ("dataset", "path"): plan.spec.dataset.path,
        ("split", "test"): plan.split.test_path,
    }
    if plan.spec.predictions and plan.spec.predictions.file:
        paths["predictions", "file"] = plan.spec.predictions.file.path
    for kind in MODEL_KINDS:
        if kind.key and kind.names == "file":
            paths["model", kind.key] = kind.value(plan.spec)
    for key, path in paths.items():
        if path and _URL.match(path):
            yield key, "this is a URL, and imbgate reads local files only", "Download it in an earlier step."
        elif path and "\0" in path:
            yield key, "a path cannot hold a NUL character", "Remove it."


def _dialect(plan: Plan) -> Mistakes:
    predictions = plan.spec.predictions
    sections = {
        ("dataset",): plan.spec.dataset,
        ("predictions", "file"): predictions.file if predictions else None,
    }
    for key, files in sections.items():
        if files and files.delimiter is not None and not _DELIMITER.fullmatch(files.delimiter):
            yield (
                (*key, "delimiter"),
                "a delimiter is one character",
                'Write it in quotes, as in ";", or `tab`.',
            )
        if files and files.encoding is not None and not _is_text_encoding(files.encoding):
            yield (*key, "encoding"), f"unknown encoding {quoted(files.encoding)}", "Try `utf-8` or `cp1252`."


def _is_text_encoding(name: str) -> bool:
    try:
        "".encode(codecs.lookup(name).name)
    except (LookupError, ValueError):
        return False
    return True


def _model(plan: Plan) -> Mistakes:
    model, named = plan.spec.model, kinds_named(plan.spec)
    if len(named) != 1:
        choices = ["a built-in name", *(f"`{kind.key}`" for kind in MODEL_KINDS if kind.runs_users_code)]
        yield ("model",), f"`model` takes exactly one of {listing(choices)}", "Keep one."
    for kind in named:
        if kind.key and kind.names == "function" and not _FUNCTION.fullmatch(kind.value(plan.spec) or ""):
            cause = f"`model.{kind.key}` is a file or module, a colon and a function"
            yield (
                ("model", kind.key),
                cause,
                f"Write `{'score.py:score' if kind.finished else 'train.py:build'}`.",
            )
    for key in ("positive", "trusted"):
        if model.has(key) and not model.file:
            yield ("model", key), f"`model.{key}` is for a saved model", "Remove it."
    if model.has("scale") and not (model.file or model.predict):
        yield ("model", "scale"), "`model.scale` is for a function or a saved model", "Remove it."


def _predictions(plan: Plan) -> Mistakes:
    spec, predictions = plan.spec, plan.spec.predictions
    if predictions is None:
        return
    if (predictions.score is None) == (predictions.decision is None):
        yield ("predictions",), "`predictions` takes exactly one of `score` and `decision`", "Keep one."
    if predictions.decision is not None and (spec.has("threshold") or predictions.scale == "raw"):
        yield ("predictions",), "decisions have no threshold or scale", "Remove it, or give a `score` column."
    for key in ("model", "features"):
        if spec.has(key):
            yield (key,), f"`{key}` has no effect on `predictions`", "Remove one of them."


def _join(plan: Plan) -> Mistakes:
    if plan.spec.predictions and plan.spec.predictions.file and plan.spec.id is None:
        cause = "a second file is joined by each row's id"
        yield ("predictions", "file"), cause, "Add `id: COLUMN`, which both files must have."


def _plot(plan: Plan) -> Mistakes:
    columns = plan.spec.plot
    if columns and (plan.spec.predictions or len(columns) != 2 or columns[0] == columns[1]):
        yield ("plot",), "`plot` takes two different features of a model", "Name two, or remove it."


def _methods(plan: Plan) -> Mistakes:
    spec = plan.spec
    if plan.model.finished:
        cause = "a finished model is judged as it is, by no other method"
        if spec.has("methods"):
            yield ("methods",), cause, "Remove the key."
        elif spec.gate.method not in (None, AS_SHIPPED):
            yield ("gate", "method"), cause, "Remove the key."
        return
    if len(set(plan.methods)) < len(plan.methods):
        yield ("methods",), "a method is listed twice", "Keep one."
    if plan.gated not in plan.methods:
        remedy = f"Set `gate.method` to {listing(plan.methods, last='or')}."
        if spec.gate.method:
            yield ("gate", "method"), f"the gated method {quoted(plan.gated)} is not in `methods`", remedy
        else:
            yield ("methods",), "the spec does not say which of these methods is gated", remedy
    if spec.has("threshold") and TUNED not in plan.methods:
        yield ("threshold",), f"`threshold` sets only `{TUNED}`", "Add that to `methods`, or remove this."


def _threshold(plan: Plan) -> Mistakes:
    spec, value = plan.spec, plan.threshold.value
    if value is not None:
        if spec.threshold.has("objective") or spec.threshold.has("tune_on"):
            yield ("threshold",), "a fixed threshold is not tuned", "Keep the number or the objective."
        # What a user's own estimator gives is not known until it runs.
        is_known = plan.model not in (SAVED, FACTORY)
        if is_known and not plan.has_raw_scores and not 0 <= value <= 1 + 1e-9:
            yield ("threshold",), "a threshold on probabilities lies from 0 to 1", "Correct it."
    elif plan.model.finished and plan.threshold.kind == "tuned" and plan.split.kind == "none":
        remedy = "Set `threshold` to a number, or add a `split` to tune on."
        if spec.has("threshold"):
            yield ("threshold",), "a threshold cannot be tuned on the rows that it is judged on", remedy
        else:
            key = ("predictions",) if spec.predictions else ("model", "scale")
            yield key, "raw scores have no threshold of their own", remedy


def _split(plan: Plan) -> Mistakes:
    split = plan.spec.split
    if split is None:
        if not plan.model.finished:
            yield ("split",), "a model that is fitted here needs rows held out", "Remove `split: none`."
        return
    ways = [key for key in ("time", "column", "test", "folds") if getattr(split, key) is not None]
    if split.start is not None:
        ways = ["from", *(way for way in ways if way != "time")]
    if split.has("test_size") and ways != ["time"]:
        ways.append("test_size")
    if split.gap is not None and {"column", "test", "folds"}.intersection(ways):
        yield ("split", "gap"), "`gap` is for a split by time", "Remove it, or split by `time`."
    elif plan.split.kind == "time" and plan.split.time is None:
        yield ("split",), "`from` and `gap` need each row's time", "Add `time: COLUMN`."
    if len(ways) > 1:
        yield ("split",), f"{listing(f'`{way}`' for way in ways)} each choose the test rows", "Keep one."
    if plan.model.may_have_seen_the_data and plan.split.kind in ("random", "folds"):
        key = ("split",) if plan.spec.has("split") else ("model",)
        cause = (
            f"{plan.model.noun} may have been trained on these rows, so the spec must say which are held out"
        )
        yield (
            key,
            cause,
            "Give `split` a `column`, a `test` file or a `time`, or write `split: none` if all are.",
        )
    is_open_ended = plan.split.kind == "time" and split.start is None and not split.has("test_size")
    if plan.model.may_have_seen_the_data and is_open_ended:
        yield (
            ("split",),
            f"the spec does not say where the training rows of {plan.model.noun} end",
            "Add `from`, the first time that it never saw, or `test_size`, the "
            "latest share that it never saw.",
        )


# Each rule, with the keys that must be sound for it to mean anything.
_RULES: dict[Callable[[Plan], Mistakes], tuple[str, ...]] = {
    _ranges: (),
    _crossed_limits: (),
    _costs: ("costs",),
    _weights: (),
    _periods: ("time", "split"),
    _join: ("id",),
    _paths: (),
    _dialect: (),
    _model: (),
    _predictions: (),
    _plot: (),
    _methods: ("methods", "gate", "model", "predictions", "threshold"),
    _threshold: ("model", "predictions", "split", "threshold", "floors"),
    _split: ("model", "predictions", "split", "time"),
}
