"""Every way in, against the real libraries. The right counts are always the library's own."""

import json
import runpy
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.metrics import roc_auc_score
from support import counts, findings, mixed, tally_of, value, with_sides

LIBRARIES = """
import numpy as np

COLUMNS = ["x2", "colour", "unit price", "plan"]

def lightgbm():
    from lightgbm import LGBMClassifier
    return LGBMClassifier(n_estimators=20, learning_rate=0.3, n_jobs=1, verbose=-1)

def xgboost():
    from xgboost import XGBClassifier
    return XGBClassifier(n_estimators=15, max_depth=3, enable_categorical=True, n_jobs=1)

def catboost():
    from catboost import CatBoostClassifier
    return CatBoostClassifier(
        20, 0.3, 3, cat_features=["colour", "plan"], verbose=0, thread_count=1, allow_writing_files=False
    )

def prepared(rows, library):
    rows = rows[COLUMNS]
    if library == "catboost":
        return rows
    categories = {"colour": ["blue", "green", "red"], "plan": [10, 20, 30]}
    return rows.assign(**{name: rows[name].astype("category").cat.set_categories(own)
                          for name, own in categories.items()})
"""
SCORE = """
from pathlib import Path
import joblib
from libraries import prepared

model = joblib.load(Path(__file__).with_name("model.joblib"))

def score(rows):
    return model.predict_proba(prepared(rows, {library!r}))[:, {column}]
"""
OWN_FILES = {"lightgbm": ["model.txt"], "xgboost": ["model.json", "model.ubj"], "catboost": ["model.cbm"]}
UP_TO_3_14 = pytest.mark.skipif(
    sys.version_info >= (3, 15), reason="CatBoost and ONNX Runtime have no build for Python 3.15"
)
BOOSTERS = ["lightgbm", "xgboost", pytest.param("catboost", marks=UP_TO_3_14)]
CLASSES = [(1, 0), (0, 1), ("fraud", "ok")]
SPLIT = {"column": "side"}


def claims(rare=1, common=0):
    """The file's columns are in another order than the fit's."""
    data = with_sides(mixed(1200)).rename(columns={"x1": "unit price"}).drop(columns="member")
    plan = np.where((data.label == 1) & (data.index % 2 == 0), 20, np.resize([10, 20, 30, 10], len(data)))
    return data.assign(plan=plan, label=np.where(data.label, rare, common))


class Trained:
    def __init__(self, project, library, rare=1, common=0, fit_on="side == 'train'"):
        self.data, self.library, self.project = claims(rare, common), library, project
        project.write("data.csv", self.data)
        self.code = runpy.run_path(project.write("libraries.py", LIBRARIES))
        train, self.test = self.data.query(fit_on), self.data.query("side == 'test'")
        takes_numbers = library == "xgboost" and isinstance(rare, str)
        self.rare = 1 if takes_numbers else rare  # as the model names it
        labels = (train.label == rare) * 1 if takes_numbers else train.label
        self.model = self.code[library]().fit(self.code["prepared"](train, library), labels)
        self.column = list(self.model.classes_).index(self.rare)
        self.truth, inputs = self.test.label == rare, self.code["prepared"](self.test, library)
        self.counts = tally_of(self.truth, self.model.predict(inputs) == self.rare)
        self.scores = self.model.predict_proba(inputs)[:, self.column]
        joblib.dump(self.model, project.folder / "model.joblib")
        for name in OWN_FILES[library]:
            getattr(self.model, "booster_", self.model).save_model(str(project.folder / name))

    def check(self, result):
        assert counts(result) == self.counts
        assert value(result, "roc_auc") == pytest.approx(roc_auc_score(self.truth, self.scores), abs=1e-4)
        assert self.counts[0] > 15
        assert result.passed


