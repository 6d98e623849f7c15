"""Weights, prevalence and money, against scikit-learn and plain sums."""

import intervals as simulation
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from support import check, counts, from_counts, gate, scores, table, value, with_sides

import imbgate
from imbgate.core import batches


def sampled(seed, rows=400):
    """With tied scores, and some weights of 0."""
    rng = np.random.default_rng(seed)
    data = scores(rows, seed=seed, shift=2).round(int(rng.integers(1, 5)))
    weights = rng.lognormal(0, 1, rows) * (rng.random(rows) > 0.1) * 10.0 ** rng.integers(-4, 5)
    return data.assign(w=weights, amount=rng.lognormal(3, 1, rows).round(2), fee=rng.integers(0, 5, rows))


def by_sklearn(data, weights):
    truth, flagged, w = data.label, data.score >= 0.5, {"sample_weight": weights}
    return {
        "accuracy": metrics.accuracy_score(truth, flagged, **w),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, flagged, **w),
        "precision": metrics.precision_score(truth, flagged, **w),
        "recall": metrics.recall_score(truth, flagged, **w),
        "specificity": metrics.recall_score(truth, flagged, pos_label=0, **w),
        "f1": metrics.f1_score(truth, flagged, **w),
        "f2": metrics.fbeta_score(truth, flagged, beta=2, **w),
        "mcc": metrics.matthews_corrcoef(truth, flagged, **w),
        "alert_rate": np.average(flagged, weights=weights),
        "roc_auc": metrics.roc_auc_score(truth, data.score, **w),
        "average_precision": metrics.average_precision_score(truth, data.score, **w),
        "brier": metrics.brier_score_loss(truth, data.score, **w),
    }


def assert_values(found, expected):
    assert {name: found[name].value for name in expected} == pytest.approx(expected, abs=1e-9)
    assert all(found[name].low <= found[name].value <= found[name].high for name in expected)


def ends(result):
    return [end for each in result.gated_method.metrics.values() for end in (each.low, each.value, each.high)]


@pytest.mark.parametrize("seed", range(20))
def test_weighted_metrics_agree_with_scikit_learn(seed):
    data = sampled(seed)
    result = gate(data, weight="w")
    assert_values(result.gated_method.metrics, by_sklearn(data, data.w))
    assert counts(result) == counts(gate(data))
    tn, fp, fn, tp = metrics.confusion_matrix(data.label, data.score >= 0.5, sample_weight=data.w).ravel()
    assert result.to_dict()["methods"]["model"]["weighted_confusion"] == pytest.approx(
        {"tp": tp, "fp": fp, "fn": fn, "tn": tn}
    )
    assert result.baseline_accuracy == pytest.approx((fp + tn) / data.w.sum())


def test_a_prevalence_scales_the_judged_negatives_and_slices_keep_those_weights():
    data = with_sides(scores(3000)).assign(region=["a", "a", "a", "b"] * 750)
    data = data.drop(data[(data.side == "train") & (data.label == 0)].index[::2])
    result = gate(data, prevalence=0.004, split={"column": "side"}, slices=["region"])
    judged = data[data.side == "test"]
    weights = judged.label.map({1: 1, 0: judged.label.sum() * 249 / (judged.label == 0).sum()})
    assert_values(result.gated_method.metrics, by_sklearn(judged, weights))
    assert result.baseline_accuracy == pytest.approx(0.996)
    for found in result.slices["region"]:
        own = judged.region == found.value
        assert_values(found.metrics, by_sklearn(judged[own], weights[own]))


def test_sampled_negatives_no_longer_pass_on_precision(project):
    data = from_counts(92, 16, 8, 2000)
    data["w"] = np.where(data.label, 1, 20)
    assert project.judge(data, floors={"precision": 0.8}, ignore="w").passed
    found = check(project.judge(floors={"precision": 0.8}, weight="w"), "floor.precision")
    assert (found.passed, found.value.value) == (False, pytest.approx(92 / 412))
    assert "by weight, 92 of 412 flagged rows were right" in found.message
    assert "16 false alarms in the sample" in found.message


@pytest.mark.parametrize("weight", [1e-6, 1, 1000])
def test_the_size_of_the_weights_changes_no_interval(weight):
    data, keys = scores(), {"floors": {"recall@fpr=0.05": 0.1, "recall@top=5%": 0.1}, "threshold": 0.5}
    keys["costs"] = {"miss": 9, "false_alarm": 1}
    assert ends(gate(data, weight=np.full(len(data), weight), **keys)) == pytest.approx(
        ends(gate(data, **keys))
    )


