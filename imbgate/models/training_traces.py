"""What a fitted model shows of the rows that it was fitted on."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from imbgate.core.arrays import Ints
from imbgate.core.errors import ModelError
from imbgate.core.wording import count
from imbgate.dataset.labelled import LabelledData
from imbgate.dataset.rows import Rows
from imbgate.dataset.splits import FIRST_FOLD, TRAINING
from imbgate.models.fitted import Fitted
from imbgate.models.user_code import users_code

_TREES, _BOOSTED_TREES = 10, 50  # boosted ones have fewer leaves
_CLEAR = 10  # leaves: fewer that are short of rows could be so by rounding
# Where scikit-learn's estimators keep the number of their training rows.
_ROW_COUNTS: tuple[Callable[[Any], Any], ...] = (
    lambda part: part._n_samples,
    lambda part: part.tree_.n_node_samples[0],
    lambda part: part.estimators_[0, 0].tree_.n_node_samples[0] if part.subsample == 1 else None,
    lambda part: part._predictors[0][0].nodes["count"][0] / _share_fitted(part),
    lambda part: part.n_samples_fit_,
    lambda part: part.shape_fit_[0],
    lambda part: part.class_count_.sum(),
    lambda part: np.max(part.n_samples_seen_),
    lambda part: part.n_samples_,
    lambda part: _lightgbm_leaves(part)[0].sum(),
    lambda part: _xgboost_rows(part),
)


def fitted_part(template: Any) -> str | None:
    """A classifier that is still fitted after cloning. A fitted scaler or embedding makes no decisions."""
    for part in _deciders(template):
        if not hasattr(part, "steps") and hasattr(part, "classes_"):
            return (
                f"the factory's {type(part).__name__} is already fitted, on rows "
                "that imbgate did not choose, "
                "and makes the model's decisions"
            )
    return None


def fitted_on_judged_rows(model: Fitted, data: LabelledData) -> str | None:
    """The sign of it, if the model shows one."""
    with suppress(ModelError), users_code("inspecting"):
        if leaves := _Leaves.of(model, data):
            if leaves.hold_judged_rows:
                return (
                    "the model's trees were grown on judged rows: their leaves hold "
                    "rows that only those can fill"
                )
            if leaves.hold_other_rows:
                return None
    rows = data.fold_sizes.total.rows
    last_first = [*reversed(list(_deciders(model.estimator))), *_parts(model.estimator)]
    part, fitted_on = next(((each, found) for each in last_first if (found := _row_count(each))), (None, 0))
    if min(abs(fitted_on - rows), abs(fitted_on - data.classes.rows)) > 1:  # some counts are worked out
        return None
    # Another file may have just as many rows.
    if not data.fold_sizes.training(FIRST_FOLD).rows and _has_other_means(model.estimator, data):
        return None
    judged = data.fold_sizes.all_judged.rows
    return (
        f"the model's {type(part).__name__} was fitted on {count(fitted_on, 'row')}, "
        f"which is all that the data has, the {judged:,} judged ones included"
    )


def _deciders(estimator: Any) -> Iterator[Any]:
    """The estimator, and those within it that decide for it."""
    yield estimator
    own = vars(estimator)
    if own.get("steps"):
        inner = [own["steps"][-1][1]]
    else:
        inner = [own.get(name) for name in ("best_estimator_", "estimator", "final_estimator")]
        inner += [each[1] for each in own.get("estimators") or () if isinstance(each, tuple)]
    for part in inner:
        if hasattr(part, "get_params"):
            yield from _deciders(part)


def _parts(estimator: Any) -> Iterator[Any]:
    """The estimator and all its fitted steps and transformers, the last step first."""
    yield estimator
    own = getattr(estimator, "__dict__", {})
    for name in ("steps", "transformers_", "transformer_list"):
        for _, part, *_ in reversed(own.get(name) or ()):
            yield from _parts(part)
    for name in ("best_estimator_", "estimator_"):
        if name in own:
            yield from _parts(own[name])


def _row_count(part: Any) -> int | None:
    for read in _ROW_COUNTS:
        with suppress(AttributeError, TypeError, LookupError, ValueError):
            return round(float(read(part)))
    return None


def _share_fitted(boosting: Any) -> float:
    return float(1 - (boosting.validation_fraction or 0)) if boosting.do_early_stopping_ else 1


def _xgboost_rows(model: Any) -> float:
    """Before the first tree every row has the base score, and so adds the same to the root's cover."""
    booster = model.get_booster()
    base = float(
        json.loads(booster.save_config())["learner"]["learner_model_param"]["base_score"].strip("[]")
    )
    cover: float = json.loads(booster[:1].get_dump(with_stats=True, dump_format="json")[0])["cover"]
    return cover / (base * (1 - base))