@pytest.mark.parametrize(("rare", "common"), CLASSES)
@pytest.mark.parametrize("library", BOOSTERS)
def test_every_source_gives_the_librarys_own_counts(project, library, rare, common):
    trained = Trained(project, library, rare, common)
    is_word = isinstance(rare, str)
    for name in ["model.joblib", *OWN_FILES[library]]:
        keeps_numbers = library == "xgboost" or name == "model.txt"
        if is_word and keeps_numbers:
            assert "`model.positive`" in project.refusal(model={"file": name}, split=SPLIT)
        positive = {"positive": trained.column} if is_word and keeps_numbers else {}
        trained.check(project.run(model={"file": name} | positive, split=SPLIT))

    project.write("score.py", SCORE.format(library=library, column=trained.column))
    trained.check(project.run(model={"predict": "score.py:score"}, split=SPLIT))

    keys = {"features": trained.code["COLUMNS"], "methods": ["naive"], "split": SPLIT}
    if library != "catboost":
        keys["categorical"] = ["colour", "plan"]
    trained.check(project.run(model={"factory": f"libraries.py:{library}"}, **keys))

    trained.check(project.judge(trained.test.assign(score=trained.scores)))


def onnx_file(project, model, inputs, **options):
    """Returns what ONNX Runtime decides."""
    import onnxruntime
    import skl2onnx

    path = project.write(
        "model.onnx", skl2onnx.to_onnx(model, inputs[:1], options=options or None).SerializeToString()
    )
    session = onnxruntime.InferenceSession(str(path), providers=["CPUExecutionProvider"])
    columns = [inputs[[name]].to_numpy() for name in inputs] if hasattr(inputs, "columns") else [inputs]
    return session.run(
        None, {each.name: own for each, own in zip(session.get_inputs(), columns, strict=True)}
    )[0]


@pytest.mark.parametrize(("rare", "common"), [*CLASSES, (1, -1)])
@pytest.mark.parametrize("zipmap", [True, False])
@UP_TO_3_14
def test_and_so_does_an_onnx_file(project, zipmap, rare, common):
    from sklearn.compose import make_column_transformer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    data = claims(rare, common).fillna({"x2": 0})
    inputs = data[["x2", "colour", "unit price", "plan"]].astype(
        {"x2": "float32", "unit price": "float32", "colour": object, "plan": str}
    )
    inputs, is_test = inputs.astype({"plan": object}), data.side == "test"
    steps = make_column_transformer((StandardScaler(), [0, 2]), (OneHotEncoder(), [1, 3]))
    model = make_pipeline(steps, LogisticRegression()).fit(inputs[~is_test], data.label[~is_test])
    decided = onnx_file(project, model, inputs[is_test], zipmap=zipmap)
    result = project.run(data, model={"file": "model.onnx"}, split=SPLIT)
    assert counts(result) == tally_of(data.label[is_test] == rare, decided == rare)
    assert value(result, "roc_auc") > 0.9

    inputs = inputs[["x2", "unit price"]].to_numpy()
    model = LogisticRegression().fit(inputs[~is_test], data.label[~is_test])
    decided = onnx_file(project, model, inputs[is_test], zipmap=zipmap)
    keys = {"model": {"file": "model.onnx"}, "split": SPLIT}
    assert "under `features`" in project.refusal(ignore=["colour", "plan"], **keys)
    result = project.run(features=["x2", "unit price"], **keys)
    assert counts(result) == tally_of(data.label[is_test] == rare, decided == rare)


@pytest.mark.parametrize("rows", [None, 1, 7])
@UP_TO_3_14
def test_an_onnx_network_with_one_output_of_logits(project, rows):
    from onnx import TensorProto, helper

    graph = helper.make_graph(
        [helper.make_node("MatMul", ["input", "weights"], ["logits"])],
        "network",
        [helper.make_tensor_value_info("input", TensorProto.DOUBLE, [rows, 2])],
        [helper.make_tensor_value_info("logits", TensorProto.DOUBLE, [rows, 1])],
        [helper.make_tensor("weights", TensorProto.DOUBLE, [2, 1], [1, 2])],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 15)])
    project.write("model.onnx", model.SerializeToString())
    data, keys = claims().dropna().drop(columns="side"), {"features": ["x2", "unit price"], "split": "none"}
    assert "`scale: raw`" in project.refusal(data, model={"file": "model.onnx"}, **keys)
    result = project.run(model={"file": "model.onnx", "scale": "raw"}, threshold=3, **keys)
    assert counts(result) == tally_of(data.label, data.x2 + 2 * data["unit price"] >= 3)


