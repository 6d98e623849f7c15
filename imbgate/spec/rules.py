"""Mistakes that lie between keys, or that depend on which metric a number belongs to."""

import codecs
import re
from collections.abc import Callable, Iterator

from imbgate.core.errors import Problem
from imbgate.core.wording import listing, quoted
from imbgate.spec.keys import FINISHED, Key, Spec
from imbgate.stats.metrics import METRICS

Found = Iterator[tuple[Key, str, str]]

_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)


def contradictions(spec: Spec, broken: set[str]) -> Iterator[Problem]:
    """A rule is skipped if a key that it reads has a mistake of its own."""
    for rule, reads in _RULES.items():
        if not broken.intersection(reads):
            yield from (Problem(spec.at(*key), cause, remedy) for key, cause, remedy in rule(spec))


def _limit_tables(spec: Spec) -> dict[Key, dict[str, float]]:
    tables: dict[Key, dict[str, float]] = {
        ("floors",): spec.floors,
        ("ceilings",): spec.ceilings,
        ("gate", "max_drop"): spec.gate.max_drop,
    }
    return tables | {("slices", column, "floors"): rule.floors for column, rule in spec.slices.items()}


def _ranges(spec: Spec) -> Found:
    for key, limits in _limit_tables(spec).items():
        for metric, value in limits.items():
            if value > 1 and metric != "cost":
                remedy = f"For {value:g}%, write {value / 100:g}." if value <= 100 else "Write 0 to 1."
                yield (*key, metric), f"{metric} is never above 1, so {value:g} cannot be its limit", remedy
            elif key[-1] == "floors" and METRICS[metric].lower_is_better and metric != "alert_rate":
                yield (*key, metric), f"a lower {metric} is better, so it takes no floor", "Use `ceilings`."


def _crossed_limits(spec: Spec) -> Found:
    for metric, ceiling in spec.ceilings.items():
        if spec.floors.get(metric, 0) > ceiling:
            yield ("ceilings", metric), f"the ceiling on {metric} is below its floor", "Correct one of them."


def _costs(spec: Spec) -> Found:
    uses = [(*key, "cost") for key, limits in _limit_tables(spec).items() if "cost" in limits]
    uses += [("threshold", "objective")] * (spec.threshold.objective == "cost")
    if not spec.costs:
        for key in uses:
            yield key, "`cost` needs the price of each mistake", "Add `costs: {miss: 20, false_alarm: 1}`."
    elif not (spec.costs.miss or spec.costs.false_alarm):
        yield ("costs",), "both costs are 0, so every model is free", "Give a price above 0."


def _files(spec: Spec) -> Found:
    source = spec.dataset
    paths: dict[Key, str | None] = {
        ("dataset", "path"): source.path,
        ("split", "test"): spec.split.test if spec.split else None,
        ("model", "file"): spec.model.file,
    }
    for key, path in paths.items():
        if path and _URL.match(path):
            yield key, "this is a URL, and imbgate reads local files only", "Download it in an earlier step."
        elif path and "\0" in path:
            yield key, "a path cannot hold a NUL character", "Remove it."
    if source.delimiter is not None and not re.fullmatch(r'tab|\\t|[^"\r\n\0]', source.delimiter):
        yield (
            ("dataset", "delimiter"),
            "a delimiter is one character",
            'Write it in quotes, as in ";", or `tab`.',
        )
    try:
        "".encode(codecs.lookup("utf-8" if source.encoding is None else source.encoding).name)
    except (LookupError, ValueError):
        yield (
            ("dataset", "encoding"),
            f"unknown encoding {quoted(source.encoding)}",
            "Try `utf-8` or `cp1252`.",
        )


