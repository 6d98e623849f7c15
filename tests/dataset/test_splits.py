"""Which rows are judged, and which tune the threshold."""

import numpy as np
import pandas as pd
import pytest
from support import counts, numbers, scores, table, tally_of, value, with_sides

from imbgate.dataset.splits import SplitKeys, tuning_folds

ALL_METHODS = ["naive", "oversample", "undersample", "class_weight", "tuned_threshold", "smote"]


def test_the_default_split_is_stratified_and_seeded(project):
    data = table(1000).assign(label=[1] * 150 + [0] * 850)
    first = project.run(data)
    assert (first.test.rows, first.test.positives) == (300, 45)
    assert project.run().to_dict() == first.to_dict()
    assert numbers(project.run(seed=1)) != numbers(first)


@pytest.mark.parametrize("model", ["logistic_regression", "gradient_boosting"])
def test_the_test_labels_change_no_model_and_no_threshold(project, model):
    data = with_sides(table())
    keys = {"split": {"column": "side"}, "methods": ALL_METHODS, "model": model, "floors": {"recall": 0.7}}
    before = project.run(data, **keys)
    test = data.side == "test"
    data.loc[test, "label"] = np.random.default_rng(0).permutation(data.label[test])
    after = project.run(data, **keys)
    assert counts(after) != counts(before)
    for name, method in before.methods.items():
        assert after.methods[name].threshold == method.threshold
        assert (
            after.plot_data.boundary.surfaces[name].flagged
            == before.plot_data.boundary.surfaces[name].flagged
        ).all()


def test_only_the_group_can_be_learnt(project):
    rng = np.random.default_rng(0)
    patients = table(400, share=0.25, shift=0, columns=3).assign(patient=range(400))
    data = patients.loc[patients.index.repeat(5)]
    data = data.assign(x1=data.x1 + rng.normal(0, 0.01, 2000))
    keys = {"model": "random_forest", "methods": ["naive"], "plot": False}
    assert value(project.run(data, ignore=["patient"], **keys), "roc_auc") > 0.95
    honest = project.run(split={"group": "patient"}, **keys)
    assert 0.35 < value(honest, "roc_auc") < 0.65
    assert honest.test.positives == pytest.approx(0.3 * data.label.sum(), abs=5)
    assert not honest.passed


def test_tuning_folds_follow_the_split():
    rng = np.random.default_rng(0)
    positive, key = rng.random(900) < 0.2, rng.integers(0, 60, 900)
    grouped, timed = (
        tuning_folds(SplitKeys(positive, group=key), 0),
        tuning_folds(SplitKeys(positive, time=key * 1.0), 0),
    )
    assert len(grouped) == len(timed) == 5
    assert all(not set(key[fit]) & set(key[held]) for fit, held in grouped)
    assert all(key[fit].max() < key[held].min() for fit, held in timed)


DAYS = pd.Series(pd.date_range("2023-11-20 09:30", periods=100).repeat(10))


def latest_rows(project, style, days=DAYS, **dataset):
    data = scores().assign(when=days.dt.strftime(style).to_numpy())
    result = project.judge(
        data.sample(frac=1, random_state=0), split={"time": "when"}, dataset={"path": "data.csv"} | dataset
    )
    return counts(result) == tally_of(data.label[700:], data.score[700:] >= 0.5)


@pytest.mark.parametrize(
    "style",
    [
        "%Y-%m-%d",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y-%m-%d %H:%M:%S+02:00",
        "%Y/%m/%d",
        "%Y%m%d",
        "%d%m%Y",
        "%Y-%m-%d %H:%M:%S.%f -0800",
        "%d%b%Y:%H:%M:%S",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%Y%m%dT%H%M%S",
        "%d/%m/%Y",
        "%m/%d/%Y %I:%M %p",
        "%d.%m.%Y %H:%M",
        "%m/%d/%y",
        "%d %b %Y",
        "%d-%b-%y",
        "%B %d, %Y",
        "%b %d, %Y %H:%M",
    ],
)
def test_time_judges_the_latest_rows(project, style):
    assert latest_rows(project, style)


def test_day_and_month_are_never_guessed(project):
    days = pd.Series(
        [pd.Timestamp(2024, month, day) for month in range(1, 11) for day in range(1, 11)]
    ).repeat(10)
    data = scores().assign(when=days.dt.strftime("%d/%m/%Y").to_numpy())
    assert "`dataset.dates`" in project.refusal(data, predictions={"score": "score"}, split={"time": "when"})
    assert latest_rows(project, "%d/%m/%Y", days, dates="day_first")


def test_equal_times_stay_together(project):
    result = project.run(
        table().assign(year=[2020] * 250 + [2021] * 250 + [2022] * 100), split={"time": "year"}
    )
    assert result.test.rows == 100
    assert result.features == ["x1", "x2"]


@pytest.mark.parametrize(("cell", "message"), [("", "has no time"), ("soon", "is not a date")])
def test_a_row_without_a_time(project, cell, message):
    data = table().assign(when=["2024-01-31"] * 300 + [cell] + ["2024-02-15"] * 299)
    assert 'row 301 (line 302), column "when": ' in (refusal := project.refusal(data, split={"time": "when"}))
    assert message in refusal


def test_a_test_file_is_matched_by_name(project):
    data = with_sides(table()).sort_values("side", ascending=False, kind="stable")
    expected = numbers(project.run(data, split={"column": "side"}))
    project.write("test.csv", data[data.side == "test"][["label", "side", "x2", "x1"]])
    assert (
        numbers(project.run(data[data.side == "train"].drop(columns="side"), split={"test": "test.csv"}))
        == expected
    )
    assert "both training data and test data" in project.refusal(split={"test": "data.csv"})


def test_folds_judge_every_row_once(project):
    result = project.run(table(), split={"folds": 4})
    method = result.to_dict()["methods"]["tuned_threshold"]
    assert (result.test.rows, result.test.positives) == (600, result.classes["1"])
    assert 0 < method["threshold"] < 1
    assert len(set(method["thresholds"])) == 4


def test_a_split_that_cannot_work_gives_the_counts(project):
    data = with_sides(table())
    data.loc[data.side == "test", "label"] = 0
    assert "0 positive and 200 other rows are in the test rows" in project.refusal(
        data, split={"column": "side"}
    )
    assert "cannot work" in project.refusal(
        table().assign(shop=lambda frame: frame.label), split={"group": "shop"}
    )
    data.loc[5, "side"] = "spare"
    assert 'row 6 (line 7), column "side": "spare" is neither' in project.refusal(
        data, split={"column": "side"}
    )


def test_a_group_on_both_sides_of_a_given_split(project):
    data = with_sides(table()).assign(patient=lambda frame: frame.index // 2)
    assert "200 groups" in project.refusal(data, split={"column": "side", "group": "patient"})


@pytest.mark.parametrize("style", ["%m.%Y", "%m/%Y", "%Y-%m", "%b %Y"])
def test_months_sort_by_time(project, style):
    assert latest_rows(
        project, style, pd.Series(pd.date_range("2022-05-01", periods=20, freq="MS").repeat(50))
    )


def test_days_without_a_year_are_not_sorted_as_numbers(project):
    data = table().assign(when=["20.03", "01.04", "30.04"] * 200)
    assert "without a year" in project.refusal(data, split={"time": "when"})
