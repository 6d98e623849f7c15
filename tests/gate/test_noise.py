"""Chance must not pass a gate, and a failure says whether it may be chance."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, fisher_exact
from support import check, from_counts, gate, table

import imbgate
from imbgate.stats.chance import chance_of_overlap

SLICES = {"slices": {"shop": {"floors": {"recall": 0.5}}}}


def shops(*thin):
    """One large shop, and one for each (caught, missed)."""
    small = (from_counts(tp, 0, fn, 20).assign(shop=f"s{number}") for number, (tp, fn) in enumerate(thin))
    return pd.concat([from_counts(90, 5, 10, 900).assign(shop="large"), *small])


@pytest.mark.parametrize("others", [0, 3, 30])
@pytest.mark.parametrize(("caught", "missed"), [(0, 9), (1, 8), (2, 7), (0, 5), (0, 4)])
def test_a_thin_slice_fails_by_an_exact_test(caught, missed, others):
    result = gate(shops((caught, missed), *[(3, 0)] * others), **SLICES)
    fails = binom.cdf(caught, caught + missed, 0.5) < 0.05 / (1 + others)
    assert check(result, "slice.shop=s0.recall").passed is (False if fails else None)
    assert result.passed is not fails


def test_one_miss_of_one_never_fails():
    result = gate(shops((0, 1)), slices={"shop": {"floors": {"recall": 0.99}}})
    assert check(result, "slice.shop=s0.recall").passed is None


@pytest.mark.parametrize(("caught", "words"), [(9, "may be noise"), (2, "is beyond noise")])
def test_a_failed_slice_says_whether_it_may_be_noise(caught, words):
    assert words in check(gate(shops((caught, 20 - caught)), **SLICES), "slice.shop=s0.recall").message


@pytest.mark.parametrize("metric", ["recall", "f1"])
@pytest.mark.parametrize(("caught", "words"), [(87, "may be noise"), (50, "is beyond noise")])
def test_so_does_a_failed_drop(tmp_path, metric, caught, words):
    def rows(tp):
        return from_counts(tp, 0, 100 - tp, 900).assign(amount=table(1000).x1)

    gate(rows(90)).write(tmp_path)
    result = gate(rows(caught), base=tmp_path, gate={"max_drop": {metric: 0.01}})
    assert words in check(result, f"drop.{metric}").message


@pytest.mark.parametrize("four", [(7, 500, 3, 490), (8, 40, 2, 60), (3, 0, 7, 2000), (400, 3000, 600, 6000)])
def test_the_chance_of_a_gain_is_fishers(four):
    expected = fisher_exact(np.reshape(four, (2, 2)), alternative="greater").pvalue
    assert chance_of_overlap(*four) == pytest.approx(expected, rel=1e-6)


def test_a_coin_seldom_passes():
    rng, label = np.random.default_rng(0), [1] * 10 + [0] * 290
    runs = [
        imbgate.evaluate(label, y_pred=rng.integers(2, size=300), floors={"recall": 0.1}) for _ in range(150)
    ]
    assert np.mean([result.passed for result in runs]) <= 0.05
    assert any("chance explains" in check(result, "baseline").message for result in runs)


@pytest.mark.parametrize(("miss", "cheaper"), [(1, "nothing"), (10, None), (100, "everything")])
def test_a_model_must_cost_less_than_none(miss, cheaper):
    found = check(gate(from_counts(70, 100, 30, 800), costs={"miss": miss, "false_alarm": 1}), "baseline")
    assert found.passed is (cheaper is None)
    assert cheaper is None or f"of flagging {cheaper}" in found.message


def test_a_tuned_threshold_heeds_that(project):
    assert project.run(table(4000), costs={"miss": 60, "false_alarm": 1}).passed


def test_a_thin_slice_of_false_alarms_fails_a_floor_on_precision():
    data = pd.concat([shops(), from_counts(1, 30, 0, 20).assign(shop="small")])
    result = gate(data, slices={"shop": {"floors": {"precision": 0.5}}})
    assert check(result, "slice.shop=small.precision").passed is False
