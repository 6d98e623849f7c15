"""`gates`, and joined classes."""

import json
from xml.etree import ElementTree

import joblib
import jsonschema
import numpy as np
import pytest
import yaml
from sklearn.linear_model import LogisticRegression
from support import EXAMPLES, counts, mixed, numbers, scores, table, with_sides

import imbgate
from imbgate.dataset.reader import Reader
from imbgate.result.file_names import OUTPUTS
from imbgate.spec.load import load
from imbgate.spec.reference import json_schema

SCORES = {"predictions": {"score": "score"}}
TWO = {"easy": {"floors": {"recall": 0.1}}, "hard": {"floors": {"recall": 0.99}}}


def machines(rows=1500):
    data = with_sides(table(rows, share=0, columns=3))
    hidden = np.random.default_rng(1).random(rows) < 0.04
    noise = np.random.default_rng(2).normal(0, 0.3, rows)
    return data.assign(
        label=np.select(
            [data.x1 + noise > 1.5, data.x2 + noise > 1.5, hidden], ["heat", "load", "wear"], "ok"
        )
    )


def comparable(result):
    return {
        key: value
        for key, value in result.to_dict().items()
        if key not in ("name", "provenance", "checks", "advice")
    }


@pytest.fixture
def passes(monkeypatch):
    names, read = [], Reader.__call__
    monkeypatch.setattr(
        Reader, "__call__", lambda self, part: names.append(self.parts.files[part].name) or read(self, part)
    )
    return names


def test_keys_merge_replace_and_displace(project):
    spec = project.spec(
        floors={"recall": 0.8, "f1": 0.3},
        costs={"false_alarm": 1},
        slices=["region"],
        gate={"min_positives": 5, "max_drop": {"recall": 0.1}},
        split={"column": "side", "group": "card"},
        model={"file": "model.joblib"},
        gates={
            "a": {
                "floors": {"Recall": 0.5},
                "costs": {"miss": 9},
                "slices": {"age": {"floors": {"recall": 0.2}}},
                "gate": {"max_drop": {"f1": 0.2}},
                "split": {"column": "side"},
                "predictions": {"score": "p"},
            }
        },
    )
    own = load(spec).gates["a"].spec
    assert (own.floors, own.gate.max_drop) == ({"recall": 0.5, "f1": 0.3}, {"recall": 0.1, "f1": 0.2})
    assert (own.costs.miss, own.costs.false_alarm, own.gate.min_positives) == (9, 1, 5)
    assert (list(own.slices), own.split.group, own.has("model")) == (["region", "age"], None, False)
    jsonschema.validate(yaml.safe_load(spec.read_text().replace("Recall", "recall")), json_schema())


@pytest.mark.parametrize(
    ("gates", "words"),
    [
        ({}, "takes 1 to 100 named gates"),
        (["a"], "takes 1 to 100 named gates"),
        ({"../up": {}}, 'cannot be named "../up"'),
        ({"a": None}, "takes the keys of a spec"),
        ({"a": {"gates": {"b": {}}}}, "Gates do not nest"),
        ({"a": {}, "b": {"flors": {"recall": 1}}}, 'spec.yaml:10:5: for "b", unknown key "flors"'),
        ({"a": {}, "b": {"positive": "nope"}}, 'for "b", no row of "label" is "nope"'),
    ],
)
def test_a_mistaken_gate_is_refused(project, gates, words):
    assert words in project.refusal(scores(), **SCORES, gates=gates)


def test_a_shared_file_is_read_once_and_a_saved_model_scores_once(project, passes, monkeypatch):
    data, asked, predict = machines(), [], LogisticRegression.predict
    joblib.dump(
        LogisticRegression().fit(data[["x1", "x2", "x3"]], data.label), project.folder / "model.joblib"
    )
    monkeypatch.setattr(
        LogisticRegression, "predict", lambda self, X: asked.append(len(X)) or predict(self, X)
    )
    keys = {"model": {"file": "model.joblib"}, "split": {"column": "side"}}
    gates = {name: {"positive": name} for name in ("heat", "load", "wear")}
    together = project.run(data, **keys, gates=gates)
    assert (passes, asked.count(len(data))) == (["data.csv"], 1)
    assert [gate.passed for gate in together.gates.values()] == [False, True, True]
    for name, own in gates.items():
        assert comparable(together.gates[name]) == comparable(project.run(**keys, **own))