def test_xgboosts_codes_never_shift(project):
    trained = Trained(project, "xgboost")
    keeps_names = tuple(map(int, xgboost.__version__.split(".")[:2])) >= (3, 1)
    lacking = trained.test[trained.test.colour != "blue"]
    expected = tally_of(lacking.label, trained.model.predict(trained.code["prepared"](lacking, "xgboost")))
    training = trained.data.query("side == 'train'")
    for name in ("model.joblib", "model.json"):
        keys = {"model": {"file": name}}
        assert counts(project.run(pd.concat([training, lacking]), split=SPLIT, **keys)) == expected
        if keeps_names:
            assert counts(project.run(lacking, split="none", **keys)) == expected
        else:
            assert "keeps only the codes" in project.refusal(lacking, split="none", **keys)


def drop_category_names(path):
    saved = json.loads(path.read_text())
    saved["learner"]["gradient_booster"]["model"].pop("cats", None)
    path.write_text(json.dumps(saved | {"version": [2, 1, 1]}))


def test_nor_do_those_of_an_older_xgboosts_file(project):
    trained = Trained(project, "xgboost")
    drop_category_names(project.folder / "model.json")
    data, keys = trained.data, {"model": {"file": "model.json"}, "split": SPLIT}
    trained.check(project.run(**keys))
    assert "no training rows" in project.refusal(trained.test, **keys | {"split": "none"})
    assert "knows more than the 1" in project.refusal(data[data.colour == "red"], **keys)
    data.loc[0, "colour"] = "amber"
    assert "that the training rows lack" in project.refusal(data, **keys)
    data.loc[1, ["colour", "x2"]] = "amber", np.nan
    assert "only in rows with blanks" in project.refusal(data, **keys)


def test_an_older_xgboosts_categories_in_an_order_of_their_own(project):
    data, order = claims(), ["low", "medium", "high"]
    data = data[["x2", "label", "side"]].assign(risk=data.plan.map({10: "low", 30: "medium", 20: "high"}))
    data = data.astype({"risk": pd.CategoricalDtype(order)})
    train, test, columns = data.query("side == 'train'"), data.query("side == 'test'"), ["x2", "risk"]
    model = xgboost.XGBClassifier(n_estimators=5, max_depth=2, enable_categorical=True, n_jobs=1)
    model.fit(train[columns], train.label).save_model(project.folder / "model.json")
    drop_category_names(project.folder / "model.json")
    keys = {"model": {"file": "model.json"}, "split": SPLIT}
    assert "ranks the training rows better with" in project.refusal(data, **keys)
    data.to_parquet(project.folder / "data.parquet")
    own = roc_auc_score(test.label, model.predict_proba(test[columns])[:, 1])
    assert value(project.run(dataset="data.parquet", **keys), "roc_auc") == pytest.approx(own)


def test_xgboost_after_early_stopping_uses_the_trees_that_it_would(project):
    data, columns = claims(), ["unit price", "x2"]
    train, test = data.query("side == 'train'"), data.query("side == 'test'")
    model = xgboost.XGBClassifier(learning_rate=0.9, early_stopping_rounds=30, n_jobs=1)
    model.fit(train[columns][:600], train.label[:600], eval_set=[(train[columns], train.label)], verbose=0)
    model.save_model(project.folder / "model.json")
    result = project.run(data, model={"file": "model.json"}, split=SPLIT)
    own = roc_auc_score(test.label, model.predict_proba(test[columns])[:, 1])
    every_tree = roc_auc_score(test.label, model.get_booster().inplace_predict(test[columns]))
    assert value(result, "roc_auc") == pytest.approx(own) != every_tree


def logistic_loss(labels, margins):
    chances = 1 / (1 + np.exp(-margins))
    return chances - labels, chances * (1 - chances)


