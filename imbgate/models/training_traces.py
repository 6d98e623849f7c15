"""What a fitted model shows of the rows that it was fitted on."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from imbgate.core.arrays import Ints
from imbgate.core.errors import ModelError
from imbgate.dataset.labelled import LabelledData
from imbgate.dataset.rows import Rows
from imbgate.dataset.splits import FIRST_FOLD, TRAINING
from imbgate.models.fitted import Fitted
from imbgate.models.native import lightgbm
from imbgate.models.training_size import BOOSTED_TREES, TrainingSize, lightgbm_leaves, training_size
from imbgate.models.user_code import users_code

_TREES = 10
_CLEAR = 10  # leaves: fewer that are short of rows could be so by rounding


def fitted_part(template: Any) -> str | None:
    """A classifier that is still fitted after cloning. A fitted scaler or embedding makes no decisions."""
    for part in _deciders(template):
        if not hasattr(part, "steps") and getattr(part, "classes_", None) is not None and _is_fitted(part):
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
            # Resampling overfills leaves too, so where there are training rows the counts still have a say.
            if leaves.hold_other_rows and not data.fold_sizes.training(FIRST_FOLD).rows:
                return None
    return _by_counts(model.predictor.model, data)


def _is_fitted(part: Any) -> bool:
    """A class may state its `classes_` before any fit."""
    return isinstance(getattr(type(part), "classes_", None), property | None)


def _by_counts(estimator: Any, data: LabelledData) -> str | None:
    sizes = data.fold_sizes
    total, training, judged = sizes.total, sizes.training(FIRST_FOLD), sizes.all_judged.rows
    share = total.positives / total.rows
    parts = [*reversed(list(_deciders(estimator))), *_parts(estimator)]
    for part in parts:
        found = training_size(part, share)
        if found is None:
            continue
        opening = f"the model's {type(part).__name__} was fitted on {found}"
        # The training rows explain it, as they are or oversampled. Earlier steps make no decisions.
        if training.rows and (found.is_about(training.rows) or found.rows == 2 * training.negatives):
            return None
        if any(map(found.is_about, (total.rows, data.classes.rows))):
            if training.rows or _may_be_this_data(estimator, found, data):
                return f"{opening}, as many as the data has with its {judged:,} judged rows"
        elif not training.rows:
            continue
        elif found.rows == 2 * total.negatives:
            return f"{opening}, as many as oversampling all the data gives, its judged rows included"
        elif found.has_share_near(share) and training.rows + judged / 4 < found.rows < 1.05 * total.rows:
            return f"{opening}, and only {training.rows:,} of the data's {total.rows:,} are not judged"
    return None


def _may_be_this_data(estimator: Any, found: TrainingSize, data: LabelledData) -> bool:
    """Another file may have just as many rows. It is unlikely to have the same positives and means too."""
    total = data.fold_sizes.total
    if (
        found.rare_share is not None
        and abs(found.rare_share * found.rows - min(total.positives, total.negatives)) > 0.5
    ):
        return False
    scalers = [part for part in _parts(estimator) if getattr(part, "mean_", None) is not None]
    learnt = np.concatenate([[], *(np.ravel(part.mean_) for part in scalers)])
    learnt = learnt[learnt != learnt.round(2)]  # a round mean, as of a constant, fits any file
    features = data.roles.features
    names = data.rows.map(lambda rows: [name for name in features if not rows.table.is_text(name)]).first()
    if not len(learnt) or not names:
        return found.is_exact

    def sums(rows: Rows) -> Any:
        columns = map(rows.table.numbers, names)
        return np.array([(np.nansum(column), np.isfinite(column).sum()) for column in columns])

    totals, filled = data.rows.total(sums).T
    return bool(np.isclose(totals / filled.clip(1), learnt[:, None], rtol=1e-5, atol=1e-7).any())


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


class _Leaves(NamedTuple):
    """A leaf knows how many rows it was grown on. If they are in the data, at least that many reach it."""

    grown_on: Ints
    training: Ints  # the data's rows that reach each
    judged: Ints

    @classmethod
    def of(cls, model: Fitted, data: LabelledData) -> "_Leaves | None":
        whole = getattr(model.predictor.model, "best_estimator_", model.predictor.model)
        *steps, last = [step for _, step in whole.steps] if hasattr(whole, "steps") else [whole]
        trees = [
            tree.tree_
            for tree in np.ravel(getattr(last, "estimators_", [last]))[:_TREES]
            if hasattr(tree, "tree_")
        ]
        if booster := lightgbm.booster_of(last):
            sizes = lightgbm_leaves(booster)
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
                leaves = last.predict(inputs, pred_leaf=True, num_iteration=BOOSTED_TREES).reshape(
                    len(rows), -1
                )
            sides = (rows.folds == TRAINING, rows.folds != TRAINING)
            return np.array(
                [np.bincount((leaves[side] + starts[:-1]).ravel(), minlength=starts[-1]) for side in sides]
            )

        return cls(np.concatenate(sizes), *data.rows.total(reached))

    @property
    def hold_other_rows(self) -> bool:
        short = int((self.training + self.judged < self.grown_on).sum())
        return short >= min(_CLEAR, np.count_nonzero(self.grown_on) / 10)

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
