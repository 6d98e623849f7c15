"""A saved model is judged as it ships."""

import importlib.metadata
import pickle
import runpy
import subprocess
import sys

import joblib
import numpy as np
import pytest
import sklearn
import skops.io
from lightgbm import LGBMClassifier
from packaging.requirements import Requirement
from sklearn import model_selection
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from support import check, counts, numbers, since_scikit_learn, table, tally_of, value, with_sides

SAVED = {"model": {"file": "model.joblib"}, "split": {"column": "side"}}
MODELS = {
    "fixed": lambda: model_selection.FixedThresholdClassifier(LogisticRegression(), threshold=0.2),
    "tuned": lambda: model_selection.TunedThresholdClassifierCV(LogisticRegression(), cv=2),
    "svc": LinearSVC,
    "tying forest": lambda: RandomForestClassifier(2, random_state=0),
    "lightgbm": lambda: LGBMClassifier(n_estimators=10, n_jobs=1, verbose=-1),
}


def fitted(data, model=None, columns=("x2", "x1")):
    train = data[data.side == "train"]
    return (LogisticRegression() if model is None else model).fit(train[list(columns)], train.label)


@pytest.mark.parametrize(("rare", "common"), [(1, 0), (0, 1), ("fraud", "ok")])
@pytest.mark.parametrize(
    "name", [since_scikit_learn("1.5", name) if name in ("fixed", "tuned") else name for name in MODELS]
)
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


@pytest.mark.parametrize("version", ["1.2.2", "1.3.1"])
def test_only_a_version_that_imbgate_allows_is_advised(project, monkeypatch, version):
    data = with_sides(table())
    with monkeypatch.context() as patch:
        patch.setattr("sklearn.base.__version__", version)
        joblib.dump(fitted(data), project.folder / "model.joblib")
    needs = map(Requirement, importlib.metadata.requires("imbgate"))
    (allowed,) = (each.specifier for each in needs if each.name == "scikit-learn")
    assert (f"Install scikit-learn=={version}" in project.refusal(data, **SAVED)) == (version in allowed)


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


def test_a_class_0_of_two_is_not_taken_for_a_class_0_of_three(project):
    data = with_sides(table())
    joblib.dump(fitted(data), project.folder / "model.joblib")
    graded = data.assign(label=np.where(data.label, 0, 1 + data.index % 2))
    assert "`model.positive`" in project.refusal(graded, positive=0, **SAVED)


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
    project.write("model.joblib", "cnot_installed\nModel\n.")
    assert 'needs the module "not_installed"' in project.refusal(**SAVED)
    for content in ("a,b\n1,2", "", pickle.dumps(LogisticRegression())[:60]):
        project.write("model.joblib", content)
        assert "not a joblib or pickle file" in project.refusal(**SAVED)


def test_a_feature_that_is_the_label_needs_no_training_rows_to_be_found(project):
    data = with_sides(table()).assign(after=lambda frame: frame.label)
    joblib.dump(fitted(data, columns=["x1", "after"]), project.folder / "model.joblib")
    assert check(project.run(data, ignore="side", **SAVED | {"split": "none"}), "leakage").passed is False


STEPS = """
from sklearn.base import BaseEstimator, TransformerMixin

class Step(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

class Clip(Step):
    def transform(self, X):
        return X.clip(-3, 3)

class AddsProduct(Step):
    def transform(self, X):
        return X.assign(product=X.x1 * X.x2)

class KeepsProduct(Step):
    def transform(self, X):
        return X.assign(x2=X.x3 * X.x2).drop(columns="x3")

class FillsIn(Step):
    def transform(self, X):
        return X.assign(x2=X.x2 + X.get("x3", 0)).reindex(columns=["x2", "x1"])

class ByName(Step):
    def transform(self, X):
        return X[["x1", "x2"]].to_numpy()

class ByPlace(Step):
    def transform(self, X):
        return X[:, 1:]
"""


@pytest.fixture
def steps(project, monkeypatch):
    project.write("steps.py", STEPS)
    monkeypatch.syspath_prepend(project.folder)
    yield importlib.import_module("steps")
    del sys.modules["steps"]


def saved_counts(project, data, model, inputs):
    is_test = data.side == "test"
    joblib.dump(model.fit(inputs[~is_test], data.label[~is_test]), project.folder / "model.joblib")
    return tally_of(data.label[is_test], model.predict(inputs[is_test]))


@pytest.mark.parametrize("last", [LogisticRegression, MODELS["lightgbm"]])
@pytest.mark.parametrize("first", ["passthrough", "Clip", "AddsProduct"])
def test_names_are_taken_from_a_later_step(project, steps, first, last):
    data = with_sides(table(columns=4))
    model = make_pipeline(first if first == "passthrough" else getattr(steps, first)(), last())
    expected = saved_counts(project, data, model, data[["x3", "x2", "x1"]])
    assert counts(project.run(data, **SAVED)) == expected
    assert counts(project.run(features=["x1", "x2", "x3"], **SAVED)) == expected


@pytest.mark.parametrize("first", ["KeepsProduct", "FillsIn", "ByName", "ByPlace"])
def test_an_order_that_cannot_be_known_is_asked_for(project, steps, first):
    data, order = with_sides(table(columns=3)), ["x3", "x2", "x1"]
    inputs = data[order].to_numpy() if first == "ByPlace" else data[order]
    expected = saved_counts(
        project, data, make_pipeline(getattr(steps, first)(), LogisticRegression()), inputs
    )
    assert "under `features`" in project.refusal(data, **SAVED)
    assert counts(project.run(features=order, **SAVED)) == expected


def test_names_that_a_step_made_up_are_not_taken(project):
    data = with_sides(table()).rename(columns={"x2": "x0"})
    model = make_pipeline(StandardScaler().set_output(transform="pandas"), LogisticRegression())
    expected = saved_counts(project, data, model, data[["x1", "x0"]].to_numpy())
    assert "may not be the fit's" in project.refusal(data, **SAVED)
    assert counts(project.run(features=["x1", "x0"], **SAVED)) == expected


DETECTORS = """
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

forest = lambda: IsolationForest(n_estimators=20, contamination=0.05, random_state=0)
svm = lambda: make_pipeline(StandardScaler(), OneClassSVM(nu=0.1, gamma=0.05))
local = lambda: LocalOutlierFactor(100, novelty=True)
"""


@pytest.mark.parametrize(("rare", "common"), [(1, 0), (1, -1), ("fraud", "ok")])
@pytest.mark.parametrize("name", ["forest", "svm", "local"])
def test_an_outlier_detector_flags_with_minus_one(project, name, rare, common):
    data = with_sides(table(1200, share=0.04, shift=4))
    data["label"] = np.where(data.label, rare, common)
    model = fitted(data, runpy.run_path(project.write("train.py", DETECTORS))[name](), ["x1", "x2"])
    joblib.dump(model, project.folder / "model.joblib")
    test = data[data.side == "test"]
    truth, inputs = test.label == rare, test[["x1", "x2"]]
    factory = project.run(data, **SAVED | {"model": {"factory": f"train.py:{name}"}})
    for result in (project.run(**SAVED), factory):
        assert counts(result) == tally_of(truth, model.predict(inputs) == -1)
        assert value(result, "roc_auc") == pytest.approx(roc_auc_score(truth, -model.score_samples(inputs)))
    assert list(factory.skipped) == ["oversample", "undersample", "class_weight"]
