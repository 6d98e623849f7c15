"""Free text: for a user's vectorizer, and for the built-in regression."""

import runpy

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score
from support import counts, findings, tally_of, value, with_sides

import imbgate

CODE = """
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer

def plain():
    return make_pipeline(TfidfVectorizer(), LogisticRegression(C=30))

def union():
    both = make_union(TfidfVectorizer(), CountVectorizer(analyzer="char"))
    return make_pipeline(both, LogisticRegression())

def search():
    return GridSearchCV(plain(), {"logisticregression__C": [10, 30]}, cv=2)

def by_column():
    return make_pipeline(make_column_transformer((TfidfVectorizer(), "message")), LogisticRegression(C=30))

def cleaning():
    return make_pipeline(FunctionTransformer(list), plain())
"""
SPLIT = {"column": "side"}


def messages():
    rng = np.random.default_rng(0)
    label = (rng.random(900) < 0.13) * 1
    words = np.array([a + b + c for a in "bdfgklmn" for b in "aeiou" for c in "prst"])
    chances = np.ones((2, len(words)))
    chances[1, :12] = 9
    texts = [" ".join(rng.choice(words, 9, p=chances[each] / chances[each].sum())) for each in label]
    data = pd.DataFrame({"hour": rng.integers(24, size=900), "label": label, "message": texts})
    return with_sides(data.assign(message=data.message.mask(data.index == 3)))


DATA = messages()
TRAIN, TEST = (DATA[DATA.side == side].fillna("") for side in ("train", "test"))


@pytest.mark.parametrize("name", ["plain", "union", "search", "by_column", "cleaning"])
def test_a_vectorizer_gets_the_text_column(project, name):
    inputs = ["message"] if name == "by_column" else "message"
    model = runpy.run_path(project.write("train.py", CODE))[name]().fit(TRAIN[inputs], TRAIN.label)
    joblib.dump(model, project.folder / "model.joblib")
    expected = tally_of(TEST.label, model.predict(TEST[inputs]))
    assert expected[0] > 5
    keys = {"split": SPLIT} | ({"features": "message"} if name == "cleaning" else {})
    assert counts(project.run(DATA, model={"file": "model.joblib"}, **keys)) == expected
    result = project.run(model={"factory": f"train.py:{name}"}, **keys)
    assert (counts(result), result.skipped) == (expected, {})


def test_of_two_texts_it_must_be_told_which(project):
    project.write("train.py", CODE)
    keys = {"model": {"factory": "train.py:plain"}, "methods": ["naive"]}
    data = DATA.assign(reply=DATA.message[::-1].to_numpy())
    assert "takes one column of texts" in project.refusal(data, **keys)
    assert "takes one column of texts" in project.refusal(features=["message", "hour"], **keys)
    assert project.run(features="message", **keys).features == ["message"]


def test_the_built_in_regression_reads_words_as_scikit_learn_does(project):
    model = runpy.run_path(project.write("train.py", CODE))["plain"]().set_params(logisticregression__C=1)
    scores = model.fit(TRAIN.message, TRAIN.label).predict_proba(TEST.message)[:, 1]
    result = project.run(DATA.drop(columns="hour"), split=SPLIT)
    expected = average_precision_score(TEST.label, scores)
    assert value(result, "average_precision") == pytest.approx(expected, abs=2e-3)
    beside_numbers = project.run(DATA, split=SPLIT, methods=["smote", "tuned_threshold"])
    assert (beside_numbers.features, beside_numbers.passed) == (["hour", "message"], True)
    beside_numbers.write(project.out)
    for path in project.out.iterdir():
        assert not any(text in path.read_text() for text in DATA.message.dropna())


def test_a_word_that_was_written_after_the_outcome(project):
    is_closed = (DATA.label == 1) & (DATA.index % 5 > 0)
    notes = DATA.message[::-1].to_numpy(object, na_value="") + np.where(is_closed, ". Chargeback!", "")
    data, keys = DATA.assign(message=notes), {"split": SPLIT, "floors": {"f1": 0.6}}
    result = project.run(data, **keys)
    assert (result.passed, findings(result)) == (False, [("giveaway", ["message"], "failed")])
    assert f"away {is_closed.sum()} of all {DATA.label.sum()} " in result.checks[-1].message
    assert 'by the word "chargeback" that 0 other rows have' in result.checks[-1].message
    assert project.run(gate={"accept": ["message"]}, **keys).passed
    assert project.run(data.drop(columns="hour"), **keys).passed


def test_other_models_leave_it_out_and_names_are_no_text(project):
    assert project.run(DATA, model="gradient_boosting", methods=["naive"], split=SPLIT).features == ["hour"]
    assert project.run(DATA.assign(message=DATA.message.str.title()), split=SPLIT).features == ["hour"]
    refusal = project.refusal(DATA.drop(columns="hour"), model="random_forest", split=SPLIT)
    assert '"message" (free text' in refusal


@pytest.mark.parametrize("header", ["", "v1,v2,,", "spam,text,,", "Was it spam?,What did it say?,,"])
def test_init_gives_a_spec_that_runs_on_every_row(project, header):
    data = DATA[["label", "message"]].replace({"label": {0: "ham", 1: "spam"}})
    data = data.assign(overflow=np.where(data.index == 9, "and some more", ""), empty="")
    project.write("sms.csv", f"{header}\n{data.to_csv(header=False, index=False)}")
    result = imbgate.run(project.write("gate.yaml", project.command("init", "sms.csv").stdout))
    assert (result.passed, result.classes) == (True, data.label.value_counts().to_dict())