def test_labels_with_their_own_blanks_share_both_files(project, passes):
    first, second = scores(), scores(seed=1)
    labels = first.assign(ref=range(1000), other=second.label.mask(first.index % 7 == 0)).drop(
        columns="score"
    )
    labels["label"] = labels.label.mask(labels.index % 5 == 0)
    project.write("scores.csv", labels[["ref"]].assign(p=first.score, q=second.score)[::-1])
    gates = {"a": {"predictions": {"score": "p"}}, "b": {"label": "other", "predictions": {"score": "q"}}}
    together = project.run(labels, id="ref", predictions={"file": "scores.csv"}, gates=gates)
    assert sorted(passes) == ["data.csv", "scores.csv"]
    for name, own in gates.items():
        alone = project.run(id="ref", **own | {"predictions": own["predictions"] | {"file": "scores.csv"}})
        assert comparable(together.gates[name]) == comparable(alone)


def test_a_cell_in_a_row_that_only_another_gate_labels_does_no_harm(project):
    data = scores().assign(other=scores(seed=1).label, q=scores(seed=1).score).astype(object)
    data.loc[3, ["label", "score"]] = ["", "pending"]
    result = project.run(
        data, **SCORES, gates={"a": {}, "b": {"label": "other", "predictions": {"score": "q"}}}
    )
    assert [result.gates[name].test.rows for name in "ab"] == [999, 1000]


def test_gates_that_read_a_column_differently_keep_their_own_results(project):
    data, gates = mixed().assign(code=np.arange(600) % 4), {"a": {}, "b": {"categorical": ["code"]}}
    together = project.run(data, gates=gates)
    for name, own in gates.items():
        assert comparable(together.gates[name]) == comparable(project.run(**own))


def test_a_word_in_a_row_that_only_another_gate_labels_changes_no_kind(project):
    data = table(6000).assign(k=lambda rows: rows.index % 7, other=lambda rows: rows.label).astype(object)
    data.loc[5000:, ["label", "k"]] = ["", "unknown"]
    together = project.run(
        data, features=["x1", "k"], gates={"a": {}, "b": {"label": "other", "features": ["x1"]}}
    )
    assert numbers(together.gates["a"]) == numbers(project.run(features=["x1", "k"]))


def test_one_gates_label_is_no_feature_of_another(project, passes):
    data, gates = table(), {"a": {}, "b": {"label": "audit", "dataset": "./data.csv"}}
    result = project.run(data.assign(audit=data.label.mask(data.index % 9 == 0, 0)), gates=gates)
    assert [gate.features for gate in result.gates.values()] == [["x1", "x2"]] * 2
    assert passes == ["data.csv"]


@pytest.mark.parametrize(
    ("file", "imports"),
    [
        ("settings.py", "import settings"),
        ("src/settings.py", "from src import settings"),
        (
            "src/settings.py",
            "import os, sys\nsys.path.append(os.path.dirname(__file__) + '/src')\nimport settings",
        ),
    ],
)
def test_two_models_may_have_neighbours_of_one_name(project, file, imports):
    for name, weight in (("a", None), ("b", {0: 1, 1: 50})):
        project.write(f"{name}/{file}", f"WEIGHT = {weight}")
        project.write(
            f"{name}/train.py",
            f"{imports}\nfrom sklearn.linear_model import LogisticRegression\n"
            "def build(): return LogisticRegression(class_weight=settings.WEIGHT)",
        )
    gates = {name: {"model": {"factory": f"{name}/train.py:build"}} for name in "ab"}
    result = project.run(table(), methods="naive", gates=gates)
    assert counts(result.gates["b"])[1] > 3 * counts(result.gates["a"])[1]


def test_a_users_folder_with_a_gates_name_loses_nothing(project):
    own = project.write("out/easy/summary.md", "mine")
    done = project.command("run", project.spec(scores(), **SCORES, gates=TWO), "--out", "out")
    assert (done.returncode, own.read_text()) == (2, "mine")


