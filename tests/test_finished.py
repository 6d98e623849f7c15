"""Saved models, predictions files and `evaluate`."""

import json
import pickle
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
import skops.io
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.svm import LinearSVC
from support import check, counts, from_counts, numbers, scores, table, tally_of, value, with_sides

import imbgate
from imbgate.core import batches

FLOORS = {"recall": 0.3}
SAVED = {"model": {"file": "model.joblib"}, "split": {"column": "side"}}
MODELS = {
    "fixed": lambda: FixedThresholdClassifier(LogisticRegression(), threshold=0.2),
    "tuned": lambda: TunedThresholdClassifierCV(LogisticRegression(), cv=2),
    "svc": LinearSVC,
    "tying forest": lambda: RandomForestClassifier(2, random_state=0),
    "lightgbm": lambda: LGBMClassifier(n_estimators=10, n_jobs=1, verbose=-1),
}


def fitted(data, model=None, columns=("x2", "x1")):
    train = data[data.side == "train"]
    return (LogisticRegression() if model is None else model).fit(train[list(columns)], train.label)


@pytest.mark.parametrize(("rare", "common"), [(1, 0), (0, 1), ("fraud", "ok")])
@pytest.mark.parametrize("name", MODELS)
def test_a_saved_models_counts_are_those_of_its_predict(project, name, rare, common):
    data = with_sides(table(columns=3)).assign(label=lambda frame: np.where(frame.label, rare, common))
    model = fitted(data, MODELS[name]())
    joblib.dump(model, project.folder / "model.joblib")
    result = project.run(data, **SAVED)

    test = data[data.side == "test"]
    inputs, truth = test[["x2", "x1"]], test.label == rare
    assert counts(result) == tally_of(truth, model.predict(inputs) == rare)
    assert result.features == ["x2", "x1"]
    column = list(model.classes_).index(rare)
    own = (
        model.decision_function(inputs) * (2 * column - 1)
        if name == "svc"
        else model.predict_proba(inputs)[:, column]
    )
    assert counts(result) == tally_of(truth, own >= result.gated_method.threshold)


def test_pickle_and_skops_files(project):
    data = with_sides(table())
    project.write("model.pkl", pickle.dumps(fitted(data)))
    skops.io.dump(fitted(data), project.folder / "model.skops")
    pickled, safe = (
        project.run(data, **SAVED | {"model": {"file": name}}) for name in ("model.pkl", "model.skops")
    )
    assert numbers(pickled) == numbers(safe)
    skops.io.dump(fitted(data, MODELS["lightgbm"]()), project.folder / "model.skops")
    assert "`model.trusted`" in project.refusal(**SAVED | {"model": {"file": "model.skops"}})


def test_a_model_from_another_scikit_learn_is_refused(project, monkeypatch):
    data = with_sides(table())
    with monkeypatch.context() as patch:
        patch.setattr("sklearn.base.__version__", "1.2.2")
        joblib.dump(fitted(data), project.folder / "model.joblib")
    assert f"saved by scikit-learn 1.2.2, and this is {sklearn.__version__}" in project.refusal(data, **SAVED)


def test_a_saved_model_that_does_not_fit_the_data(project):
    data = with_sides(table())
    joblib.dump(fitted(data), project.folder / "model.joblib")
    assert 'no column "x2", which the model was fitted on' in project.refusal(
        data.drop(columns="x2"), **SAVED
    )
    worded = data.assign(label=np.where(data.label, "fraud", "ok"))
    assert "`model.positive`" in project.refusal(worded, **SAVED)
    assert project.run(**SAVED | {"model": {"file": "model.joblib", "positive": 1}}).passed
    joblib.dump(LogisticRegression(), project.folder / "model.joblib")
    assert "not a fitted classifier" in project.refusal(**SAVED)


def test_a_model_without_column_names(project):
    data = with_sides(table(columns=3))
    model = LogisticRegression().fit(data[["x2", "x1"]].to_numpy(), data.label)
    joblib.dump(model, project.folder / "model.joblib")
    assert "takes 2 unnamed columns" in project.refusal(data, **SAVED)
    result = project.run(features=["x2", "x1"], **SAVED | {"split": "none"})
    assert counts(result) == tally_of(data.label, model.predict(data[["x2", "x1"]].to_numpy()))
    assert check(result, "leakage").passed is None