def test_no_false_alarm_in_a_sample_is_not_none_in_the_world():
    data = from_counts(60, 0, 10, 500)
    result = gate(
        data, weight=np.where(data.label, 1, 20), floors={"precision": 0.9}, gate={"confidence": 0.95}
    )
    share = stats.binomtest(60, 60, alternative="greater").proportion_ci().low
    assert check(result, "floor.precision").bound == pytest.approx(share / (share + 20 * (1 - share)))
    assert not result.passed


def test_a_row_of_weight_zero_is_no_evidence():
    data = from_counts(40, 5, 4, 500)
    data["w"] = (data.index >= 35).astype(int)
    result = gate(data, weight="w")
    assert ends(result) == pytest.approx(ends(gate(data[data.w > 0])))
    assert "9 positive rows of weight above 0 judged" in check(result, "evidence").message
    assert not result.passed
    assert not gate(data[data.w > 0].assign(w=1000), weight="w").passed


@pytest.mark.parametrize(
    ("cell", "keys", "words"),
    [
        ("", {}, 'row 8 (line 9), column "w": a blank is no weight'),
        ("-2", {}, 'row 8 (line 9), column "w": "-2" is no weight'),
        ("1e200", {}, "is no weight"),
        ("many", {}, '"many" is not a number'),
        ("1", {"prevalence": 0.1}, "`weight` and `prevalence` each say"),
    ],
)
def test_a_bad_weight_is_refused(project, cell, keys, words):
    data = scores(200).assign(w="1")
    data.loc[7, "w"] = cell
    assert words in project.refusal(data, predictions={"score": "score"}, weight="w", **keys)


def test_a_class_with_no_weight_is_refused():
    data = scores()
    with pytest.raises(imbgate.InputError, match="with a weight above 0, 0 positive"):
        gate(data, weight=1 - data.label)


def test_weights_move_the_tuned_threshold_and_not_the_fit(project):
    data = with_sides(table(3000))
    data["w"] = np.where(data.label, 1, 20)
    keys = {"split": {"column": "side"}, "threshold": "f1"}
    plain, weighted = project.run(data, ignore=["w"], **keys), project.run(weight="w", **keys)
    assert weighted.features == ["x1", "x2"]
    assert counts(weighted, "naive") == counts(plain, "naive")
    assert weighted.gated_method.threshold > plain.gated_method.threshold + 0.2
    assert '"w" is the weight' in project.refusal(weight="w", features=["x1", "w"])


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("objective", ["f1", "cost"])
def test_the_tuned_threshold_is_the_best_by_weight(seed, objective):
    data = with_sides(sampled(seed))
    keys = {"costs": {"miss": "amount", "false_alarm": "fee"}, "split": {"column": "side"}}
    chosen = gate(data, weight="w", threshold=objective, **keys).gated_method.threshold
    training = data[data.side == "train"]

    def merit(threshold):
        flagged, truth = training.score >= threshold, training.label == 1
        if objective == "f1":
            return metrics.f1_score(truth, flagged, sample_weight=training.w)
        return -(
            training.w * (training.amount * (truth & ~flagged) + training.fee * (~truth & flagged))
        ).sum()

    assert merit(chosen) == pytest.approx(max(map(merit, [*training.score.unique(), 2])))


@pytest.mark.parametrize("split", [{"column": "side"}, {"folds": 2, "group": "side"}])
def test_under_a_prevalence_the_judged_labels_change_no_threshold(split):
    data = with_sides(scores(3000))
    other = data.assign(label=data.label.mask((data.side == "test") & (data.index % 10 == 0), 1))
    first, second = (
        gate(each, prevalence=0.01, threshold="f1", split=split).gated_method for each in (data, other)
    )
    assert set(first.thresholds or [first.threshold]) & set(second.thresholds or [second.threshold])


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("false_alarm", ["fee", 2])
def test_money_agrees_with_plain_sums(seed, false_alarm):
    data = sampled(seed)
    result = gate(data, weight="w", costs={"miss": "amount", "false_alarm": false_alarm})
    truth, flagged = data.label == 1, data.score >= 0.5
    at_risk, fees = data.w * data.amount * truth, data.w * data.get(false_alarm, false_alarm) * ~truth
    expected = {
        "recall_by_cost": at_risk[flagged].sum() / at_risk.sum(),
        "cost": (at_risk[~flagged].sum() + fees[flagged].sum()) / data.w.sum(),
    }
    assert_values(result.gated_method.metrics, expected)
    assert result.trivial_costs == pytest.approx(
        {"flag_nothing": at_risk.sum() / data.w.sum(), "flag_everything": fees.sum() / data.w.sum()}
    )


