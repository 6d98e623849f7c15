"""`time`, `split.from`, `split.gap` and `entity`."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from support import check, counts, from_counts, gate, scores, table

from imbgate.dataset.splits import SplitKeys, tuning_folds

RECORDER = """
import pathlib
from sklearn.linear_model import LogisticRegression

class build(LogisticRegression):
    def fit(self, X, y):
        with pathlib.Path(__file__).with_name("fits").open("a") as log:
            print(*X.key, file=log)
        return super().fit(X[["x1"]], y)
    def decision_function(self, X):
        return super().decision_function(X[["x1"]])
"""


def dated(data, days=100):
    day = np.arange(len(data)) % days
    return data.assign(key=day, when=pd.Timestamp("2026-07-01") + pd.to_timedelta(day, unit="D"))


def keys_fitted_on(project, data, **keys):
    project.write("train.py", RECORDER)
    result = project.run(
        data, model={"factory": "train.py:build"}, features=["x1", "key"], methods="naive", **keys
    )
    fits = [line.split() for line in (project.folder / "fits").read_text().splitlines()]
    return result, Counter(map(int, max(fits, key=len)))


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y %H:%M", "%Y%m%d"])
def test_from_and_gap_choose_the_rows(project, spelling):
    data = dated(table(2000))
    data["when"] = data.when.dt.strftime(spelling)
    result, days = keys_fitted_on(project, data, split={"time": "when", "from": "2026-09-16", "gap": "7d"})
    assert set(days) == set(range(70))  # 16 September is day 77
    assert (result.test.rows, result.test.positives) == (23 * 20, data.label[data.key >= 77].sum())
    assert "Left out 140 training rows in the gap of 7d." in result.notes


def test_a_gap_ends_at_the_first_judged_row_and_numbers_keep_their_units(project):
    data = dated(table(2000)).assign(when=lambda rows: rows.key * 10)
    _, days = keys_fitted_on(project, data, time="when", split={"gap": 50, "test_size": 0.2})
    assert set(days) == set(range(75))


def test_tuning_folds_keep_the_gap():
    time = np.arange(600.0)
    folds = tuning_folds(SplitKeys(time % 5 == 0, time=time), seed=0, gap=150)
    assert [(fold.fit_on.max(), fold.held_out.min()) for fold in folds] == [
        (49, 200),
        (149, 300),
        (249, 400),
        (349, 500),
    ]


def test_with_no_room_for_a_fold_tuning_is_skipped_or_refused(project):
    split = {"time": "when", "from": "2026-09-16", "gap": "6w"}
    assert "with a gap of 6w" in project.refusal(dated(table(2000)), split=split)
    assert "with a gap of 6w" in project.run(split=split, gate={"method": "naive"}).skipped["tuned_threshold"]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"split": {"from": "2026-09-16"}}, "need each row's time"),
        ({"split": {"time": "when", "from": "2026-09-16", "test_size": 0.2}}, "each choose the test rows"),
        ({"split": {"folds": 3, "gap": "7d"}}, "`gap` is for a split by time"),
        ({"split": {"time": "when", "from": "soon"}}, "is not a date"),
        ({"split": {"time": "when", "from": "08/09/2026"}}, "more than one order"),
        ({"split": {"time": "when", "from": "2030-01-01"}}, "the split cannot work"),
        ({"split": {"time": "when", "gap": 7}}, "the gap has no unit"),
        ({"split": {"time": "when", "gap": "1 month"}}, "unknown gap"),
        ({"split": {"time": "key", "gap": "7d"}}, "holds numbers, not dates"),
        ({"split": {"time": "key", "from": "2026-09-16"}}, "holds numbers, not dates"),
        ({"time": "key", "floors": {"precision@top=5/day": 0.1}}, "it has no days"),
        ({"split": {"time": "digits", "from": 20260901, "gap": 7}}, "the gap has no unit"),
        ({"split": {"time": "digits", "from": 202609}}, "is not a date"),
        ({"split": {"time": "seconds", "from": 20260901}}, "no row is before 20260901"),
        ({"time": "month", "floors": {"precision@top=5/day": 0.1}}, "gives only each row's month"),
        ({"time": "holes"}, "this row has no time"),
    ],
)
def test_a_mistake_about_time_is_refused(project, keys, words):
    data = dated(table())
    data = data.assign(
        digits=data.when.dt.strftime("%Y%m%d"), month=data.when.dt.strftime("%Y-%m"), seconds=data.key + 1.8e9
    )
    assert words in project.refusal(data.assign(holes=data.when.mask(data.key == 3)), **keys)


def test_the_plot_over_time_has_each_weeks_recall_and_precision():
    data = dated(scores(3000)).assign(w=np.arange(3000) % 3 + 1)
    found = gate(data, time="when", weight="w").plot_data.timeline
    flagged, weeks = data.score >= 0.5, data.when.dt.to_period("W").dt.start_time.dt.strftime("%Y-%m-%d")
    caught = (data.w * data.label * flagged).groupby(weeks).sum()
    assert (found.step, found.names) == ("week", list(caught.index))
    assert found.recall == pytest.approx(caught / (data.w * data.label).groupby(weeks).sum())
    assert found.precision == pytest.approx(caught / (data.w * flagged).groupby(weeks).sum())


@pytest.mark.parametrize("keys", [{"entity": "patient"}, {"split": {"folds": 2, "group": "patient"}}])
def test_a_few_patients_are_not_enough_evidence(keys):
    data = from_counts(40, 0, 0, 500)
    data["patient"] = np.where(data.label, data.index % 2, data.index)
    assert gate(data).passed
    result = gate(data, **keys)
    assert "40 positive rows of 2 entities judged" in check(result, "evidence").message
    assert (result.passed, result.test.positive_entities) == (False, 2)


def test_a_slice_is_judged_by_its_entities():
    data = from_counts(60, 0, 0, 500).assign(ward=lambda rows: np.where(rows.index < 30, "a", "b"))
    data["patient"] = np.maximum(data.index, 29)
    result = gate(data, entity="patient", slices={"ward": {"floors": {"recall": 0.5}}})
    assert {(each.value, each.judged, each.positive_entities) for each in result.slices["ward"]} == {
        ("a", False, 1),
        ("b", True, 30),
    }


def test_copies_of_an_entity_add_no_certainty_with_weights_money_or_a_parameter():
    data = scores(1500).assign(patient=range(1500), w=lambda rows: 5 - 4 * rows.label, amount=3.0)
    keys = {"weight": "w", "costs": {"miss": "amount", "false_alarm": 1}, "threshold": 0.5}
    keys["floors"] = {"recall@fpr=0.05": 0, "precision@top=3%": 0}
    alone = gate(data, **keys).gated_method.metrics
    copied = gate(data.loc[data.index.repeat(6)], entity="patient", **keys).gated_method.metrics
    for name, estimate in alone.items():
        assert copied[name].high - copied[name].low == pytest.approx(estimate.high - estimate.low, rel=0.2), (
            name
        )


@pytest.mark.parametrize("split", [{}, {"test_size": 0.4}, {"folds": 3}])
def test_a_fitted_model_keeps_an_entity_on_one_side(project, split):
    data = table(2400).assign(key=np.arange(2400) // 6)
    result, fitted_on = keys_fitted_on(project, data, entity="key", **({"split": split} if split else {}))
    assert set(fitted_on.values()) == {6}
    assert counts(result) == counts(keys_fitted_on(project, data, split=split | {"group": "key"})[0])


def test_a_coarser_group_must_not_part_an_entity(project):
    data = table(1200).assign(
        patient=np.arange(1200) // 6, hospital=np.arange(1200) // 60, ward=np.arange(1200) % 20
    )
    assert project.run(data, entity="patient", split={"group": "hospital"}).test.positive_entities > 10
    assert 'of "patient" would be on both sides' in project.refusal(entity="patient", split={"group": "ward"})


def test_tuning_folds_keep_an_entity_together_under_a_given_split(project):
    project.write("train.py", RECORDER)
    data = table(1200).assign(key=np.arange(1200) // 6, side=np.where(np.arange(1200) < 840, "train", "test"))
    keys = {"features": ["x1", "key"], "methods": "tuned_threshold", "split": {"column": "side"}}
    project.run(data, model={"factory": "train.py:build"}, entity="key", **keys)
    fits = [Counter(line.split()) for line in (project.folder / "fits").read_text().splitlines()]
    assert [set(fit.values()) for fit in fits] == [{6}] * 6


def test_the_named_columns_are_no_features(project):
    data = dated(table()).assign(card=np.arange(600) % 150 + 0.5, ref=np.arange(600) ** 2 % 1201 + 0.5)
    result = project.run(data.drop(columns="when"), time="key", entity="card", id="ref")
    assert result.left_out == {"key": "the time", "card": "used by the split", "ref": "the id"}