def test_a_tuned_pass_names_a_threshold_that_gives_its_counts(project):
    data = with_sides(scores())
    result = project.judge(data, split={"column": "side"}, threshold="f1")
    threshold = json.loads(json.dumps(result.to_dict()))["methods"]["model"]["threshold"]
    test = data[data.side == "test"]
    assert counts(result) == tally_of(test.label, test.score >= threshold)
    assert f"PASS at threshold {threshold:.4g}" in repr(result)


@pytest.mark.parametrize(
    ("cell", "message"), [(1.2, "`scale: raw`"), ("", "a blank is no score"), ("NaN", "is no score")]
)
def test_a_bad_score_names_its_row(project, cell, message):
    data = scores().astype({"score": object})
    data.loc[41, "score"] = cell
    refusal = project.refusal(data, predictions={"score": "score"})
    assert 'row 42 (line 43), column "score"' in refusal
    assert message in refusal


def test_the_label_is_no_prediction_of_itself(project):
    assert "is already `label`" in project.refusal(scores(), predictions={"decision": "label"})


def test_decisions(project):
    data = pd.DataFrame({"label": ["TRUE"] * 20 + ["FALSE"] * 80, "said": [1] * 15 + [0] * 80 + [1] * 5})
    result = project.run(data, predictions={"decision": "said"})
    assert counts(result) == (15, 5, 5, 75)
    assert (result.gated_method.threshold, value(result, "roc_auc"), value(result, "brier")) == (
        None,
        None,
        None,
    )
    assert not project.run(predictions={"decision": "said"}, floors={"roc_auc": 0.1}).passed
    assert '"2" is not one of' in project.refusal(
        data.replace({"said": {0: 2}}), predictions={"decision": "said"}
    )


@pytest.mark.parametrize(
    ("change", "words"),
    [(lambda s: 1 - s, "backwards"), (lambda s: np.maximum(s, 1 - s), "confidence in the predicted class")],
)
def test_scores_of_the_wrong_class_are_never_flipped(project, change, words):
    result = project.judge(scores().assign(score=lambda frame: change(frame.score)))
    assert not result.passed
    assert words in result.advice.message


def test_predictions_never_import_scikit_learn(project):
    spec = project.spec(scores(), predictions={"score": "score"}, gate={"confidence": 0.9})
    heavy = {"sklearn", "pandas", "matplotlib"}
    script = f"import imbgate, sys\nimbgate.run({str(spec)!r})\nprint({heavy} & set(sys.modules))"
    done = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("set()\n", "")


def test_batches_spilled_to_disk_give_the_same_result(project, monkeypatch):
    data = with_sides(scores(3000)).assign(region=["a", "b", "c", "d"] * 750)
    keys = {"slices": ["region"], "split": {"column": "side"}, "threshold": "f2"}
    whole = project.judge(data, **keys)
    for start in range(0, 3000, 500):
        project.write(f"parts/{start}.csv", data[start : start + 500])
    monkeypatch.setattr(batches, "SPOOL_MEMORY", 8000)
    parts = project.judge(dataset="parts", **keys)
    assert (parts.methods, parts.slices, parts.trace) == (whole.methods, whole.slices, whole.trace)


@pytest.mark.parametrize("column", [list, np.asarray, pd.Series, lambda values: pl.Series(list(values))])
def test_evaluate_takes_any_kind_of_column(project, column):
    data = scores().assign(label=lambda frame: np.where(frame.label, "fraud", "ok"))
    assert (
        imbgate.evaluate(column(data.label), column(data.score), floors=FLOORS).methods
        == project.judge(data).methods
    )


@pytest.mark.parametrize(
    ("arguments", "keys", "message"),
    [
        (([0, 1, 0], [0.1, 0.2]), {}, "has 2 values, and y_true has 3"),
        (([0, 1, 0], [[0.1, 0.9]] * 3), {}, "the positive class's"),
        (([0, 1, 0], [0.1, None, 0.3]), {}, "index 1"),
        (([0, 1, 0], [0.1, 0.9, 0.3]), {"flors": {}}, 'Did you mean "floors"?'),
        (([0, 1, 0], [0.1, 0.9, 0.3]), {"slices": ["region"]}, 'no column "region"'),
        (([0, 1, 0], np.ma.masked_array([0.1, 0.9, 0.3], [0, 1, 0])), {}, "index 1"),
        (([0, 1, 0], [0.1, 0.9, 0.3]), {"ceilings": {"brier": True}}, "Write a number."),
        (([0, 1, 0],), {}, "exactly one"),
    ],
)
def test_evaluate_refuses(arguments, keys, message):
    with pytest.raises(imbgate.InputError) as caught:
        imbgate.evaluate(*arguments, floors=FLOORS, **keys)
    assert message in str(caught.value)


