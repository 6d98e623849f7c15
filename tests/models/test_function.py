"""`model.predict`: a function from a DataFrame to scores."""

import hashlib

import numpy as np
import pytest
from support import counts, findings, gate, numbers, table, tally_of, with_sides

import imbgate

DATA = with_sides(table(900))
CHANCE = "1 / (1 + np.exp(4 - 2 * rows.x1 - rows.x2))"
SCORES = 1 / (1 + np.exp(4 - 2 * DATA.x1 - DATA.x2))
IS_TEST = DATA.side == "test"


def function(project, expression=CHANCE, **model):
    project.write("score.py", f"import numpy as np\ndef score(rows):\n    return {expression}\n")
    return {"model": {"predict": "score.py:score"} | model, "split": {"column": "side"}}


@pytest.mark.parametrize("spelling", ["{}", "list({})", "({}).to_frame()", "({}).sort_values()"])
def test_it_is_judged_like_its_predictions(project, spelling):
    result = project.run(DATA, **function(project, spelling.format(CHANCE)))
    assert numbers(result)[-1] == numbers(gate(DATA.assign(score=SCORES)[IS_TEST]))[-1]
    assert result.gated_method.threshold == 0.5
    assert result.plot_data.boundary is not None
    source = (project.folder / "score.py").read_bytes()
    assert result.provenance.model_sha256 == hashlib.sha256(source).hexdigest()


def test_it_gets_dates_and_identifiers_but_no_label_id_or_weight(project):
    data = DATA.assign(day="2024-01-31", key=DATA.index, ref=[f"r{n}" for n in DATA.index], w=1, note="x")
    given = "['x1', 'x2', 'day', 'ref']"
    keys = function(project, f"{CHANCE} if list(rows) == {given} else None")
    assert project.run(data, id="key", weight="w", ignore="note", **keys).passed
    keys = function(project, f"{CHANCE} if list(rows) == ['x2', 'x1'] else None")
    assert project.run(features=["x2", "x1"], **keys).passed


def test_it_is_called_in_batches(project, monkeypatch):
    monkeypatch.setattr("imbgate.models.fitted._BLOCK_CELLS", 1)
    data = with_sides(table(3500))
    result = project.run(data, **function(project, "rows.x1 > 1.5 if len(rows) <= 1000 else None"))
    test = data[data.side == "test"]
    assert counts(result) == tally_of(test.label, test.x1 > 1.5)


def test_raw_scores_need_a_threshold_or_rows_to_tune_one(project):
    keys = function(project, "10 * rows.x1", scale="raw")
    fixed = project.run(DATA, threshold=15, **keys)
    assert counts(fixed) == tally_of(DATA.label[IS_TEST], DATA.x1[IS_TEST] >= 1.5)
    tuned = project.run(**keys)
    assert (
        tuned.gated_method.threshold
        == project.judge(
            DATA.assign(score=10 * DATA.x1),
            predictions={"score": "score", "scale": "raw"},
            split=keys["split"],
        ).gated_method.threshold
    )
    assert "no threshold of their own" in project.refusal(**keys | {"split": "none"})


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("np.zeros(len(rows) - 1)", "899 scores for 900 rows"),
        ("None", "returned NoneType"),
        ("np.zeros((len(rows), 2))", "of shape (900, 2)"),
        ("['fraud'] * len(rows)", "something else than numbers"),
        ("np.where(rows.index == 7, np.nan, 0.1)", "(line 9): the model gave a score that is blank"),
        ("[0.1] * (len(rows) - 1) + [None]", "(line 901): the model gave a score that is blank"),
        ("np.where(rows.index == 7, 1.5, 0.1)", "(line 9): the model gave the score 1.5"),
    ],
)
def test_what_is_not_one_score_a_row_is_refused(project, expression, words):
    assert words in project.refusal(DATA, **function(project, expression))


def test_a_crash_is_no_verdict_and_gets_no_stray_hint(project):
    with pytest.raises(imbgate.ModelError, match=r"crashed while predicting$"):
        project.run(DATA, **function(project, "1 / 0"))


def test_it_may_have_seen_any_row(project):
    keys = function(project)
    assert "must say which are held out" in project.refusal(DATA, model=keys["model"])
    assert "marks 600 judged rows" in project.refusal(**keys | {"split": "none"})


def test_a_leak_is_found_only_in_a_column_that_it_uses(project):
    data = DATA.assign(after=DATA.label)
    assert findings(project.run(data, **function(project))) == []
    assert findings(project.run(**function(project, "rows.after * 0.9 + (rows.x1 + 9) / 999"))) == [
        ("giveaway", ["after"], "failed")
    ]


def test_validate_does_not_run_it(project):
    keys = function(project)
    project.write("score.py", "raise SystemExit(9)")
    done = project.command("validate", project.spec(DATA, **keys))
    assert (done.returncode, "a function, not loaded" in done.stdout) == (0, True)
