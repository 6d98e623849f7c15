"""Metrics with a parameter, against brute force."""

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from support import check, counts, from_counts, gate, scores, table, value

import imbgate


def tied(seed, rows=300):
    rng = np.random.default_rng(seed)
    data = scores(rows, share=0.15, seed=seed, shift=2).round(int(rng.integers(1, 4)))
    when = pd.Timestamp("2026-01-20") + pd.to_timedelta(rng.integers(0, 20 * 24, rows), unit="h")
    return data.assign(
        w=rng.integers(0, 5, rows) / 2 if seed % 2 else 1.0, when=when, region=rng.choice(["a", "b"], rows)
    )


def every_threshold(data):
    """Recall, false positive rate and precision."""
    positives, negatives = data.w * data.label, data.w * (1 - data.label)
    for threshold in data.score.unique():
        tp, fp = positives[data.score >= threshold].sum(), negatives[data.score >= threshold].sum()
        yield tp / positives.sum(), fp / negatives.sum(), tp / (tp + fp) if tp else 0


def top(data, size, period=None):
    """The positives caught and the rows taken, tie by tie."""
    caught = taken = 0
    for _, rows in data.groupby(data.when.dt.to_period(period) if period else np.zeros(len(data))):
        room = size * rows.w.sum() if size < 1 else size
        for _, tie in list(rows[rows.w > 0].groupby("score"))[::-1]:
            share = min(room / tie.w.sum(), 1)
            caught, taken = caught + share * (tie.w * tie.label).sum(), taken + share * tie.w.sum()
            room -= share * tie.w.sum()
    return caught, taken


def by_brute_force(data):
    points, expected = list(every_threshold(data)), {}
    for rate in (0, 0.01, 0.2):
        expected[f"recall@fpr={rate}"] = max([0, *(recall for recall, fpr, _ in points if fpr <= rate)])
    for floor in (0.2, 0.8, 1):
        expected[f"precision@recall={floor}"] = max(
            precision for recall, _, precision in points if recall >= floor
        )
    tops = {
        "7": (7,),
        "9000": (9000,),
        "2.5%": (0.025,),
        "3/day": (3, "D"),
        "10%/week": (0.1, "W"),
        "9/month": (9, "M"),
    }
    for written, arguments in tops.items():
        caught, taken = top(data, *arguments)
        expected[f"precision@top={written}"] = caught / taken
        expected[f"recall@top={written}"] = caught / (data.w * data.label).sum()
    return expected


@pytest.mark.parametrize("seed", range(10))
def test_each_parameter_agrees_with_brute_force(seed):
    data = tied(seed)
    expected = by_brute_force(data)
    keys = {"weight": "w"} if seed % 2 else {}
    result = gate(data, floors=dict.fromkeys(expected, 0), time="when", slices=["region"], **keys)
    stored = result.to_dict()["methods"]["model"]["metrics"]
    assert {name: stored[name]["value"] for name in expected} == pytest.approx(expected)
    assert all(
        0 <= stored[name]["low"] <= stored[name]["value"] <= stored[name]["high"] <= 1 for name in expected
    )
    found = result.slices["region"][0]
    in_slice = by_brute_force(data[data.region == found.value])
    assert {name: found.metrics[name].value for name in in_slice} == pytest.approx(in_slice)


def test_a_rate_that_meets_its_condition_exactly_does_so_at_any_prevalence():
    data = pd.DataFrame({"label": [1] * 10 + [0] * 30 + [1] * 10 + [0] * 2970}).assign(
        score=np.linspace(1, 0, 3020)
    )
    for prevalence in (0.004, 0.0007, 0.013):
        assert value(gate(data, prevalence=prevalence, floors={"recall@fpr=0.01": 0}), "recall@fpr=0.01") == 1


@pytest.mark.parametrize(
    "name", ["recall@fpr=0.02", "precision@recall=0.7", "precision@top=60", "recall@top=4/day"]
)
def test_with_no_threshold_the_counts_are_those_of_the_first_floor(name):
    data = scores().assign(when=pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(1000) % 20, unit="D"))
    data["score"] = 40 * data.score - 3
    result = gate(data, floors={name: 0.3, "recall@top=90%": 0.5}, scale="raw", time="when")
    assert value(result, name.partition("@")[0]) == pytest.approx(value(result, name))
    assert (result.passed, result.gated_method.threshold, result.operating_point) == (True, None, name)
    assert repr(result).splitlines()[-1].startswith("PASS: ")


