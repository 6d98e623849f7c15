"""Features that are the label, and verdicts that rest on copies."""

import numpy as np
import pandas as pd
import pytest
from support import check, table, with_sides

FOREST = {"model": "random_forest", "methods": ["naive"], "plot": False}


def copied(times):
    data = table(1000, share=0.04, shift=0.5)
    return pd.concat([data, *[data[data.label == 1]] * (times - 1)])


@pytest.mark.parametrize(("times", "split"), [(10, {}), (3, {}), (10, {"folds": 3})])
def test_oversampling_before_the_split_fails(project, times, split):
    result = project.run(copied(times), split=split, **FOREST)
    assert check(result, "floor.recall").passed
    assert check(result, "leakage").passed is False
    assert "have a duplicate" in check(result, "leakage").message
    assert result.advice.case == "leakage"


def test_a_pass_that_rests_on_rows_seen_in_training_fails(project):
    data = table(2400, share=0.15, shift=0.3)
    seen, unseen = data[:2000], data[2000:]
    project.write("test.csv", pd.concat([seen[:800], unseen]))
    found = check(project.run(seen, split={"test": "test.csv"}, floors={"recall": 0.6}, **FOREST), "leakage")
    assert found.passed is False
    assert "Without them the gate fails" in found.message


def test_coarse_features_give_honest_duplicates(project):
    data = table(3000).round()
    found = check(project.run(data, **FOREST), "leakage")
    assert found.passed
    assert "chance matches" in found.message


SPELLINGS = {
    "copy": lambda y, rng: y,
    "inverse": lambda y, rng: 1 - y,
    "words": lambda y, rng: np.where(
        y, rng.choice(["Refunded", "closed"], len(y)), rng.choice(["open", "paid"], len(y))
    ),
    "amount": lambda y, rng: y * rng.uniform(1, 900, len(y)),
    "noisy": lambda y, rng: y + rng.normal(0, 0.05, len(y)),
    "middle code": lambda y, rng: np.where(y, 2, rng.choice([1, 3], len(y))),
    "blank unless rare": lambda y, rng: np.where(y, rng.normal(size=len(y)), np.nan),
    "a reference that only the rare have": lambda y, rng: np.where(y, [f"case {n}" for n in y.index], ""),
    "a refund of any size": lambda y, rng: y * rng.lognormal(0, 4, len(y)),
    "blank if rare": lambda y, rng: np.where(y, np.nan, rng.normal(size=len(y))),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_feature_that_is_the_label_fails(project, spelling):
    data = table(1500)
    result = project.run(data.assign(after=SPELLINGS[spelling](data.label, np.random.default_rng(0))))
    assert not result.passed
    assert 'the feature "after" reproduces the label' in check(result, "leakage").message
    assert next(iter(result.strongest_features)) == "after"
    assert project.run(ignore=["after"]).passed


def test_a_nearly_perfect_copy_among_many_rows_fails(project):
    data = table(100_000, share=0.02)
    data["after"] = data.label.mask(data.index % 400 == 0, 0)
    assert check(project.run(data, methods=["naive"]), "leakage").passed is False


def test_a_strong_honest_feature_passes(project):
    result = project.run(table(4000, shift=3.6))
    assert result.strongest_features["x1"] > 0.99
    assert check(result, "leakage").passed


def test_the_check_can_be_turned_off(project):
    result = project.run(
        with_sides(table()).assign(after=lambda frame: frame.label),
        split={"column": "side"},
        gate={"leakage": False},
    )
    assert result.passed
    assert "The leakage check is turned off." in result.notes


def test_an_identifier_among_the_features_does_not_hide_copies(project):
    data = copied(10).sample(frac=1, random_state=0)
    result = project.run(data.assign(id=range(len(data))), features=["id", "x1", "x2"], **FOREST)
    assert check(result, "leakage").passed is False


DROPPING = """
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

def build():
    return make_pipeline(make_column_transformer(("passthrough", {})), LogisticRegression())
"""


@pytest.mark.parametrize(("used", "passed"), [(["x1", "x2"], True), (["x1", "after"], False)])
def test_a_column_that_the_pipeline_drops_is_no_leak(project, used, passed):
    project.write("train.py", DROPPING.format(used))
    data = table().assign(after=lambda frame: frame.label)
    assert check(project.run(data, model={"factory": "train.py:build"}), "leakage").passed is passed


def with_training_positives(data):
    """The test rows also get copies of the positive training rows."""
    copies = data[(data.side == "train") & (data.label == 1)]
    return pd.concat([data, copies.assign(side="test")])


@pytest.mark.parametrize("repeated_negatives", [0, 300])
def test_copies_that_lift_a_good_model_over_its_floor(project, repeated_negatives):
    data = with_sides(table(3000, share=0.08, shift=3, columns=4))
    data = pd.concat([data, data[(data.side == "train") & (data.label == 0)][:repeated_negatives]])
    keys = {"split": {"column": "side"}, "floors": {"recall": 0.9}} | FOREST
    assert check(project.run(data, **keys), "floor.recall").passed is False
    result = project.run(with_training_positives(data), **keys)
    assert (check(result, "floor.recall").passed, check(result, "leakage").passed) == (True, False)


def test_one_new_row_does_not_excuse_a_test_set_of_copies(project):
    seen = table(1000, shift=0.5)
    project.write("test.csv", pd.concat([seen, pd.DataFrame({"x1": [9], "x2": [9], "label": [1]})]))
    assert check(project.run(seen, split={"test": "test.csv"}, **FOREST), "leakage").passed is False


def test_copies_that_carry_one_slice(project):
    data = with_sides(table(3000, shift=3)).assign(shop=lambda frame: np.where(frame.index % 4, "a", "b"))
    data.loc[(data.shop == "b") & (data.label == 1), ["x1", "x2"]] -= np.array([3, 1.5])
    keys = {"split": {"column": "side"}, "ignore": "shop", "slices": {"shop": {"floors": {"recall": 0.5}}}}
    assert check(project.run(data, **keys | FOREST), "slice.shop=b.recall").passed is False
    result = project.run(with_training_positives(data), **keys | FOREST)
    assert [found.id for found in result.checks if not found.passed] == ["leakage"]


def test_a_column_that_the_pipeline_drops_does_not_hide_copies(project):
    project.write("train.py", DROPPING.format(["x1", "x2"]))
    data = copied(10)
    data["unused"] = np.random.default_rng(0).random(len(data))
    assert check(project.run(data, model={"factory": "train.py:build"}), "leakage").passed is False