def _lightgbm_leaves(model: Any) -> list[Ints]:
    lines = model.booster_.model_to_string(num_iteration=_BOOSTED_TREES).splitlines()
    return [
        np.array(line.split("=")[1].split(), dtype=int) for line in lines if line.startswith("leaf_count=")
    ]


def _has_other_means(estimator: Any, data: LabelledData) -> bool:
    """Whether it has a scaler, and none of the means that it learnt is one of this data's."""
    scalers = [part for part in _parts(estimator) if getattr(part, "mean_", None) is not None]
    names = data.rows.map(
        lambda rows: [name for name in data.roles.features if not rows.table.is_text(name)]
    ).first()
    if not scalers or not names:
        return False

    def sums(rows: Rows) -> Any:
        columns = map(rows.table.numbers, names)
        return np.array([(np.nansum(column), np.isfinite(column).sum()) for column in columns])

    totals, filled = data.rows.total(sums).T
    learnt = np.concatenate([np.ravel(part.mean_) for part in scalers])
    return not np.isclose(totals / filled.clip(1), learnt[:, None], rtol=1e-5, atol=1e-7).any()


class _Leaves(NamedTuple):
    """A leaf knows how many rows it was grown on. If they are in the data, at least that many reach it."""

    grown_on: Ints
    training: Ints  # the data's rows that reach each
    judged: Ints

    @classmethod
    def of(cls, model: Fitted, data: LabelledData) -> "_Leaves | None":
        whole = getattr(model.estimator, "best_estimator_", model.estimator)
        *steps, last = [step for _, step in whole.steps] if hasattr(whole, "steps") else [whole]
        trees = [
            tree.tree_
            for tree in np.ravel(getattr(last, "estimators_", [last]))[:_TREES]
            if hasattr(tree, "tree_")
        ]
        if hasattr(last, "booster_"):
            sizes = _lightgbm_leaves(last)
        elif trees and not hasattr(last, "estimators_features_"):  # there, each tree has columns of its own
            sizes = [np.where(tree.children_left < 0, tree.n_node_samples, 0) for tree in trees]
        else:
            return None
        starts, features = np.cumsum([0, *map(len, sizes)]), data.roles.features

        def reached(rows: Rows) -> Ints:
            if not len(rows):
                return np.zeros((2, starts[-1]), dtype=np.intp)
            inputs = model.encode(rows.table.select(features))
            for step in steps:
                inputs = step.transform(inputs) if hasattr(step, "transform") else inputs
            if trees:
                inputs = (
                    inputs.tocsr().astype(np.float32)
                    if hasattr(inputs, "tocsr")
                    else np.asarray(inputs, np.float32)
                )
                leaves = np.column_stack([tree.apply(inputs) for tree in trees])
            else:
                leaves = last.predict(inputs, pred_leaf=True, num_iteration=_BOOSTED_TREES).reshape(
                    len(rows), -1
                )
            sides = (rows.folds == TRAINING, rows.folds != TRAINING)
            return np.array(
                [np.bincount((leaves[side] + starts[:-1]).ravel(), minlength=starts[-1]) for side in sides]
            )

        return cls(np.concatenate(sizes), *data.rows.total(reached))

    @property
    def hold_other_rows(self) -> bool:
        return int((self.training + self.judged < self.grown_on).sum()) >= _CLEAR

    @property
    def hold_judged_rows(self) -> bool:
        """The training rows leave many leaves short, and all the rows fill them, as chance would not."""
        from scipy.stats import nbinom

        rows, is_leaf = self.training + self.judged, self.grown_on > 0
        short = int((rows < self.grown_on).sum())
        # Other rows like its own would reach a leaf in about this proportion to those that it was grown on.
        ratio, grown_on = rows.sum() / self.grown_on.sum(), self.grown_on[is_leaf]
        short_by_chance = nbinom.cdf(grown_on - 1, grown_on, 1 / (1 + ratio)).sum()
        short_of_training = int((self.training < self.grown_on).sum())
        return min(short_of_training, short_by_chance / 3) >= _CLEAR + 10 * short
