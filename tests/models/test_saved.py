"""A saved model is judged as it ships."""

import pickle
import subprocess
import sys

import joblib
import numpy as np
import pytest
import sklearn
import skops.io
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.svm import LinearSVC
from support import check, counts, numbers, table, tally_of, with_sides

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
    result = project.run(features=["x2", "x1"], ignore="side", **SAVED | {"split": "none"})
    assert counts(result) == tally_of(data.label, model.predict(data[["x2", "x1"]].to_numpy()))
    assert check(result, "leakage").passed is None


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
    assert check(project.run(data, ignore="side", **SAVED | {"split": "none"}), "leakage").passed is False
