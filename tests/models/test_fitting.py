"""Built-in models and users' factories."""

import runpy

import numpy as np
import pytest
import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import counts, mixed, numbers, since_scikit_learn, table, tally_of, value, with_sides

import imbgate
from imbgate.methods.registry import METHODS
from imbgate.spec.keys import BUILT_IN_MODELS

ESTIMATORS = """
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

def columns():
    return make_column_transformer((SimpleImputer(), ["x1", "x2"]), (OneHotEncoder(), ["colour", "member"]))

def pipeline():
    return make_pipeline(columns(), LogisticRegression())

def sampling():
    return make_sampling_pipeline(columns(), RandomUnderSampler(random_state=0), LogisticRegression())

def svc():
    return make_pipeline(columns(), LinearSVC(random_state=0))

def tuned():
    from sklearn.model_selection import TunedThresholdClassifierCV
    return TunedThresholdClassifierCV(pipeline(), cv=2, thresholds=20)

def bayes():
    return make_pipeline(columns(), GaussianNB())

def bare():
    return LogisticRegression()

def lightgbm():
    from lightgbm import LGBMClassifier
    return LGBMClassifier(n_estimators=20, n_jobs=1, verbose=-1)

def neighbours():
    return KNeighborsClassifier()
"""
SPLIT = {"column": "side"}
TUNED = since_scikit_learn("1.5", "tuned")


def factory(project, name, source=ESTIMATORS):
    project.write("train.py", source)
    return {"model": {"factory": f"train.py:{name}"}, "split": SPLIT}


@pytest.mark.parametrize(
    "model", [*BUILT_IN_MODELS, "pipeline", "sampling", "svc", TUNED, "bayes", "bare", "lightgbm"]
)
def test_every_method_works_with_every_kind_of_model(project, model):
    keys = {"model": model, "split": SPLIT} if model in BUILT_IN_MODELS else factory(project, model)
    data = with_sides(mixed())
    result = project.run(data, methods=list(METHODS), **keys)
    assert list(result.methods) == list(METHODS)
    for name, method in result.methods.items():
        assert (method.confusion.rows, method.confusion.positives) == (200, data.label[::3].sum())
        assert value(result, "roc_auc", name) > 0.8, name
        assert method.threshold is not None
    assert value(result, "roc_auc", "tuned_threshold") == value(result, "roc_auc", "naive")
    assert result.plot_data.boundary is not None
    if model not in ("sampling", "tuned", "random_forest"):  # these already balance, or ignore weights
        for name in ("oversample", "undersample", "class_weight", "smote"):
            assert value(result, "alert_rate", name) > value(result, "alert_rate", "naive"), name


@pytest.mark.parametrize(("rare", "common"), [(1, 0), (0, 1), ("fraud", "ok")])
@pytest.mark.parametrize("name", ["pipeline", "sampling", "svc", TUNED, "lightgbm"])
def test_a_factory_is_gated_on_its_own_predict(project, name, rare, common):
    data = with_sides(table() if name == "lightgbm" else mixed())
    data["label"] = np.where(data.label, rare, common)
    result = project.run(data, methods=["naive"], **factory(project, name))

    inputs, train = data.drop(columns=["label", "side"]), data.side == "train"
    model = runpy.run_path(project.folder / "train.py")[name]().fit(inputs[train], data.label[train])
    assert counts(result) == tally_of(data.label[~train] == rare, model.predict(inputs[~train]) == rare)
    assert value(result, "roc_auc") > 0.85


@pytest.mark.parametrize("rows", [900, 90_000])
def test_the_built_in_regression_is_scikit_learns(project, rows):
    data = with_sides(table(rows, columns=4))
    result = project.run(data, split=SPLIT)
    inputs, train = data.filter(like="x"), data.side == "train"
    for method, weights in (("naive", None), ("class_weight", "balanced")):
        model = make_pipeline(StandardScaler(), LogisticRegression(class_weight=weights, tol=1e-9))
        scores = model.fit(inputs[train], data.label[train]).predict_proba(inputs[~train])[:, 1]
        assert counts(result, method) == pytest.approx(
            tally_of(data.label[~train], scores >= 0.5), abs=rows / 30_000
        )
        assert value(result, "average_precision", method) == pytest.approx(
            average_precision_score(data.label[~train], scores), abs=1e-4
        )


