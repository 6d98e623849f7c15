"""A finished model, judged as it ships: its predictions from a file, or the saved model itself.

Rows pass through in batches, so that memory follows the rare class and not the file.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate

import numpy as np

from imbgate.core.arrays import Ints
from imbgate.core.batches import Batches, Engine
from imbgate.core.errors import unusable
from imbgate.core.table import Table, concatenate
from imbgate.core.wording import listing, quoted
from imbgate.dataset import features as load
from imbgate.dataset import splits
from imbgate.dataset.classes import Classes
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.roles import Roles, for_users_model
from imbgate.dataset.scored import Output, Rows, Scale, Scored, Trial, at_thresholds, tune
from imbgate.formats.grid import Grid
from imbgate.models import saved
from imbgate.models.encoder_categories import keep_learnt_text, learnt_categories
from imbgate.models.fitted import Fitted, predict
from imbgate.models.frames import PANDAS_BLANKS, Frames
from imbgate.spec.keys import FINISHED, Spec


def from_predictions(dataset: Dataset, roles: Roles, engine: Engine) -> Trial:
    tables = dataset.read(engine, roles.label, roles.to_read([]), settled)
    classes, notes = load.survey_labels(tables, dataset.spec, roles.label)
    trial = from_tables(tables, dataset.spec, roles, classes, dataset.training_parts)
    return replace(trial, notes=dataset.first.notes + notes)


def from_tables(
    tables: Batches[Table], spec: Spec, roles: Roles, classes: Classes, training_parts: int
) -> Trial:
    assert spec.predictions and roles.output
    name = roles.output
    scale: Scale = "raw" if spec.predictions.scale == "raw" else "probability"
    scale = scale if spec.predictions.decision is None else "decision"

    def output(table: Table) -> Output:
        if scale != "decision":
            return Output(table.numbers(name), table.numbers(name) >= 0.5)
        flagged = table.text(name).where(lambda decision: classes.match(decision) in classes.positive)
        return Output(flagged.astype(np.float64), flagged)

    rows = _with_folds(tables, output, spec, roles, classes, training_parts)
    complete = all(rows.collect(lambda batch: _check_output(batch, name, scale, classes, spec.tunes)))
    trial = _trial(rows, scale, lambda _: None if scale == "decision" else 0.5, spec, roles, classes)
    return trial if complete else replace(trial, training=lambda _: None)


def _check_output(rows: Rows, name: str, scale: Scale, classes: Classes, tunes: bool) -> bool:
    """Refuse a bad prediction. Training rows need none unless they tune; returns whether all have one."""
    if scale == "decision":
        unknown = rows.table.text(name).where(lambda decision: classes.match(decision) is None)
        remedy = f"A decision is {listing(map(quoted, classes.counts), last='or')}. For scores, use `score`."
        faults = [(unknown, "{} is not one of the label's classes", remedy)]
    else:
        faults = [
            (~np.isfinite(rows.scores), "{} is no score", "Score every labelled row, or remove this one.")
        ]
    if scale == "probability":
        remedy = "Fix the cell or, if the scores are not probabilities, set `scale: raw`."
        faults.append(((rows.scores < 0) | (rows.scores > 1), "{} is not a probability", remedy))
    faults = [fault for fault in faults if fault[0].any()]
    for bad, cause, remedy in faults:
        rows.table.refuse(bad & (tunes | (rows.folds != splits.TRAINING)), name, cause, remedy)
    return not faults


def from_file(dataset: Dataset, roles: Roles, engine: Engine) -> Trial:
    spec = dataset.spec
    estimator = saved.load(spec)
    named = saved.fitted_columns(estimator, dataset, roles.label)
    learnt = list(learnt_categories(estimator))
    if named:
        if (spec.features and set(roles.features) != set(named)) or "listed under ignore" in map(
            roles.left_out.get, named
        ):
            cause = f"the model was fitted on {listing(map(quoted, named))}, and is given exactly those"
            raise unusable(spec.at("features" if spec.features else "ignore"), cause, "Remove the key.")
        unused = {
            name: "not used by the model"
            for name in dataset.names
            if name != roles.label and name not in named
        }
        roles = replace(roles, features=list(named), left_out=unused)
        keep_learnt_text(learnt, {name: own for name, own in named.items() if name != roles.time}, dataset)
    roles = for_users_model(dataset, roles)
    tables = dataset.read(engine, roles.label, roles.to_read(roles.features), settled)
    classes, notes = load.survey_labels(tables, spec, roles.label)
    first = tables.first()
    if not named:
        roles = load.with_usable_features(first, dataset, roles)
        if (wanted := getattr(estimator, "n_features_in_", len(roles.features))) != len(roles.features):
            cause = (
                f"the model takes {wanted} unnamed columns, and the data has {len(roles.features)} to give"
            )
            raise unusable(
                spec.at("model", "file"), cause, "List them under `features`, in the order of the fit."
            )
        notes.append("The model kept no column names, so it was given the features in the order listed.")
    load.require_plot_columns(first, dataset, roles)

    features = roles.features
    blanks = PANDAS_BLANKS if isinstance(dataset.first, Grid) else frozenset()
    frames = Frames.of(tables, named or {name: name for name in features}, roles, learnt, blanks)
    encode = frames if named else lambda table: frames(table).to_numpy()
    models = {
        FINISHED: Fitted(estimator, encode, saved.positive_classes(estimator, classes, spec), is_users=True)
    }

    def output(table: Table) -> Output:
        return predict(models, table.select(features))[FINISHED]

    with frames.explained(roles):
        rows = _with_folds(tables, output, spec, roles, classes, dataset.training_parts).keep()
        trial = _trial(rows, models[FINISHED].scale, models[FINISHED].own_threshold, spec, roles, classes)
    threshold = trial.methods[FINISHED].thresholds[0] if spec.has("threshold") else None

    def at_threshold(table: Table) -> dict[str, Output]:
        scores, flagged = output(table)
        return {FINISHED: Output(scores, flagged if threshold is None else scores >= threshold)}

    return replace(trial, predict=at_threshold, notes=dataset.first.notes + notes + trial.notes)


def settled(tables: Batches[Table]) -> Batches[Table]:
    """Read to the end now, so that a wrong guess about a column shows while it can be mended."""
    kept = tables.keep()
    kept.each(lambda _: None)
    return kept


def check_split(
    tables: Batches[Table], spec: Spec, roles: Roles, classes: Classes, training_parts: int
) -> None:
    def unscored(table: Table) -> Output:
        return Output(np.zeros(len(table)), np.zeros(len(table), dtype=bool))

    _census(_with_folds(tables, unscored, spec, roles, classes, training_parts), spec)


def _census(rows: Batches[Rows], spec: Spec) -> Ints:
    census = rows.total(lambda batch: splits.census(batch.folds, batch.positive, spec))
    splits.refuse_unworkable(census, spec)
    return census


def _with_folds(
    tables: Batches[Table],
    output: Callable[[Table], Output],
    spec: Spec,
    roles: Roles,
    classes: Classes,
    training_parts: int,
) -> Batches[Rows]:
    def identity(table: Table) -> object:
        return table.origins[0][:2] if table.origins else None

    sizes = tables.collect(lambda table: (identity(table), len(table)))
    starts = dict(
        zip((key for key, _ in sizes), accumulate((size for _, size in sizes), initial=0), strict=False)
    )
    assigned: Ints | None = None
    if roles.group or not splits.is_given(spec):
        # This split depends on all the rows, so its few columns are brought together.
        narrow = concatenate(tables.collect(lambda table: table.select([roles.label, *roles.for_split])))
        keys = splits.Keys.of(narrow, classes.is_positive(narrow.text(roles.label)), roles)
        assigned = splits.assign_folds(narrow, keys, spec, roles, training_parts)

    def rows(table: Table) -> Rows:
        start = starts[identity(table)]
        folds = (
            splits.given_folds(table, spec, roles, training_parts)
            if assigned is None
            else assigned[start : start + len(table)]
        )
        return Rows(table, classes.is_positive(table.text(roles.label)), folds, *output(table), start)

    return tables.map(rows)


def _as_stored(threshold: float, rows: Batches[Rows]) -> float:
    """A 32-bit score of 0.7 is a little under the threshold 0.7, which was meant to flag it."""
    single = float(np.float32(np.clip(threshold, -1e38, 1e38)))
    return (
        single
        if single < threshold and any(rows.collect(lambda batch: (batch.scores == single).any()))
        else threshold
    )


def _trial(
    rows: Batches[Rows],
    scale: Scale,
    own_threshold: Callable[[Batches[Rows]], float | None],
    spec: Spec,
    roles: Roles,
    classes: Classes,
) -> Trial:
    judged = [sum(classes.counts.values())]
    if spec.holdout:
        census = _census(rows, spec)
        judged = census[1:].sum(axis=1).tolist()

    def training(source: Batches[Rows], fold: int) -> Scored:
        return Scored(source.map(lambda batch: batch.where(batch.folds != fold)), scale)

    thresholds: list[float | None]
    if spec.tunes or spec.threshold.value is not None:
        fixed = spec.threshold.value and _as_stored(spec.threshold.value, rows)
        chosen = [
            tune(training(rows, fold), spec, size) if fixed is None else fixed
            for fold, size in enumerate(judged)
        ]
        rows, thresholds = rows.map(lambda batch: at_thresholds(batch, chosen)), list(chosen)
    else:
        thresholds = [own_threshold(rows)] * len(judged)
    # A saved model has probably seen its training rows, so its scores on them promise too much.
    unseen = (
        training(rows, 0)
        if spec.predictions and spec.holdout and (census.sum(axis=0) - census[1]).all()
        else None
    )
    notes = []
    if spec.model.file and spec.tunes:
        notes.append(
            "The threshold was tuned on rows that the model may have been fitted on, so it may be poor."
        )
    methods = {FINISHED: Scored(rows.map(Rows.judged), scale, thresholds)}
    return Trial(classes, roles, rows, methods, lambda _: unseen, None, {}, notes)
