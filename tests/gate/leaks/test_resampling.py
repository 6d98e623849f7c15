"""Rows that were made up or copied before the split, and honest rows that look a little like them."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import ADASYN, SMOTE
from support import check, findings, table, value, with_sides

from imbgate.gate.leaks import geometry

KEYS = {
    "positive": 1,
    "model": "gradient_boosting",
    "methods": ["naive"],
    "plot": False,
    "floors": {"f1": 0.5},
}


def weak(decimals=None):
    """No model gets an F1 of 0.3 here."""
    rng = np.random.default_rng(0)
    data = table(1500, share=0.06, shift=0.6, columns=5)
    noisy = data.drop(columns="label") + rng.normal(0, 1e-4, (len(data), 5))
    return (noisy if decimals is None else noisy.round(decimals)).assign(label=data.label)


def sampled(data, sampler):
    features, label = sampler.fit_resample(data.drop(columns="label"), data.label)
    return features.assign(label=label)


def jittered(data, times=5):
    copies = pd.concat([data[data.label == 1]] * times)
    columns = data.columns.drop("label")
    copies[columns] += np.random.default_rng(1).normal(0, 0.02, (len(copies), len(columns)))
    return pd.concat([data, copies])


@pytest.mark.parametrize("sampler", [SMOTE, ADASYN])
@pytest.mark.parametrize("decimals", [None, 2])
def test_rows_made_up_before_the_split_fail(project, sampler, decimals):
    result = project.run(sampled(weak(decimals), sampler(random_state=0)), **KEYS)
    assert value(result, "f1") > 0.7
    assert findings(result) == [("made_up_rows", [], "failed")]
    assert "lie on a line between two others" in check(result, "leakage").message
    assert "F1 goes from" in check(result, "leakage").message


@pytest.mark.parametrize("decimals", [2, 3])
def test_rounding_does_not_hide_them(project, decimals):
    result = project.run(sampled(weak(decimals), SMOTE(random_state=0)).round(decimals), **KEYS)
    assert findings(result) == [("made_up_rows", [], "failed")]


def test_nor_do_whole_numbers(project):
    data = weak()
    data = (data * [20, 300, 50, 5000, 10, 1]).astype(int)
    assert findings(project.run(sampled(data, SMOTE(random_state=0)), **KEYS)) == [
        ("made_up_rows", [], "failed")
    ]


def test_made_up_rows_fail_even_if_the_floors_are_met_without_them(project):
    data = sampled(table(1500, shift=4, columns=4), SMOTE(sampling_strategy=0.3, random_state=0))
    assert findings(project.run(data)) == [("made_up_rows", [], "failed")]


def test_one_measurement_shows_them_by_its_decimals(project):
    data = sampled(weak(1)[["x1", "label"]].assign(band=np.arange(1500) % 2), SMOTE(random_state=0))
    data = data[~(data.duplicated() & (data.label == 1))]
    assert "more decimals" in check(project.run(data), "leakage").message


@pytest.mark.parametrize("decimals", [None, 2])
def test_jitter_before_the_split_fails(project, decimals):
    result = project.run(jittered(weak(decimals)), **KEYS)
    assert findings(result) == [("copies", [], "failed")]
    assert "near copy" in check(result, "leakage").message


@pytest.mark.parametrize("resample", [jittered, lambda data: sampled(data, SMOTE(random_state=0))])
def test_resampling_only_the_training_rows_is_honest(project, resample):
    data = with_sides(table(3000, columns=4))
    training = resample(data[data.side == "train"].drop(columns="side")).assign(side="train")
    result = project.run(pd.concat([training, data[data.side == "test"]]), split={"column": "side"})
    assert (result.passed, findings(result)) == (True, [])


@pytest.mark.parametrize("decimals", [2, 3, 6])
def test_a_compact_class_is_not_made_up(project, decimals):
    data = table(3000, shift=0, columns=3)
    data.loc[data.label == 1, ["x1", "x2", "x3"]] *= 0.05
    result = project.run(data.round(decimals), **KEYS)
    assert (result.passed, findings(result)) == (True, [])


def test_a_mean_in_place_of_blanks_is_not_made_up(project):
    data = table(2000).round(1)
    data.loc[(data.label == 1) & (data.index % 4 == 0), "x2"] = data.x2.mean()
    data.loc[(data.label == 0) & (data.index % 60 == 0), "x2"] = data.x2.mean()
    assert findings(project.run(data)) == []


def test_copies_among_coarse_features_fail(project):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.integers(4, size=(2000, 5)), columns=list("abcde")).assign(
        label=[1] * 80 + [0] * 1920
    )
    result = project.run(pd.concat([data, *[data[:80]] * 9]), **KEYS | {"model": "random_forest"})
    assert value(result, "f1") > 0.7
    assert findings(result) == [("copies", [], "failed")]


def test_positives_that_crowd_into_a_few_coarse_patterns_are_no_copies(project):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.integers(4, size=(6000, 5)), columns=list("abcde"))
    risk = 1 / (1 + np.exp(22 - 1.8 * data.sum(axis=1)))
    result = project.run(data.assign(label=(rng.random(6000) < risk).astype(int)))
    assert (result.passed, findings(result)) == (True, [])


TEXT_MODEL = """
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

def build():
    columns = make_column_transformer((CountVectorizer(), "text"), ("passthrough", ["x1"]))
    return make_pipeline(columns, LogisticRegression(C=100))
"""


def test_identical_long_texts_are_copies_whatever_the_other_features(project):
    rng = np.random.default_rng(0)
    texts = [" ".join(f"word{n}" for n in rng.integers(3000, size=10)) for _ in range(500)]
    data = pd.concat([pd.DataFrame({"text": texts, "label": [1] * 60 + [0] * 440})] * 3)
    project.write("train.py", TEXT_MODEL)
    keys = {"model": {"factory": "train.py:build"}, "methods": ["naive"], "features": ["text", "x1"]}
    result = project.run(data.assign(x1=rng.normal(size=1500)), **keys)
    assert findings(result) == [("copies", [], "failed")]
    assert 'the same "text" as a training row' in check(result, "leakage").message


def test_decimals_are_counted_as_they_are_written():
    written = np.array([[3.0], [0.1 + 0.2], [-12.125], [1234.5678], [np.nan]])
    grid = np.random.default_rng(0).uniform(1, 99, (200, 1)).round(1)
    assert geometry.off_grid(written, grid).tolist() == [False, False, True, True, False]


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_smote_on_two_precise_columns_of_unlike_scales(project, dtype):
    data = weak()
    data = pd.DataFrame({"balance": 800 + 450 * data.x1, "income": 33_000 + 13_000 * data.x2}).astype(dtype)
    data = sampled(data.assign(label=weak().label), SMOTE(random_state=0))
    assert findings(project.run(data, **KEYS)) == [("made_up_rows", [], "failed")]
