"""Models that were fitted on the judged rows, and labels that were made from the scores."""

import joblib
import numpy as np
import pytest
from lightgbm import LGBMClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import check, findings, gate, scores, table, with_sides

MODELS = {
    "forest": lambda: RandomForestClassifier(10, random_state=0),
    "scaled forest": lambda: make_pipeline(StandardScaler(), RandomForestClassifier(10, random_state=0)),
    "LightGBM": lambda: LGBMClassifier(n_estimators=30, verbose=-1, n_jobs=1),
    "scaled regression": lambda: make_pipeline(StandardScaler(), LogisticRegression()),
    "boosting": lambda: HistGradientBoostingClassifier(max_iter=30),
    "neighbours": KNeighborsClassifier,
}
SEEN = [("fitted_model", [], "failed")]
DATA = with_sides(table(1500))


def judged(project, name, fitted_on, data=DATA, split=None):
    joblib.dump(MODELS[name]().fit(fitted_on[["x1", "x2"]], fitted_on.label), project.folder / "model.joblib")
    return findings(project.run(data, model={"file": "model.joblib"}, split=split or {"column": "side"}))


@pytest.mark.parametrize("name", MODELS)
def test_a_model_that_was_fitted_on_every_row_fails(project, name):
    assert judged(project, name, DATA) == SEEN
    assert judged(project, name, DATA, DATA.drop(columns="side"), "none") == SEEN
    assert judged(project, name, DATA[DATA.side == "train"]) == []


@pytest.mark.parametrize("name", ["forest", "scaled forest", "LightGBM"])
def test_trees_show_a_fit_on_some_of_the_judged_rows(project, name):
    assert judged(project, name, DATA.sample(1000, random_state=0)) == SEEN


@pytest.mark.parametrize("name", ["boosting", "neighbours"])
def test_a_count_shows_a_fit_on_more_than_the_training_rows(project, name):
    assert judged(project, name, DATA[:1350]) == SEEN


@pytest.mark.parametrize("name", ["forest", "LightGBM", "scaled regression"])
def test_another_file_of_as_many_rows_is_not_this_one(project, name):
    assert judged(project, name, table(1500, seed=1), DATA.drop(columns="side"), "none") == []


FROZEN = """
import pandas as pd
from pathlib import Path
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

def build():
    data = pd.read_csv(Path(__file__).with_name("data.csv"))
    model = FrozenEstimator(LogisticRegression().fit(data[["x1", "x2"]], data.label))
    scaler = FrozenEstimator(StandardScaler().fit(data[["x1", "x2"]]))
    return {}
"""


@pytest.mark.parametrize(
    ("built", "expected"),
    [
        ("model", SEEN),
        ("CalibratedClassifierCV(model)", SEEN),
        ("make_pipeline('passthrough', model)", SEEN),
        ("make_pipeline(scaler, LogisticRegression())", []),
    ],
)
def test_a_factory_with_a_fitted_part_that_decides(project, built, expected):
    pytest.importorskip("sklearn.frozen", reason="needs scikit-learn 1.6")
    project.write("train.py", FROZEN.format(built))
    assert (
        findings(project.run(table(1500), model={"factory": "train.py:build"}, methods=["naive"])) == expected
    )


@pytest.mark.parametrize("cut", [0.2, 0.5, 0.8])
@pytest.mark.parametrize("decimals", [2, 5])
def test_a_label_that_is_the_score_cut_at_a_threshold_fails(cut, decimals):
    data = scores().round(decimals)
    result = gate(data.assign(label=(data.score >= cut) * 1), threshold=cut)
    assert findings(result) == [("label_from_score", [], "failed")]
    assert "accept: [label_from_score]" in check(result, "leakage").message


@pytest.mark.parametrize("seed", range(10))
def test_a_model_that_is_really_perfect_passes(seed):
    data = scores(seed=seed, shift=7)
    assert gate(data).passed
    assert gate(
        data.assign(score=np.log(data.score / (1.00001 - data.score))), scale="raw", threshold=1
    ).passed