def test_a_challenger_that_misses_the_large_frauds_fails(project):
    frauds = pd.DataFrame({"label": 1, "amount": [1000] * 10 + [10] * 30})
    data = pd.concat([frauds, pd.DataFrame({"label": [0] * 400})], ignore_index=True)  # which need no amount
    keys = {
        "costs": {"miss": "amount", "false_alarm": 1},
        "gate": {"max_drop": {"recall": 0, "recall_by_cost": 0.1}},
    }
    project.judge(data.assign(score=(data.index < 30) * 0.9), **keys).write(project.out)
    result = project.judge(data.assign(score=data.index.isin(range(10, 40)) * 0.9), base=project.out, **keys)
    assert (check(result, "drop.recall").passed, check(result, "drop.recall_by_cost").passed) == (True, False)
    change = result.base.changes["recall_by_cost"]
    assert (change.before, change.after) == pytest.approx((10_200 / 10_300, 300 / 10_300))
    assert "The misses cost 10,000 of a possible 10,300" in repr(result)


def test_cost_is_compared_at_todays_price_and_never_across_columns(project):
    data = sampled(1)
    before = project.judge(data, weight="w", costs={"miss": "amount", "false_alarm": 1})
    before.write(project.out)
    keys = {"weight": "w", "base": project.out, "gate": {"max_drop": {"cost": 0}}}
    assert project.judge(costs={"miss": "amount", "false_alarm": 50}, **keys).base.changes["cost"].change == (
        pytest.approx(0)
    )
    assert check(project.judge(costs={"miss": "fee", "false_alarm": 1}, **keys), "drop.cost").passed is False


def test_a_cost_column_is_a_feature_and_must_be_filled_where_it_is_needed(project):
    data = table().assign(amount=np.arange(600) % 7 + 0.5)
    keys = {"costs": {"miss": "amount", "false_alarm": 1}}
    assert "amount" in project.run(data, **keys).features
    data.loc[data.label.idxmax(), "amount"] = np.nan
    assert 'column "amount": a blank is no cost of a miss' in project.refusal(data, **keys)


def test_positives_that_cost_nothing_never_pass_by_cost():
    result = gate(
        scores().assign(zero=0), costs={"miss": "zero", "false_alarm": 1}, floors={"recall_by_cost": 0}
    )
    assert (value(result, "recall_by_cost"), result.passed) == (None, False)


def test_decisions_and_a_slice_with_no_weight_can_be_reported(project):
    data = sampled(2).assign(
        region=lambda rows: np.where(rows.w > 0, "kept", "weightless"), card=np.arange(400) // 2
    )
    keys = {
        "weight": "w",
        "entity": "card",
        "costs": {"miss": "amount", "false_alarm": "fee"},
        "slices": ["region"],
    }
    decided = project.run(data.assign(flag=data.score >= 0.5), predictions={"decision": "flag"}, **keys)
    scored = project.judge(**keys)
    for result in (decided, scored):
        assert result.write(project.out).exists()
        assert (result.slices["region"][-1].judged, result.slices["region"][-1].metrics["recall"].value) == (
            False,
            None,
        )
    assert value(decided, "cost") == value(scored, "cost")


def test_streamed_parts_give_the_numbers_of_one_table(project, monkeypatch):
    data = sampled(3, rows=3000)
    for number in range(6):
        project.write(f"parts/{number}.csv", data.iloc[500 * number : 500 * (number + 1)])
    monkeypatch.setattr(batches, "SPOOL_MEMORY", 8000)
    keys = {
        "weight": "w",
        "costs": {"miss": "amount", "false_alarm": "fee"},
        "floors": {"precision@top=9%": 0.1},
    }
    assert ends(project.judge(dataset="parts", **keys)) == pytest.approx(ends(gate(data, **keys)))


@pytest.mark.parametrize("study", ["Negatives sampled 1 in 20", "Money", "Parameters"])
def test_the_new_intervals_cover_the_truth(study):
    design, _ = simulation.STUDIES[study]
    coverage = np.array(simulation.coverage(simulation.Cell(100, 0.02, 2.5), design, trials=200))
    assert coverage.min() >= 0.9
    assert 0.93 <= coverage.mean() <= 0.99