def test_a_forest_repeats_exactly(project):
    keys = {"model": "random_forest", "methods": ["class_weight"]}
    assert project.run(mixed(), **keys).to_dict() == project.run(**keys).to_dict()


def test_a_threshold_that_never_ships_does_not_pass(project):
    result = project.run(
        with_sides(table(3000, share=0.05, shift=1.5)), floors={"recall": 0.8}, **factory(project, "bare")
    )
    assert (result.gated, result.passed) == ("naive", False)
    assert result.advice.case == "threshold"
    assert result.methods["tuned_threshold"].would_pass


def test_a_method_that_the_estimator_cannot_do_is_skipped(project):
    keys = factory(project, "neighbours")
    result = project.run(with_sides(table()), **keys)
    assert "class_weight" not in result.methods
    assert "KNeighborsClassifier takes neither" in result.skipped["class_weight"]
    assert "cannot be run" in project.refusal(gate={"method": "class_weight"}, **keys)


SPY = """
import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline
from helper import COLUMNS

class Spy(DummyClassifier):
    def fit(self, X, y, sample_weight=None):
        assert not hasattr(self, "classes_"), "fitted twice"
        assert list(X.columns) == COLUMNS and set(X.colour) == {"red", "blue", "green"}
        assert X.member.dtype == bool and X.visits.dtype == np.int64 and X.x2.isna().any()
        return super().fit(X, y, sample_weight)

def build():
    return make_pipeline("passthrough", Spy())
"""


def test_a_factory_gets_the_files_columns_and_can_import_its_neighbours(project):
    project.write("helper.py", 'COLUMNS = ["x1", "x2", "colour", "member", "visits"]')
    result = project.run(with_sides(mixed().assign(visits=[1, 2, 3] * 200)), **factory(project, "build", SPY))
    assert value(result, "brier", "class_weight") == pytest.approx(0.25)
    assert not result.passed


def test_two_runs_do_not_share_modules(project):
    data, found = with_sides(table()), []
    for folder, strength in (("a", 1.0), ("b", 1e-9)):
        project.write(f"{folder}/settings.py", f"C = {strength}")
        project.write(f"{folder}/pkg/__init__.py", "")
        project.write(
            f"{folder}/pkg/mod.py",
            "from settings import C\nfrom sklearn.linear_model import LogisticRegression as L\n"
            "build = lambda: L(C=C)",
        )
        project.write(f"{folder}/data.csv", data)
        spec = project.spec(model={"factory": "pkg.mod:build"}, split=SPLIT).rename(
            project.folder / folder / "spec.yaml"
        )
        found.append(imbgate.run(spec).passed)
    assert found == [True, False]


MODEL = """
import sys, numpy as np
from sklearn.linear_model import LogisticRegression

class build(LogisticRegression):
    """


@pytest.mark.parametrize(
    "source",
    [
        "import not_installed",
        "import sys\nsys.exit(0)",
        "def build():\n    return 1 / 0",
        MODEL + "def fit(self, X, y): sys.exit(0)",
        MODEL + "def predict_proba(self, X): return np.full((len(X), 2), np.nan)",
        MODEL + "def predict_proba(self, X): return super().predict_proba(X)[1:]",
        MODEL + "def predict(self, X): return np.full(len(X), 7)",
        "from sklearn.multiclass import OutputCodeClassifier as C\nfrom sklearn.svm import LinearSVC\n"
        "build = lambda: C(LinearSVC())",
    ],
)
def test_a_crash_in_the_users_code_is_never_a_score(project, source):
    with pytest.raises(imbgate.ModelError):
        project.run(with_sides(table()), **factory(project, "build", source))


def test_a_factory_that_is_not_there(project):
    assert 'Did you mean "pipeline"?' in project.refusal(with_sides(table()), **factory(project, "pipline"))
    assert "returned int" in project.refusal(**factory(project, "build", "build = lambda: 3"))
    assert "there is no file" in project.refusal(model={"factory": "gone.py:build"})
    assert "there is no module" in project.refusal(model={"factory": "gone.mod:build"})


def test_a_sampler_that_refuses_balanced_rows_skips_those_methods(project):
    source = ESTIMATORS.replace(
        "RandomUnderSampler(random_state=0)", "RandomUnderSampler(sampling_strategy=0.5)"
    )
    result = project.run(with_sides(mixed()), **factory(project, "sampling", source))
    assert (result.passed, list(result.skipped)) == (True, ["oversample", "undersample"])


