"""Where a guess could give a wrong pass, the run asks."""

import numpy as np
import pandas as pd
import pytest
from support import counts, from_counts, gate, scores, table

import imbgate

PREDICTIONS = {"predictions": {"score": "score"}}
DATA = scores(3000)
IS_HELD_OUT = DATA.index >= 2500  # so the first rows show only one side

MARKS = [
    ("split", "train", "test"),
    ("set", "Train", "valid"),
    ("fold", "training", "validation"),
    ("is_train", 1, 0),
    ("isTrain", True, False),
    ("is_test", "no", "yes"),
    ("is_valid", 0, 1),
    ("sample", "trn", "OOT"),
    ("Partition", "1_Training", "2_Testing"),
    ("source", "train.csv", "test.csv"),
]


@pytest.mark.parametrize(("name", "training", "held_out"), MARKS)
def test_a_column_that_marks_training_rows_is_asked_about(project, name, training, held_out):
    data = DATA.assign(**{name: np.where(IS_HELD_OUT, held_out, training)})
    refusal = project.refusal(data, **PREDICTIONS)
    assert "marks 2,500 judged rows" in refusal
    assert f"`split: {{column: {name}}}`" in refusal
    assert counts(project.judge(split={"column": name})) == counts(gate(DATA[IS_HELD_OUT]))
    assert project.judge(ignore=name).test.rows == 3000
    with pytest.raises(imbgate.InputError, match="marks 2,500"):
        gate(data)
    assert gate(data, ignore=name).test.rows == 3000


def test_beside_test_rows_validation_rows_count_as_training(project):
    data = DATA.assign(part=["train"] * 2000 + ["valid"] * 600 + ["test"] * 400)
    assert project.judge(data, split={"column": "part"}).test.rows == 400


@pytest.mark.parametrize(
    "column",
    [{"split": "test"}, {"is_train": 1}, {"travel": ["train", "bus"] * 1500}, {"test": [0, 1] * 1500}],
)
def test_other_columns_mark_nothing(project, column):
    assert project.judge(DATA.assign(**column)).passed


def test_a_part_may_lack_a_column_that_is_only_hinted_at(project):
    project.write("test.csv", DATA)
    assert project.judge(DATA.assign(sample_weight=1, set="train"), split={"test": "test.csv"}).passed


@pytest.mark.parametrize(
    ("name", "weights"),
    [("sample_weight", 1 + DATA.index % 7), ("Weight", 20 - 19 * DATA.label), ("wt", 1 + DATA.label)],
)
def test_an_unused_sampling_weight_is_asked_about(project, name, weights):
    assert f"`weight: {name}`" in project.refusal(DATA.assign(**{name: weights}), **PREDICTIONS)
    for keys in ({"weight": name}, {"ignore": name}, {"prevalence": 0.01}):
        assert project.judge(**keys).passed


@pytest.mark.parametrize("column", [{"weight": 60 + DATA.index % 40 + 5 * DATA.label}, {"sample_weight": 1}])
def test_a_body_weight_is_none_and_nor_is_a_constant(project, column):
    assert project.judge(DATA.assign(**column)).passed


def test_a_saved_model_needs_to_say_where_its_training_ended(project):
    refusal = project.refusal(
        table().assign(day=range(600)), model={"file": "model.joblib"}, split={"time": "day"}
    )
    assert "Add `from`" in refusal


@pytest.mark.parametrize(
    ("rarer", "commoner", "rows", "is_asked"),
    [
        ("legit", "fraud", 98, True),
        ("fraud", "legit", 81, True),
        ("fraud", "legit", 80, False),
        ("yes", "no", 98, False),
        ("True", "False", 98, False),
    ],
)
def test_a_class_that_is_only_just_the_rarer_must_be_named(project, rarer, commoner, rows, is_asked):
    data = from_counts(rows, 0, 0, 200 - rows)
    data["label"] = np.where(data.label, rarer, commoner)
    if is_asked:
        assert "Name the class to catch" in project.refusal(data, **PREDICTIONS)
    else:
        assert project.judge(data).positive == [rarer]


def test_pandas_objects_in_different_orders_are_refused():
    shuffled, floors = DATA.sample(frac=1, random_state=0), {"recall": 0.3}
    for arguments in ({"y_score": shuffled.score}, {"y_score": DATA.score, "dataset": shuffled}):
        with pytest.raises(imbgate.InputError, match="same labels in different orders"):
            imbgate.evaluate(DATA.label, floors=floors, **arguments)
    held_out = shuffled[:900]
    assert imbgate.evaluate(held_out.label, pd.Series(held_out.score.to_numpy()), floors=floors).passed


def test_so_are_those_with_an_index_of_two_levels():
    data = DATA.set_index([DATA.index // 7, DATA.index % 7])
    with pytest.raises(imbgate.InputError, match="same labels in different orders"):
        imbgate.evaluate(data.label, data.score.sample(frac=1, random_state=0), floors={"recall": 0.3})


@pytest.mark.parametrize(
    ("name", "cells", "words"),
    [
        ("split", np.where(IS_HELD_OUT, "test", "train"), "marks 2,500"),
        ("sample_weight", 1 + DATA.index % 7, "sampling weight"),
    ],
)
def test_a_second_file_is_asked_about_too(project, name, cells, words):
    data = DATA.assign(id=DATA.index)
    project.write("scores.csv", data[["id", "score"]].assign(**{name: cells}))
    keys = {"id": "id", "predictions": {"file": "scores.csv", "score": "score"}}
    assert words in project.refusal(data[["id", "label"]], **keys)
    assert counts(project.run(ignore=name, **keys)) == counts(gate(DATA))
    assert '"nowhere"' in project.refusal(ignore=[name, "nowhere"], **keys)
