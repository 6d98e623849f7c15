"""Metrics and tuned thresholds, against scikit-learn and brute force."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from sklearn import metrics
from support import check, counts, from_counts, value

import imbgate
from imbgate.stats.counts import Counts
from imbgate.stats.limits import Goal, Limit
from imbgate.stats.metrics import METRICS
from imbgate.stats.observations import Observations
from imbgate.stats.tally import Layout, TallyBuilder
from imbgate.stats.thresholds import best_for_goal, best_for_metric

FLOORS = {"recall": 0.1}


def random_scores(seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(30, 300))
    truth = np.arange(rows) < max(2, rows * rng.uniform(0.03, 0.45))
    # Rounding to few digits makes ties.
    return truth, (rng.random(rows) * 0.7 + 0.3 * truth * rng.random(rows)).round(rng.integers(1, 4))


def by_sklearn(truth, scores, threshold):
    flagged = scores >= threshold
    specificity = metrics.recall_score(~truth, ~flagged)
    return {
        "accuracy": metrics.accuracy_score(truth, flagged),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, flagged),
        "precision": metrics.precision_score(truth, flagged),
        "recall": metrics.recall_score(truth, flagged),
        "specificity": specificity,
        "false_positive_rate": 1 - specificity,
        "f1": metrics.f1_score(truth, flagged),
        "f2": metrics.fbeta_score(truth, flagged, beta=2),
        "mcc": metrics.matthews_corrcoef(truth, flagged),
        "alert_rate": flagged.mean(),
        "roc_auc": metrics.roc_auc_score(truth, scores),
        "average_precision": metrics.average_precision_score(truth, scores),
        "brier": metrics.brier_score_loss(truth, scores),
        "cost": (7 * (truth & ~flagged) + 2 * (~truth & flagged)).mean(),
    }


@pytest.mark.parametrize("seed", range(40))
def test_every_metric_agrees_with_scikit_learn(seed):
    truth, scores = random_scores(seed)
    result = imbgate.evaluate(truth, scores, floors=FLOORS, costs={"miss": 7, "false_alarm": 2})
    found = result.gated_method.metrics
    assert {name: estimate.value for name, estimate in found.items()} == pytest.approx(
        by_sklearn(truth, scores, 0.5), abs=1e-12
    )
    assert all(estimate.low <= estimate.value <= estimate.high for estimate in found.values())

    precision, recall, _ = metrics.precision_recall_curve(truth, scores)
    assert result.gated_method.precision_at_recall_floor == pytest.approx(precision[recall >= 0.1].max())


def tally(truth, scores, pieces=1, extra=()):
    builder = TallyBuilder(Layout(np.unique([*scores[truth], *extra]), probabilities=True))
    for part in np.array_split(np.arange(len(truth)), pieces):
        builder.add(Observations(truth[part], scores[part], scores[part] >= 0.5))
        builder.total()
    return builder.total()


def test_counts_of_batches_add_up_exactly():
    truth, scores = random_scores(3)
    whole, pieces = (replace(tally(truth, scores, pieces), prices=(7, 1)) for pieces in (1, 7))
    assert [metric.value(whole) for metric in METRICS.values()] == [
        metric.value(pieces) for metric in METRICS.values()
    ]


def cells(truth, flagged):
    return [int((a & b).sum()) for b in (flagged, ~flagged) for a in (truth, ~truth)]


MERIT = {
    "f1": lambda tp, fp, fn, tn: 2 * tp / (2 * tp + fp + fn),
    "f2": lambda tp, fp, fn, tn: 5 * tp / (5 * tp + fp + 4 * fn),
    "balanced_accuracy": lambda tp, fp, fn, tn: tp / (tp + fn) + tn / (tn + fp),
    "mcc": lambda tp, fp, fn, tn: (
        (tp * tn - fp * fn) / (((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)) ** 0.5 or 1)
    ),
    "cost": lambda tp, fp, fn, tn: -(2 * fn + 3 * fp),
}


@pytest.mark.parametrize(("objective", "seed"), list(product(MERIT, range(12))))
def test_an_objective_agrees_with_brute_force(objective, seed):
    truth, scores = random_scores(seed)
    # The same rows train and are judged, so the judged counts show what the tuning chose.
    result = imbgate.evaluate(
        np.tile(truth, 2),
        np.tile(scores, 2),
        dataset={"side": np.repeat(["train", "test"], len(truth))},
        split={"column": "side"},
        threshold={"objective": objective},
        costs={"miss": 2, "false_alarm": 3},
        floors=FLOORS,
    )
    best = max(MERIT[objective](*cells(truth, scores >= cut)) for cut in [*scores, 2])
    assert MERIT[objective](*counts(result)) == pytest.approx(best)
    assert list(counts(result)) == cells(truth, scores >= result.gated_method.threshold)


@pytest.mark.parametrize("seed", range(25))
def test_the_floors_objective_agrees_with_brute_force(seed):
    rng = np.random.default_rng(seed)
    truth = rng.random(1500) < 0.15
    scores = (1 / (1 + np.exp(2 - rng.normal(size=1500) - 2 * truth))).round(2)
    recall_floor, precision_floor, test_rows = rng.uniform(0.3, 0.9), rng.uniform(0.2, 0.6), 700

    def errors(found, limit, trials):
        share = min(max(limit, 0.5 / trials), 1 - 0.5 / trials)
        return (found - limit) / (share * (1 - share) * (1 / trials + 1 / (trials * test_rows / 1500))) ** 0.5

    def merit(cut):
        tp, fp, fn, tn = cells(truth, scores >= cut)
        margin = min(
            errors(tp / (tp + fn), recall_floor, tp + fn),
            errors(tp / (tp + fp), precision_floor, tp + fp),
            errors(tp / (tp + fn) - fp / (fp + tn), 0.2, tp + fn),
        )
        return (1, MERIT["f1"](tp, fp, fn, tn)) if margin >= 2 else (0, margin)

    goal = Goal(
        [
            Limit("floor", METRICS["recall"], recall_floor),
            Limit("floor", METRICS["precision"], precision_floor),
        ],
        0.2,
    )
    chosen = best_for_goal(tally(truth, scores), goal, test_rows)
    assert merit(chosen) == pytest.approx(max(map(merit, np.unique(scores))))


def test_a_cut_is_found_between_scores_that_no_grid_would_part():
    rng = np.random.default_rng(0)
    scores = np.r_[rng.normal(0.001, 1e-4, 500), rng.normal(0.003, 1e-4, 30), 0.99]
    truth = np.arange(531) >= 500
    assert scores[:500].max() < best_for_metric(tally(truth, scores), METRICS["f1"]) <= scores[500:].min()


@pytest.mark.parametrize("truth", [[1, 0, 0, 0], [0, 0, 0, 1]])
def test_a_tie_is_never_cut(truth):
    method = imbgate.evaluate(truth, [0.3] * 4, floors=FLOORS).gated_method
    assert method.precision_at_recall_floor == 0.25


def test_a_score_at_the_threshold_is_flagged():
    assert counts(imbgate.evaluate([1, 0, 0], [0.3, 0.3, 0.2], floors=FLOORS, threshold=0.3)) == (1, 1, 0, 1)


def test_a_constant_score_has_the_prevalence_as_average_precision():
    result = imbgate.evaluate([1] + [0] * 99, [0.2] * 100, floors=FLOORS)
    assert (value(result, "average_precision"), value(result, "roc_auc")) == (0.01, 0.5)


def test_large_counts_do_not_overflow():
    data = from_counts(40_000, 30_000, 30_000, 900_000)
    assert value(imbgate.evaluate(data.label, data.score, floors=FLOORS), "mcc") == pytest.approx(
        0.539, abs=5e-4
    )
    assert np.isnan(METRICS["precision"].of(Counts(0.0, 0.0, 5.0, 5.0)))


def test_a_model_that_flags_nothing():
    result = imbgate.evaluate([1] * 50 + [0] * 950, [0.0] * 1000, floors={"precision": 0, "accuracy": 0.9})
    assert [
        value(result, name) for name in ("accuracy", "recall", "specificity", "precision", "roc_auc")
    ] == [0.95, 0, 1, None, 0.5]
    assert result.to_dict()["methods"]["model"]["metrics"]["precision"]["reason"] == "no row was flagged"
    assert check(result, "floor.precision").passed is False
    assert check(result, "baseline").passed is False


def test_recall_and_lift_among_the_top_scores():
    truth = np.isin(np.arange(200), [0, 1, 5, 15, 150])
    top = imbgate.evaluate(truth, np.linspace(1, 0, 200), floors=FLOORS).gated_method.top
    assert [(each.share, each.recall) for each in top] == [(0.01, 0.4), (0.05, 0.6), (0.1, 0.8)]
    assert [each.lift for each in top] == pytest.approx([40, 12, 8])


def test_cost_stands_beside_the_two_trivial_policies():
    data = from_counts(15, 30, 5, 950)
    result = imbgate.evaluate(
        data.label, data.score, floors=FLOORS, costs={"miss": 20, "false_alarm": 1}, ceilings={"cost": 0.1}
    )
    assert value(result, "cost") == pytest.approx(0.13)
    assert result.trivial_costs == pytest.approx({"flag_nothing": 0.4, "flag_everything": 0.98})
    assert check(result, "ceiling.cost").passed is False
