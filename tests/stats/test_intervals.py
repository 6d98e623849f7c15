"""Intervals and bounds, against their definitions and by simulation."""

import intervals as simulation
import numpy as np
import pytest
from scipy import stats
from support import check, from_counts, gate, scores

import imbgate
from imbgate.stats import intervals
from imbgate.stats.curve import Curve, auc_lead


@pytest.mark.parametrize(
    ("hits", "trials", "low", "high"),
    [
        (81, 263, 0.2553, 0.3662),
        (15, 148, 0.0624, 0.1605),
        (0, 20, 0, 0.1611),
        (1, 29, 0.0061, 0.1718),
        (29, 29, 0.8830, 1),
        (5, 27, 0.0818, 0.3670),
        (22, 30, 0.5555, 0.8582),
    ],
)
def test_wilson(hits, trials, low, high):
    assert intervals.wilson(hits / trials, trials) == pytest.approx((low, high), abs=5e-5)


def test_delong_variance_by_its_definition():
    rng = np.random.default_rng(0)
    truth = np.arange(120) < 40
    values = (rng.normal(size=120) + truth).round(1)
    wins = np.sign(values[truth][:, None] - values[~truth]) / 2 + 0.5
    variance = wins.mean(1).var(ddof=1) / 40 + wins.mean(0).var(ddof=1) / 80
    curve = Curve.of(truth, values)
    assert curve.variance(curve.roc_auc) == pytest.approx(variance)

    auc = wins.mean()
    half = stats.norm.ppf(0.975) * variance**0.5 / (auc * (1 - auc))
    found = imbgate.evaluate(
        truth, values, scale="raw", threshold=0, floors={"recall": 0}
    ).gated_method.metrics["roc_auc"]
    assert [found.low, found.high] == pytest.approx(
        stats.logistic.cdf(stats.logistic.ppf(auc) + np.array([-half, half]))
    )


def test_delongs_paired_test_by_its_definition():
    rng = np.random.default_rng(0)
    truth = np.arange(120) < 40
    better = (rng.normal(size=120) + truth).round(1)
    worse = (better + rng.normal(size=120)).round(1)
    wins = [np.sign(own[truth][:, None] - own[~truth]) / 2 for own in (better, worse)]
    lead = wins[0] - wins[1]
    variance = lead.mean(1).var(ddof=1) / 40 + lead.mean(0).var(ddof=1) / 80
    assert auc_lead(truth, better, worse) == pytest.approx(lead.mean() / variance**0.5)
    assert auc_lead(truth, better, better) == 0


@pytest.mark.parametrize("size", [1, 5])
def test_intervals_cover_the_truth(size):
    cells = [(20 * size, 0.1, 1.5), (20 * size, 0.02, 3.5), (150, 0.1, 2.5)]
    coverage = np.array(
        [
            simulation.coverage(simulation.Cell(*cell), simulation.Design(group_size=size), trials=250)
            for cell in cells
        ]
    )
    assert coverage.min() >= 0.9
    assert 0.94 <= coverage.mean() <= 0.975


@pytest.mark.parametrize("positives", [15, 30, 100])
def test_confidence_rarely_passes_a_model_just_under_its_floor(positives):
    assert simulation.wrong_passes(positives, floor=0.7, trials=2000) <= 0.055


def test_confidence_gates_on_the_exact_bound():
    data = from_counts(22, 10, 8, 500)
    assert gate(data, floors={"recall": 0.6}).passed
    strict = check(gate(data, floors={"recall": 0.6}, gate={"confidence": 0.95}), "floor.recall")
    assert strict.passed is False
    assert strict.bound == pytest.approx(0.5701, abs=5e-5)
    assert "lower bound of 0.570" in strict.message


def test_confidence_gates_a_ceiling_on_the_upper_bound():
    keys = {
        "floors": {"recall": 0.1},
        "ceilings": {"false_positive_rate": 0.025},
        "gate": {"confidence": 0.95},
    }
    found = check(gate(from_counts(22, 10, 8, 490), **keys), "ceiling.false_positive_rate")
    assert found.bound == pytest.approx(stats.binomtest(10, 500, alternative="less").proportion_ci().high)
    assert found.passed is False


def test_every_bound_is_on_the_cautious_side():
    floors = dict.fromkeys(["f1", "f2", "mcc", "balanced_accuracy", "roc_auc", "average_precision"], 0.1)
    keys = {
        "ceilings": {"cost": 9, "brier": 0.9},
        "costs": {"miss": 5, "false_alarm": 1},
        "gate": {"confidence": 0.95},
    }
    for found in gate(scores(), floors=floors, **keys).checks[:8]:
        assert (found.bound < found.value.value) == found.id.startswith("floor")
        assert found.bound == pytest.approx(found.value.value, abs=0.12)


def test_a_straddling_interval_says_how_many_rows_would_settle_it():
    found = check(gate(from_counts(22, 10, 8, 500), floors={"recall": 0.65}), "floor.recall")
    assert found.passed and found.uncertain
    assert "about 140 positive rows would settle it" in found.message
    assert not check(gate(from_counts(110, 50, 40, 2500), floors={"recall": 0.65}), "floor.recall").uncertain


def test_intervals_repeat_from_the_seed():
    first, again, other = (
        gate(scores(), floors={"f2": 0.1}, seed=seed).gated_method.metrics["f2"] for seed in (1, 1, 2)
    )
    assert first == again != other


def test_copies_within_a_group_add_no_certainty():
    data = scores(600).assign(patient=range(600))
    copied = data.loc[data.index.repeat(8)]
    alone = gate(data, floors={"recall": 0.1}).gated_method.metrics
    grouped = gate(
        copied, floors={"recall": 0.1}, dataset=copied, split={"folds": 2, "group": "patient"}
    ).gated_method.metrics
    for name, estimate in alone.items():
        assert grouped[name].high - grouped[name].low == pytest.approx(
            estimate.high - estimate.low, rel=0.15
        ), name


def in_groups(sizes, caught):
    """Groups of positive rows that are caught or missed together, among negative rows that stand alone."""
    group = np.r_[np.repeat(np.arange(len(sizes)), sizes), 1000 + np.arange(500)]
    data = from_counts(0, 0, sum(sizes), 500).assign(patient=group)
    data.loc[data.patient.isin(np.flatnonzero(caught)), "score"] = 0.9
    keys = {"split": {"folds": 2, "group": "patient"}, "gate": {"confidence": 0.95}}
    return check(gate(data, floors={"recall": 0.801}, positive=1, dataset=data, **keys), "floor.recall")


def test_large_groups_of_positives_count_once_among_single_negatives():
    exact = stats.binomtest(27, 30, alternative="greater").proportion_ci().low
    assert in_groups([10] * 30, np.arange(30) < 27).bound == pytest.approx(exact)


def test_a_few_lucky_large_groups_rarely_pass():
    rng = np.random.default_rng(0)
    trials = [
        (np.ceil(rng.lognormal(1, 1, 25)).clip(max=20).astype(int), rng.random(25) < 0.8) for _ in range(150)
    ]
    assert np.mean([in_groups(*trial).passed for trial in trials]) <= 0.05
