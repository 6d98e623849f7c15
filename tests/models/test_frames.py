"""A user's model gets the DataFrame that pandas would have read from the file."""

import pickle

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMClassifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from support import counts, mixed, numbers, table, tally_of, with_sides

import imbgate

SAVED = {"model": {"file": "model.joblib"}, "split": {"column": "side"}}
SPY = """
import pathlib, pickle
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline

class Spy(DummyClassifier):
    def fit(self, X, y):
        if len(X) >= 400:  # all the training rows
            pathlib.Path(__file__).with_name("seen.pkl").write_bytes(pickle.dumps(X))
        return super().fit(X, y)

def build():
    return make_pipeline("passthrough", Spy())
"""


def typed():
    rng, moments = np.random.default_rng(0), pd.date_range("2024-01-01", periods=600, freq="7h")
    columns = {
        "zip": rng.choice(["01234", "98765"], 600),
        "tier": pd.Categorical(rng.choice(["high", "mid"], 600), ["low", "mid", "high"], ordered=True),
        "zoned": moments.tz_localize("Asia/Tokyo"),
        "naive": moments + pd.Timedelta("250ms"),
        "day": moments.date,
        "wait": pd.to_timedelta(rng.integers(0, 99, 600), unit="h"),
        "visits": pd.array([1, None, 3] * 200, "Int16"),
        "small": rng.integers(0, 9, 600).astype(np.uint8),
        "single": rng.random(600).astype(np.float32),
        "whole": rng.integers(0, 9, 600).astype(float),
        "long": rng.choice([10**17 + 1, 10**17 + 2], 600),
        "member": rng.random(600) < 0.5,
        "known": pd.array([True, None, False] * 200, "boolean"),
    }
    return with_sides(table()).assign(**columns)


def assert_given(project, name, read, **keys):
    features = [column for column in read if column not in ("label", "side")]
    project.write("train.py", SPY)
    model = {"factory": "train.py:build"}
    project.run(
        dataset=name,
        features=features,
        model=model,
        methods=["naive"],
        **{"split": {"column": "side"}} | keys,
    )
    seen = pickle.loads((project.folder / "seen.pkl").read_bytes())
    training = read[read.side == "train"] if "split" not in keys else read[: len(seen)]
    pd.testing.assert_frame_equal(seen, training[features].reset_index(drop=True))


def test_from_parquet(project):
    typed().to_parquet(project.folder / "data.parquet")
    assert_given(project, "data.parquet", pd.read_parquet(project.folder / "data.parquet"))


@pytest.mark.parametrize("cells", [[np.nan, 4.0, 7.0], [True, False, True], [None, "b", "a"]])
def test_from_parquet_with_categories_of_any_type(project, cells):
    data = with_sides(table()).assign(code=pd.Categorical(cells * 200), word=pd.Categorical(["x", "y"] * 300))
    data.to_parquet(project.folder / "data.parquet")
    assert_given(project, "data.parquet", pd.read_parquet(project.folder / "data.parquet"))


def test_from_parquet_that_pandas_did_not_write(project):
    pl.from_pandas(typed().drop(columns=["tier", "known"])).write_parquet(project.folder / "data.parquet")
    read = pd.read_parquet(project.folder / "data.parquet")
    assert_given(project, "data.parquet", read)


def test_from_text(project):
    path = project.write("data.csv", typed())
    assert_given(project, "data.csv", pd.read_csv(path))
    codes = pd.read_csv(path, dtype={"zip": str}).astype({"zip": "category"})
    assert_given(project, "data.csv", codes, categorical=["zip"])


def test_the_time_of_a_split_keeps_its_offset(project):
    read = pd.read_csv(
        project.write("data.csv", typed()[["x1", "zoned", "label", "side"]]), parse_dates=["zoned"]
    )
    read["zoned"] = read.zoned.dt.as_unit("us")
    assert_given(project, "data.csv", read, split={"time": "zoned"})


def test_every_method_and_the_plot_work_with_stored_types(project):
    typed().to_parquet(project.folder / "data.parquet")
    project.write(
        "train.py", "from lightgbm import LGBMClassifier as L\nbuild = lambda: L(n_estimators=5, verbose=-1)"
    )
    result = project.run(
        dataset="data.parquet",
        features=["x1", "tier", "visits", "small", "member"],
        model={"factory": "train.py:build"},
        methods=["naive", "oversample", "smote"],
        plot=["visits", "small"],
    )
    assert len(result.plot_data.boundary.surfaces) == 3
    assert not any("imputed" in note for note in result.notes)


def test_a_bare_estimator_gets_numbers_that_are_stored_as_text(project):
    data = table(3000)
    data.loc[::50, "x1"] = np.nan
    data.assign(x1=data.x1.map("{:.4f}".format).replace("nan", " ")).to_parquet(
        project.folder / "data.parquet"
    )
    project.write("train.py", "from sklearn.linear_model import LogisticRegression as build")
    keys = {"model": {"factory": "train.py:build"}, "methods": ["naive"]}
    assert numbers(project.run(dataset="data.parquet", **keys)) == numbers(project.run(data, **keys))