@pytest.mark.filterwarnings("ignore:Cannot compute class probabilities")
@pytest.mark.parametrize(("rare", "common"), [(1, 0), (0, 1)])
def test_lightgbm_with_a_custom_loss_flags_above_zero(project, rare, common):
    from lightgbm import LGBMClassifier

    data, columns = claims(rare, common), ["x2", "unit price"]
    train, test = data.query("side == 'train'"), data.query("side == 'test'")
    settings = {"objective": logistic_loss, "n_estimators": 30, "n_jobs": 1, "verbose": -1}
    model = LGBMClassifier(**settings).fit(train[columns], train.label)
    joblib.dump(model, project.folder / "model.joblib")
    joblib.dump(model.booster_, project.folder / "booster.pkl")
    joblib.dump(LGBMClassifier(**settings), project.folder / "unfitted.pkl")
    model.booster_.save_model(project.folder / "model.txt")
    project.write(
        "train.py", f"import joblib\nbuild = lambda: joblib.load({str(project.folder)!r} + '/unfitted.pkl')"
    )
    expected = tally_of(test.label == rare, (model.booster_.predict(test[columns]) > 0) == rare)
    for name in ("model.joblib", "booster.pkl", "model.txt"):
        assert counts(project.run(data, model={"file": name}, split=SPLIT)) == expected
    keys = {"features": columns, "methods": ["naive"], "split": SPLIT}
    assert counts(project.run(model={"factory": "train.py:build"}, **keys)) == expected


@pytest.mark.parametrize("library", BOOSTERS)
def test_an_own_file_shows_a_fit_on_the_judged_rows(project, library):
    Trained(project, library, fit_on="side != ''")
    result = project.run(model={"file": OWN_FILES[library][0]}, split=SPLIT)
    assert findings(result) == [("fitted_model", [], "failed")]


