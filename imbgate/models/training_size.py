"""How many rows an estimator was fitted on, where it keeps that."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from imbgate.core.arrays import Ints
from imbgate.core.wording import count
from imbgate.models.native import lightgbm, xgboost

BOOSTED_TREES = 50

_ROUGHLY = 0.03


class TrainingSize(NamedTuple):
    rows: int
    rare_share: float | None = None  # of the rarer of two classes, if no weights hide it
    is_exact: bool = True
    is_weighted: bool = False  # its classes were, and so were hardly resampled as well

    def __str__(self) -> str:
        return f"{'' if self.is_exact else 'about '}{count(self.rows, 'row')}"

    def is_about(self, rows: int) -> bool:
        return abs(self.rows - rows) <= (0 if self.is_exact else _ROUGHLY * rows)

    def has_share_near(self, share: float) -> bool:
        """If so, resampling does not explain its rows."""
        if self.rare_share is None:
            return self.is_weighted
        return 0.8 < self.rare_share / min(share, 1 - share) < 1.25


def training_size(part: Any, positive_share: float) -> TrainingSize | None:
    """These are the libraries' own attributes, some of them private, so any may be missing or fail."""
    readers: tuple[Callable[[], TrainingSize], ...] = (
        lambda: TrainingSize(part._n_samples),
        lambda: _of_tree(part.tree_, part.class_weight),
        lambda: _of_gradient_boosting(part),
        lambda: _of_histogram_boosting(part),
        lambda: TrainingSize(
            part.n_samples_fit_, _rarer(part._y.mean()) if len(part.classes_) == 2 else None
        ),
        lambda: TrainingSize(part.shape_fit_[0]),
        lambda: TrainingSize(round(part.class_count_.sum()), _rare_share(part.class_count_)),
        lambda: TrainingSize(int(np.max(part.n_samples_seen_))),
        lambda: TrainingSize(part.n_samples_),
        lambda: TrainingSize(int(lightgbm_leaves(lightgbm.booster_of(part))[0].sum())),
        lambda: _of_xgboost(part, positive_share),
        lambda: TrainingSize(round(part.get_leaf_weights()[: part.get_tree_leaf_counts()[0]].sum())),
    )
    for read in readers:
        with suppress(Exception):
            return read()
    return None


def lightgbm_leaves(booster: Any) -> list[Ints]:
    """The rows in each leaf of the first trees."""
    lines = booster.model_to_string(num_iteration=BOOSTED_TREES).splitlines()
    return [
        np.array(line.split("=")[1].split(), dtype=int) for line in lines if line.startswith("leaf_count=")
    ]


def _of_tree(tree: Any, class_weight: object) -> TrainingSize:
    share = None if class_weight else _rare_share(tree.value[0, 0])
    return TrainingSize(int(tree.n_node_samples[0]), share, is_weighted=bool(class_weight))


def _of_gradient_boosting(model: Any) -> TrainingSize:
    rows = model.estimators_[0, 0].tree_.n_node_samples[0] / model.subsample
    return TrainingSize(round(rows), _rare_share(model.init_.class_prior_), is_exact=model.subsample == 1)


def _of_histogram_boosting(model: Any) -> TrainingSize:
    held_out = (model.validation_fraction or 0) if model.do_early_stopping_ else 0
    rows = model._predictors[0][0].nodes["count"][0] / (1 - held_out)
    is_plain = not model.class_weight and len(model.classes_) == 2
    share = _rarer(1 / (1 + np.exp(-model._baseline_prediction.item()))) if is_plain else None
    return TrainingSize(round(rows), share, is_exact=not held_out, is_weighted=bool(model.class_weight))


def _of_xgboost(model: Any, positive_share: float) -> TrainingSize:
    """Before the first tree every row has the base score, and so adds the same to the root's cover."""
    booster = xgboost.booster_of(model)
    settings = xgboost.settings(booster)
    weight = float(settings["objective"]["reg_loss_param"]["scale_pos_weight"])
    base = float(settings["learner_model_param"]["base_score"].strip("[]"))
    subsample = getattr(model, "subsample", None) or 1
    cover = json.loads(booster[:1].get_dump(with_stats=True, dump_format="json")[0])["cover"]
    rows = cover / (base * (1 - base)) / subsample / (1 + (weight - 1) * positive_share)
    share = _rarer(base) if weight == 1 else None
    return TrainingSize(round(rows), share, is_exact=weight == subsample == 1, is_weighted=weight != 1)


def _rare_share(by_class: Any) -> float | None:
    return float(by_class.min() / by_class.sum()) if len(by_class) == 2 else None


def _rarer(share: float) -> float:
    return float(min(share, 1 - share))