def test_the_overview_is_worst_first_and_holds_every_gate(project):
    done = project.command("run", project.spec(scores(), **SCORES, gates=TWO), "--out", "out")
    results = json.loads((project.out / "results.json").read_bytes())
    assert (done.returncode, results["passed"], list(results["gates"])) == (1, False, ["hard", "easy"])
    assert done.stdout.splitlines()[-2] == "FAIL: 1 of 2 gates failed: hard"
    for name in TWO:
        assert sorted(path.name for path in (project.out / name).iterdir()) == sorted(OUTPUTS)
        assert results["gates"][name] == json.loads((project.out / name / "results.json").read_bytes())
    for name in ("report.html", "summary.md"):
        text = (project.out / name).read_text(encoding="utf-8")
        assert 0 < text.index("the floor 0.99") < text.index("the floor 0.10")
    suites = ElementTree.parse(project.out / "junit.xml").getroot()
    assert [(suite.get("name"), suite.get("failures")) for suite in suites] == [("hard", "1"), ("easy", "0")]


def test_a_run_leaves_no_earlier_gates_verdict_and_none_of_its_own_after_an_error(project):
    project.judge(scores(), gates=TWO).write(project.out)
    kept = project.write("out/notes/results.json", "{}")
    done = project.command(
        "run", project.spec(**SCORES, gates={"easy": {}, "odd": {"positive": 7}}), "--out", "out"
    )
    assert done.returncode == 2
    assert [path for path in project.out.rglob("*") if path.is_file()] == [kept]


def test_a_base_inside_the_outputs_is_not_removed(project):
    project.judge(scores()).write(project.out / "easy")
    done = project.command("run", project.spec(**SCORES, gates=TWO), "--out", "out", "--base", "out/easy")
    assert (done.returncode, (project.out / "easy/results.json").exists()) == (2, True)


def test_a_base_is_matched_by_name_and_a_removed_gate_is_a_weakening(project):
    project.judge(scores(), gates=TWO).write(project.out)
    gates = {"fresh": {}, "easy": {"floors": {"recall": 0.05}, "threshold": 0.8}}
    result = project.judge(gates=gates, gate={"max_drop": {"recall": 0.01}}, base=project.out)
    assert result.weakened == [
        'the gate "hard" was removed',
        "easy: floors.recall was lowered from 0.1 to 0.05",
    ]
    assert [(name, gate.passed, bool(gate.base)) for name, gate in result.gates.items()] == [
        ("easy", False, True),
        ("fresh", True, False),
    ]
    assert 'it has the gates "hard" and "easy"' in project.refusal(**SCORES, name="easy", base=project.out)


def test_a_single_gate_is_still_the_base_of_those_that_carry_it_on(project):
    project.judge(scores()).write(project.out)
    keys = {"gate": {"max_drop": {"recall": 0.01}}, "base": project.out}
    assert not project.judge(gates={"a": {"threshold": 0.8}}, **keys)
    assert project.judge(gates={"a": {"positive": 0}}, **keys).weakened == ['the gate "spec" was removed']


def test_evaluate_takes_gates():
    data = machines()
    columns = {"p": 1 / (1 + np.exp(6 - 4 * data.x1)), "q": 1 / (1 + np.exp(6 - 4 * data.x2))}
    gates = {
        "heat": {"positive": "heat", "predictions": {"score": "p"}},
        "wear": {"positive": "wear", "predictions": {"score": "q"}},
    }
    result = imbgate.evaluate(data.label, dataset=columns, floors={"recall": 0.5}, gates=gates)
    assert counts(result.gates["heat"]) == counts(
        imbgate.evaluate(data.label, columns["p"], positive="heat", floors={"recall": 0.5})
    )
    assert not result
    with pytest.raises(AssertionError, match="1 of 2 gates failed: wear"):
        result.assert_passed()


def test_joined_classes_show_their_own_recall_and_the_negative_ones():
    data = machines().assign(w=np.arange(1500) % 3 + 1)
    flagged = (data.x1 > 1.2) & (data.label != "wear")
    result = imbgate.evaluate(
        data.label, flagged * 0.9, positive=["heat", "wear"], floors={"recall": 0.5}, weight=data.w
    )
    heat, wear = data.label == "heat", (data.label == "wear").sum()
    assert list(result.class_recall) == ["wear", "heat"]
    assert result.class_recall["heat"].recall.value == pytest.approx(
        np.average(flagged[heat], weights=data.w[heat])
    )
    assert f'"wear" 0.000 (0 of {wear})' in repr(result)
    assert 'Counted as negative: "ok" and "load".' in repr(result)


def test_the_examples_say_what_they_do():
    imbgate.run(EXAMPLES / "fraud/gate.yaml").assert_passed()
    result = imbgate.run(EXAMPLES / "machines/gates.yaml")
    assert [name for name, gate in result.gates.items() if not gate.passed] == ["wear"]