@pytest.mark.parametrize("library", BOOSTERS)
def test_a_missing_library_or_a_damaged_file_is_named(project, library, monkeypatch):
    Trained(project, library)
    name = OWN_FILES[library][-1]
    whole = (project.folder / name).read_bytes()
    project.write(name, whole[: len(whole) // 2])
    assert f"{library} cannot read this file" in project.refusal(model={"file": name}, split=SPLIT)
    monkeypatch.setitem(sys.modules, library, None)
    assert f"{library} is not installed" in project.refusal(model={"file": name}, split=SPLIT)


def test_a_lightgbm_file_with_the_line_ends_of_windows(project):
    trained = Trained(project, "lightgbm")
    project.write("model", (project.folder / "model.txt").read_bytes().replace(b"\n", b"\r\n"))
    trained.check(project.run(model={"file": "model"}, split=SPLIT))


@pytest.mark.parametrize("name", ["model.txt", "model.json", "model.ubj", "model.cbm", "model.onnx"])
def test_a_pickle_under_such_a_name_is_not_run(project, name):
    project.write(name, f"cos\nmkdir\n(V{project.folder / 'ran'}\ntR.")
    assert "own format" in project.refusal(claims(), model={"file": name}, split=SPLIT)
    assert not (project.folder / "ran").exists()


@UP_TO_3_14
def test_a_regressor_is_no_classifier(project):
    import catboost
    import lightgbm

    data = claims()
    lightgbm.LGBMRegressor(n_estimators=2, verbose=-1).fit(data[["x2"]], data.label).booster_.save_model(
        project.folder / "model.txt"
    )
    xgboost.XGBRegressor(n_estimators=2).fit(data[["x2"]], data.label).save_model(
        project.folder / "model.ubj"
    )
    regressor = catboost.CatBoostRegressor(2, verbose=0, allow_writing_files=False)
    regressor.fit(data[["x2"]], data.label).save_model(str(project.folder / "model.cbm"))
    for name in ("model.txt", "model.ubj", "model.cbm"):
        assert "is no classifier" in project.refusal(data, model={"file": name}, split=SPLIT)


SPELLINGS = {
    "padded": ([" blue", " green", " red"], {}),
    "codes as text": (["007", "010", "937"], {"dtype": {"colour": str}}),
    "codes as numbers": (["007", "010", "937"], {}),
    "booleans as text": (["false", "false", "true"], {"dtype": {"colour": str}}),
    "booleans": (["false", "false", "true"], {}),
    "a word for none": (["blue", "green", "None"], {"keep_default_na": False}),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@UP_TO_3_14
def test_a_model_that_hides_its_categories_gets_its_own_spelling(project, spelling):
    cells, reading = SPELLINGS[spelling]
    data = claims().dropna()
    data["colour"] = data.colour.map(dict(zip(["blue", "green", "red"], cells, strict=True)))
    read = pd.read_csv(project.write("data.csv", data), **reading)
    code = runpy.run_path(project.write("libraries.py", LIBRARIES))
    train, test = read[read.side == "train"], read[read.side == "test"]
    model = code["catboost"]().fit(train[code["COLUMNS"]], train.label)
    joblib.dump(model, project.folder / "model.joblib")
    project.write("score.py", SCORE.format(library="catboost", column=1))
    own = roc_auc_score(test.label, model.predict_proba(test[code["COLUMNS"]])[:, 1])
    sources = [{"file": "model.joblib"}]
    if not reading:  # a function gets what pandas reads by default
        sources.append({"predict": "score.py:score"})
    for source in sources:
        assert value(project.run(model=source, split=SPLIT), "roc_auc") == pytest.approx(own)


@pytest.mark.parametrize("library", BOOSTERS)
def test_an_own_file_gives_its_margins_as_raw_scores(project, library):
    trained = Trained(project, library)
    trained.check(
        project.run(model={"file": OWN_FILES[library][0], "scale": "raw"}, threshold=0, split=SPLIT)
    )


@pytest.mark.parametrize("library", BOOSTERS)
def test_an_own_file_of_three_classes(project, library):
    data = claims()
    data["label"] = np.where(data.label, 2, data.x2 > 0)
    code = runpy.run_path(project.write("libraries.py", LIBRARIES))
    inputs, is_test = code["prepared"](data, library), data.side == "test"
    model, name = code[library]().fit(inputs[~is_test], data.label[~is_test]), OWN_FILES[library][0]
    getattr(model, "booster_", model).save_model(str(project.folder / name))
    result = project.run(data, model={"file": name}, positive=2, split=SPLIT)
    assert counts(result) == tally_of(data.label[is_test] == 2, model.predict(inputs[is_test]).ravel() == 2)


@UP_TO_3_14
def test_an_onnx_file_whose_scores_run_against_its_decisions(project):
    from sklearn.svm import SVC

    data = claims().dropna()
    inputs = data[["x2", "unit price"]].to_numpy("float32")
    onnx_file(project, SVC().fit(inputs, data.label), inputs)
    keys = {"features": ["x2", "unit price"], "split": SPLIT}
    assert "run against" in project.refusal(data, model={"file": "model.onnx", "scale": "raw"}, **keys)


@UP_TO_3_14
def test_catboost_and_a_blank_category(project):
    data = Trained(project, "catboost").data
    data.loc[700, "colour"] = None
    refusal = project.refusal(data, model={"file": "model.cbm"}, split=SPLIT)
    assert '(line 702): pandas would read "colour" as blank' in refusal
    assert project.run(model={"factory": "libraries.py:catboost"}, methods=["naive"], split=SPLIT).passed


@pytest.mark.parametrize(
    ("library", "own"),
    [
        ("lightgbm", {"scale_pos_weight": 7}),
        ("lightgbm", {"is_unbalance": True}),
        ("xgboost", {"scale_pos_weight": 7}),
        pytest.param("catboost", {"scale_pos_weight": 7}, marks=UP_TO_3_14),
        pytest.param("catboost", {"auto_class_weights": "Balanced"}, marks=UP_TO_3_14),
        pytest.param("catboost", {"class_weights": [1, 7]}, marks=UP_TO_3_14),
    ],
)
def test_class_weight_weighs_the_classes_once(project, library, own):
    project.write("libraries.py", f"{LIBRARIES}\nbuild = lambda: {library}().set_params(**{own})")
    keys = {"methods": ["class_weight"], "split": SPLIT, "plot": False}
    if library != "catboost":
        keys["categorical"] = "colour"
    plain = project.run(claims(), model={"factory": f"libraries.py:{library}"}, **keys)
    weighted = project.run(model={"factory": "libraries.py:build"}, **keys)
    assert value(weighted, "brier") == pytest.approx(value(plain, "brier"))