@pytest.mark.parametrize(
    "keys",
    [
        {"threshold": 0.5},
        {"floors": {"recall@fpr=0.3": 0.1, "recall": 0.1}},
        {"ceilings": {"alert_rate": 1}},
        {"gate": {"max_drop": {"recall": 0}}},
        {"slices": {"label": {"floors": {"recall": 0.9}}}},
    ],
)
def test_a_threshold_or_a_limit_that_it_moves_keeps_the_models_own_counts(keys):
    assert counts(gate(scores(), **{"floors": {"recall@fpr=0.3": 0.1}} | keys)) == counts(gate(scores()))


@pytest.mark.parametrize("positives_first", [True, False])
def test_constant_scores_gain_nothing_from_the_files_order(positives_first):
    data = from_counts(50, 950, 0, 0).sort_values("label", ascending=not positives_first)
    result = gate(data, floors={"precision@top=100": 0.01}, gate={"baseline_margin": 0})
    assert (value(result, "precision@top=100"), counts(result)) == (pytest.approx(0.05), (5, 95, 45, 855))
    assert (check(result, "baseline").passed, result.advice.case) == (False, "operating_point")


def test_a_random_part_of_each_day_gets_its_part_of_the_budget():
    data = scores(30_000, shift=2).assign(when=np.arange(30_000) % 30 + 20260901)
    keys = {"floors": {"recall@top=50/day": 0.1}, "time": "when"}
    whole, part = gate(data, **keys), gate(data, split={"test_size": 0.3}, **keys)
    assert value(part, "recall@top=50/day") == pytest.approx(value(whole, "recall@top=50/day"), abs=0.03)
    assert sum(counts(part)[:2]) == 30 * 15
    assert part.notes == ["A random 30% of the rows is judged, so recall@top=50/day takes 15 a day."]


def test_advice_does_not_try_a_budget_on_the_training_rows():
    data, keys = (
        scores(6000, shift=2),
        {"floors": {"recall@top=100": 0.3, "recall": 0.6}, "split": {"test_size": 0.3}},
    )
    assert gate(data, **keys).advice.case == "threshold"
    assert gate(data, threshold="floors", **keys).passed


def test_a_budget_with_room_for_all_is_noted_and_extreme_weights_keep_their_intervals():
    data = scores()
    assert (
        "room for every judged row"
        in gate(data, weight=np.full(1000, 1e-3), floors={"recall@top=5": 1}).notes[0]
    )
    for light, heavy in ((1e-12, 1), (1, 1e15)):
        result = gate(data, weight=np.where(data.label, heavy, light), floors={"precision@top=5%": 0.1})
        assert all(each.low <= each.value <= each.high for each in result.gated_method.metrics.values())


def test_too_few_negatives_cannot_vouch_for_a_small_rate():
    result = gate(from_counts(50, 0, 0, 200), floors={"recall@fpr=0.001": 0.5}, gate={"confidence": 0.95})
    found = check(result, "floor.recall@fpr=0.001")
    assert (found.value.value, found.bound, found.passed) == (1, 0, False)


def test_no_stop_of_the_slider_meets_the_limits_while_such_a_floor_fails():
    def stops(floor):
        found = gate(scores(), floors={"recall@fpr=0.01": floor}).plot_data.distributions["model"]
        return {stop.meets_limits for stop in found.stops}

    assert (stops(0.1), stops(0.99)) == ({True, False}, {False})


def test_decisions_never_meet_a_floor_with_a_parameter():
    data = scores()
    result = imbgate.evaluate(data.label, y_pred=data.label, floors={"recall@fpr=0.01": 0})
    assert check(result, "floor.recall@fpr=0.01").passed is False


def test_a_saved_and_a_fitted_model_are_gated_and_compared(project):
    data, floors = table(1500), {"recall@fpr=0.05": 0.3}
    model = LogisticRegression().fit(data[["x1", "x2"]], data.label)
    joblib.dump(model, project.folder / "model.joblib")
    saved = project.run(data, model={"file": "model.joblib"}, split="none", floors=floors)
    own = data.assign(score=model.predict_proba(data[["x1", "x2"]])[:, 1])
    assert counts(saved) == counts(gate(own, floors=floors))
    saved.write(project.out)
    worse = project.run(features=["x2"], floors=floors, base=project.out, gate={"max_drop": floors})
    assert check(worse, "drop.recall@fpr=0.05").passed is False


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("f1@top=10", "unknown metric"),
        ("recall@fpr=2", "`fpr` cannot be 2"),
        ("recall@fpr=0.1/day", "is no condition"),
        ("precision@top=0.5", "Give a whole number, or a share"),
        ("precision@top=0%", "`top` cannot be 0%"),
        ("precision@top=10/year", "is no condition"),
        ("precision@top=10/day", "needs each row's time"),
    ],
)
def test_a_mistaken_parameter_is_refused(name, words):
    with pytest.raises(imbgate.InputError, match=words):
        gate(scores(), floors={name: 0.5})