def test_a_result_in_a_test_suite_and_a_notebook(tmp_path, capsys):
    data = from_counts(2, 1, 18, 200)
    result = imbgate.evaluate(data.label, y_pred=(data.score > 0.5).astype(int), floors=FLOORS)
    with pytest.raises(AssertionError, match="caught 2 of 20"):
        result.assert_passed()
    assert not result
    assert result._repr_markdown_().startswith("## ❌ FAIL")
    assert result.write(tmp_path) == tmp_path / "report.html"
    assert imbgate.Result.from_dict(json.loads((tmp_path / "results.json").read_bytes())) == result
    assert capsys.readouterr() == ("", "")


MAIN = """
import joblib, pandas as pd
from sklearn.linear_model import LogisticRegression

class Mine(LogisticRegression):
    pass

data = pd.read_csv("data.csv")
joblib.dump(Mine().fit(data[["x1"]], data.label), "model.joblib")
"""


def test_a_model_file_that_cannot_be_loaded(project):
    project.write("data.csv", with_sides(table()))
    subprocess.run([sys.executable, project.write("train.py", MAIN)], cwd=project.folder, check=True)
    assert 'uses "Mine", which only the script that saved it can find' in project.refusal(**SAVED)
    for content in ('{"learner": {}}', "", pickle.dumps(LogisticRegression())[:60]):
        project.write("model.joblib", content)
        assert "not a joblib or pickle file" in project.refusal(**SAVED)


def test_a_feature_that_is_the_label_needs_no_training_rows_to_be_found(project):
    data = with_sides(table()).assign(after=lambda frame: frame.label)
    joblib.dump(fitted(data, columns=["x1", "after"]), project.folder / "model.joblib")
    assert check(project.run(data, **SAVED | {"split": "none"}), "leakage").passed is False


def test_the_largest_raw_scores_can_be_drawn(project):
    data = from_counts(20, 5, 5, 200).replace({"score": {0.9: 1.7e308, 0.1: -1.7e308}})
    result = project.run(data, predictions={"score": "score", "scale": "raw"}, threshold=0)
    assert "caught 20 of 25" in result.write(project.out).read_text(encoding="utf-8")


def test_training_rows_need_scores_only_to_tune_on(project):
    data = with_sides(scores())
    data["score"] = data.score.where(data.side == "test")
    assert project.judge(data, split={"column": "side"}).test.rows == 334
    keys = {"predictions": {"score": "score"}, "split": {"column": "side"}, "threshold": "f1"}
    assert "a blank is no score" in project.refusal(**keys)


def test_a_32_bit_score_at_the_threshold_is_flagged():
    given = np.array([0.7] * 12 + [0.1] * 40, dtype=np.float32)
    result = imbgate.evaluate([1] * 12 + [0] * 40, given, floors=FLOORS, threshold=0.7)
    assert counts(result) == (12, 0, 0, 40)


@pytest.mark.parametrize(
    "form",
    [
        lambda days: days.dt.tz_localize("Asia/Tokyo"),
        lambda days: days.dt.date,
        lambda days: days.astype(str),
    ],
)
def test_evaluate_splits_by_any_kind_of_time(form):
    data, days = scores(), pd.Series(pd.date_range("2020-01-01", periods=1000)[::-1])
    result = imbgate.evaluate(
        data.label, data.score, floors=FLOORS, split={"time": "day"}, dataset={"day": form(days)}
    )
    assert counts(result) == tally_of(data.label[:300], data.score[:300] >= 0.5)


def test_evaluate_slices_by_columns_with_blanks_and_infinities():
    data = scores().assign(shop=pd.array(["a", None] * 500), ratio=[np.inf, *range(999)])
    result = imbgate.evaluate(data.label, data.score, floors=FLOORS, slices=["shop", "ratio"], dataset=data)
    assert {found.value for found in result.slices["shop"]} == {"a", "(blank)"}
    assert sum(found.confusion.rows for found in result.slices["ratio"]) == 1000