def save(project, model, read, columns):
    """Returns the counts of the model's own `predict`."""
    train, test = read[read.side == "train"], read[read.side == "test"]
    joblib.dump(model.fit(train[columns], train.label), project.folder / "model.joblib")
    return tally_of(test.label, model.predict(test[columns]))


def encoding(*steps):
    encoder = make_pipeline(*steps, OneHotEncoder(handle_unknown="ignore"))
    return make_pipeline(make_column_transformer((encoder, ["kind"])), LogisticRegression())


def with_kind(telling, others):
    data = with_sides(table(shift=0))
    return data.assign(kind=np.where((data.label == 1) | (data.index % 20 == 0), telling, others * 300))


@pytest.mark.parametrize("keep_default_na", [True, False])
@pytest.mark.parametrize("telling", ["None", "NA", " padded ", "007", ""])
def test_a_saved_model_gets_each_category_as_it_learnt_it(project, telling, keep_default_na):
    read = pd.read_csv(
        project.write("data.csv", with_kind(telling, ["a", "b"])), keep_default_na=keep_default_na
    )
    expected = save(project, encoding(), read, ["x1", "kind"])
    assert counts(project.run(**SAVED)) == expected


@pytest.mark.parametrize("keys", [{}, {"categorical": ["kind"]}])
@pytest.mark.parametrize(
    ("codes", "dtype"),
    [
        (["01234", "55555", "98765"], str),
        (["01234", "55555", "98765"], int),
        (["10%", "20%", "30%"], str),
        ([f"{10**17 + n}" for n in range(3)], int),
    ],
)
def test_a_saved_model_gets_codes_as_it_learnt_them(project, codes, dtype, keys):
    read = pd.read_csv(project.write("data.csv", with_kind(codes[0], codes[1:])), dtype={"kind": dtype})
    expected = save(project, encoding(SimpleImputer(strategy="most_frequent")), read, ["x1", "kind"])
    assert expected[0] > 0
    assert counts(project.run(**SAVED | keys)) == expected


def test_a_saved_lightgbm_with_categories(project):
    data = (
        with_sides(mixed(1500)).assign(plan=[3, 1] * 750).astype({"colour": "category", "plan": "category"})
    )
    expected = save(project, LGBMClassifier(n_estimators=10, verbose=-1), data, ["x1", "colour", "plan"])
    assert counts(project.run(data, **SAVED)) == expected
    assert counts(project.run(categorical=["plan"], **SAVED)) == expected


def test_the_hint_about_categories_is_given_where_it_applies(project):
    project.write(
        "train.py",
        "from lightgbm import LGBMClassifier\nfrom sklearn.pipeline import make_pipeline\n"
        "from sklearn.svm import SVC\n"
        "trees, svc = lambda: make_pipeline(LGBMClassifier()), lambda: make_pipeline(SVC())",
    )
    with pytest.raises(imbgate.ModelError, match=r'"colour" as text.*\. A column under `categorical`'):
        project.run(mixed(), model={"factory": "train.py:trees"})
    with pytest.raises(imbgate.ModelError, match='"colour" as text') as caught:
        project.run(model={"factory": "train.py:svc"})
    assert "categorical" not in str(caught.value)


def test_an_encoder_deep_inside_a_model_is_found(project):
    read = pd.read_csv(project.write("data.csv", with_kind("None", ["a", "b"])), keep_default_na=False)
    model = CalibratedClassifierCV(GridSearchCV(encoding(), {}, cv=2), cv=2)
    expected = save(project, model, read, ["x1", "kind"])
    assert expected[0] > 0
    assert counts(project.run(**SAVED)) == expected


@pytest.mark.parametrize("column", ["wait", "zoned", "day"])
def test_a_bare_estimator_gets_times_as_numbers(project, column):
    typed().to_parquet(project.folder / "data.parquet")
    project.write("train.py", "from sklearn.linear_model import LogisticRegression as build")
    keys = {"model": {"factory": "train.py:build"}, "features": ["x1", "member", column]}
    result = project.run(dataset="data.parquet", methods=["naive"], **keys)
    assert result.passed
    assert any("imputed, scaled and encoded" in note for note in result.notes)


def test_a_time_that_the_model_knows_as_a_number_stays_one(project):
    days = pd.date_range("2022-01-01", periods=1000)
    data = table(1000).assign(day=days.strftime("%Y%m%d").astype(int), side=["train"] * 700 + ["test"] * 300)
    scaled = make_column_transformer((StandardScaler(), ["x1"]), (StandardScaler(), ["day"]))
    expected = save(project, make_pipeline(scaled, LogisticRegression()), data, ["x1", "day"])
    keys = SAVED | {"split": {"time": "day", "test_size": 0.3}}
    assert expected[0] > 0
    assert counts(project.run(data, **keys)) == expected
    assert "Split by a copy" in project.refusal(data.assign(day=days.strftime("%d%m%Y").astype(int)), **keys)
    data.astype({"day": str}).to_parquet(project.folder / "data.parquet")
    assert "Split by a copy" in project.refusal(dataset="data.parquet", **keys)