def _model(spec: Spec) -> Found:
    model, predictions = spec.model, spec.predictions
    if sum(map(bool, (model.builtin, model.factory, model.file))) != 1:
        yield ("model",), "`model` takes exactly one of a built-in name, `factory` and `file`", "Keep one."
    if model.factory and not re.fullmatch(r"[^.\0].*:\w+|\..*\.py:\w+", model.factory):
        yield (
            ("model", "factory"),
            "a factory is a file or module, a colon and a function",
            "Write `train.py:build`.",
        )
    for key in {"positive", "trusted"} & model.model_fields_set if not model.file else ():
        yield ("model", key), f"`model.{key}` is for a saved model", "Remove it."
    if predictions and (predictions.score is None) == (predictions.decision is None):
        yield ("predictions",), "`predictions` takes exactly one of `score` and `decision`", "Keep one."
    decisions = predictions and predictions.decision is not None
    if predictions and decisions and (spec.has("threshold") or predictions.scale == "raw"):
        yield ("predictions",), "decisions have no threshold or scale", "Remove it, or give a `score` column."
    for key in ("model", "features") if predictions else ():
        if spec.has(key):
            yield (key,), f"`{key}` has no effect on `predictions`", "Remove one of them."
    if spec.plot and (predictions or len(set(spec.plot)) != 2 or len(spec.plot) != 2):
        yield ("plot",), "`plot` takes two different features of a model", "Name two, or remove it."


def _methods(spec: Spec) -> Found:
    if spec.finished:
        if spec.has("methods") or spec.gate.method not in (None, FINISHED):
            key = ("methods",) if spec.has("methods") else ("gate", "method")
            yield key, "a finished model is judged as it is, by no other method", "Remove the key."
        return
    if len(set(spec.methods)) < len(spec.methods):
        yield ("methods",), "a method is listed twice", "Keep one."
    if spec.gated not in spec.methods:
        remedy = f"Set `gate.method` to {listing(spec.methods, last='or')}."
        if spec.gate.method:
            yield ("gate", "method"), f"the gated method {quoted(spec.gated)} is not in `methods`", remedy
        else:
            yield ("methods",), "the spec does not say which of these methods is gated", remedy
    if spec.has("threshold") and "tuned_threshold" not in spec.methods:
        yield (
            ("threshold",),
            "`threshold` sets only `tuned_threshold`",
            "Add that to `methods`, or remove this.",
        )


def _threshold(spec: Spec) -> Found:
    threshold, predictions = spec.threshold, spec.predictions
    if threshold.value is not None:
        if threshold.model_fields_set != {"value"}:
            yield ("threshold",), "a fixed threshold is not tuned", "Keep the number or the objective."
        probabilities = predictions.scale != "raw" if predictions else spec.model.builtin
        if probabilities and not 0 <= threshold.value <= 1 + 1e-9:
            yield ("threshold",), "a threshold on probabilities lies from 0 to 1", "Correct it."
    elif spec.finished and spec.tunes and not spec.holdout:
        cause = "a threshold cannot be tuned on the rows that it is judged on"
        if not spec.has("threshold"):
            cause = "raw scores have no threshold of their own"
        yield (
            ("threshold" if spec.has("threshold") else "predictions",),
            cause,
            ("Set `threshold` to a number, or add a `split` to tune on."),
        )


def _split(spec: Spec) -> Found:
    split = spec.split
    if split is None:
        if not spec.finished:
            yield ("split",), "a model that is fitted here needs rows held out", "Remove `split: none`."
        return
    ways = [key for key in ("time", "column", "test", "folds") if getattr(split, key) is not None]
    if "test_size" in split.model_fields_set and ways != ["time"]:
        ways.append("test_size")
    if len(ways) > 1:
        yield ("split",), f"{listing(f'`{way}`' for way in ways)} each choose the test rows", "Keep one."
    if spec.model.file and not {"time", "column", "test"}.intersection(ways):
        cause = "a saved model may have been trained on these rows, so the spec must say which are held out"
        yield (
            ("split",) if spec.has("split") else ("model",),
            cause,
            ("Give `split` a `column`, a `test` file or a `time`, or write `split: none` if all are."),
        )


_RULES: dict[Callable[[Spec], Found], tuple[str, ...]] = {
    _ranges: (),
    _crossed_limits: (),
    _costs: ("costs",),
    _files: (),
    _model: (),
    _methods: ("methods", "gate", "model", "predictions", "threshold"),
    _threshold: ("model", "predictions", "split", "threshold"),
    _split: ("model", "predictions", "split"),
}