def test_a_model_that_can_predict_only_once_it_is_fitted(project):
    source = ESTIMATORS + "from sklearn.ensemble import StackingClassifier as S\n"
    source += "build = lambda: S([('a', pipeline()), ('b', bayes())], cv=2)"
    assert project.run(with_sides(mixed()), methods=["naive"], **factory(project, "build", source)).passed


def test_a_crash_for_want_of_a_left_out_column_says_so(project):
    with pytest.raises(imbgate.ModelError, match='It was not given "member", unless `features` names'):
        project.run(with_sides(mixed().assign(member=True)), **factory(project, "pipeline"))


def test_a_factory_is_fitted_on_every_class_of_the_label(project):
    data = with_sides(table(3000, shift=1.5))
    data["label"] = np.where(data.label, np.array(["b", "c", "d", "e"])[data.index % 4], "a")
    keys = {"positive": ["b", "c", "d", "e"], "methods": ["naive", "oversample", "smote"]}
    result = project.run(data, **keys, **factory(project, "bare"))
    inputs, train = data[["x1", "x2"]], data.side == "train"
    model = LogisticRegression().fit(inputs[train], data.label[train])
    assert counts(result) == tally_of(data.label[~train] != "a", model.predict(inputs[~train]) != "a")
    assert result.skipped == {"smote": "SMOTE would mix rows of several classes"}


def test_an_estimator_that_takes_only_0_and_1_as_classes(project):
    source = MODEL + "def fit(self, X, y): return super().fit(X, np.asarray(y).astype(int))"
    data, keys = with_sides(table()), factory(project, "build", source)
    worded = data.replace({"label": {1: "fraud", 0: "ok"}})
    assert numbers(project.run(worded, **keys)) == numbers(project.run(data, **keys))


SEARCHES = """
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit
from sklearn.pipeline import Pipeline

def calibrated():
    return CalibratedClassifierCV(LogisticRegression(), cv=KFold(2, shuffle=True))

def candidates():
    grid = {"model": [ExtraTreesClassifier(3, max_depth=3)]}
    return GridSearchCV(Pipeline([("model", LogisticRegression())]), grid, cv=ShuffleSplit(2))

def among_estimators():
    return GridSearchCV(Pipeline([("model", LogisticRegression())]), {"model": [LogisticRegression()]}, cv=2)

def over_weights():
    return GridSearchCV(LogisticRegression(), {"class_weight": [None, {1: 9}]}, cv=2)
"""


@pytest.mark.parametrize("name", ["calibrated", "candidates"])
def test_splitters_and_candidates_are_seeded(project, name):
    keys = factory(project, name, SEARCHES) | {"methods": ["naive"]}
    first, again, other = (project.run(with_sides(table()), seed=seed, **keys) for seed in (0, 0, 1))
    assert value(first, "brier") == value(again, "brier") != value(other, "brier")


def test_a_search_over_class_weights_is_not_weighted_again(project):
    result = project.run(with_sides(table()), **factory(project, "over_weights", SEARCHES))
    assert result.skipped == {"class_weight": "GridSearchCV searches for class weights of its own"}
    result = project.run(**factory(project, "among_estimators", SEARCHES))
    assert result.skipped == {"class_weight": "GridSearchCV searches among estimators"}


def test_class_weight_under_metadata_routing(project):
    data, keys = with_sides(mixed()), factory(project, "bayes")
    expected = numbers(project.run(data, **keys))
    with sklearn.config_context(enable_metadata_routing=True):
        assert numbers(project.run(**keys)) == expected


@pytest.mark.parametrize(
    ("crashes", "skipped"), [("len(X) > 400", ["oversample"]), ("200 < len(X) < 400", ["tuned_threshold"])]
)
def test_only_the_gated_methods_crash_costs_the_verdict(project, crashes, skipped):
    source = f"{MODEL}def fit(self, X, y): return 1 / 0 if {crashes} else super().fit(X, y)"
    keys = factory(project, "build", source)
    result = project.run(with_sides(table()), **keys)
    assert result.passed
    assert result.skipped == dict.fromkeys(
        skipped, "the model's code crashed while fitting, with ZeroDivisionError"
    )
    assert not project.run(floors={"recall": 0.999}, **keys).passed
    with pytest.raises(imbgate.ModelError, match=r"crashed while fitting$"):
        project.run(gate={"method": skipped[0]}, **keys)
