"""Scores and decisions from a file."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support import counts, from_counts, scores, tally_of, value, with_sides

from imbgate.core import batches


def test_a_tuned_pass_names_a_threshold_that_gives_its_counts(project):
    data = with_sides(scores())
    result = project.judge(data, split={"column": "side"}, threshold="f1")
    threshold = json.loads(json.dumps(result.to_dict()))["methods"]["model"]["threshold"]
    test = data[data.side == "test"]
    assert counts(result) == tally_of(test.label, test.score >= threshold)
    assert f"PASS at threshold {threshold:.4g}" in repr(result)


@pytest.mark.parametrize(
    ("cell", "message"), [(1.2, "`scale: raw`"), ("", "a blank is no score"), ("NaN", "is no score")]
)
def test_a_bad_score_names_its_row(project, cell, message):
    data = scores().astype({"score": object})
    data.loc[41, "score"] = cell
    refusal = project.refusal(data, predictions={"score": "score"})
    assert 'row 42 (line 43), column "score"' in refusal
    assert message in refusal


def test_the_label_is_no_prediction_of_itself(project):
    assert "is already `label`" in project.refusal(scores(), predictions={"decision": "label"})


def test_decisions(project):
    data = pd.DataFrame({"label": ["TRUE"] * 20 + ["FALSE"] * 80, "said": [1] * 15 + [0] * 80 + [1] * 5})
    result = project.run(data, predictions={"decision": "said"})
    assert counts(result) == (15, 5, 5, 75)
    assert (result.gated_method.threshold, value(result, "roc_auc"), value(result, "brier")) == (
        None,
        None,
        None,
    )
    assert not project.run(predictions={"decision": "said"}, floors={"roc_auc": 0.1}).passed
    assert '"2" is not one of' in project.refusal(
        data.replace({"said": {0: 2}}), predictions={"decision": "said"}
    )


@pytest.mark.parametrize(
    ("change", "words"),
    [(lambda s: 1 - s, "backwards"), (lambda s: np.maximum(s, 1 - s), "confidence in the predicted class")],
)
def test_scores_of_the_wrong_class_are_never_flipped(project, change, words):
    result = project.judge(scores().assign(score=lambda frame: change(frame.score)))
    assert not result.passed
    assert words in result.advice.message


def test_predictions_never_import_scikit_learn(project):
    spec = project.spec(scores(), predictions={"score": "score"}, gate={"confidence": 0.9})
    heavy = {"sklearn", "pandas", "matplotlib"}
    script = f"import imbgate, sys\nimbgate.run({str(spec)!r})\nprint({heavy} & set(sys.modules))"
    done = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("set()\n", "")


def test_batches_spilled_to_disk_give_the_same_result(project, monkeypatch):
    data = with_sides(scores(3000)).assign(region=["a", "b", "c", "d"] * 750)
    keys = {"slices": ["region"], "split": {"column": "side"}, "threshold": "f2"}
    whole = project.judge(data, **keys)
    for start in range(0, 3000, 500):
        project.write(f"parts/{start}.csv", data[start : start + 500])
    monkeypatch.setattr(batches, "SPOOL_MEMORY", 8000)
    parts = project.judge(dataset="parts", **keys)
    assert (parts.methods, parts.slices, parts.trace) == (whole.methods, whole.slices, whole.trace)


def test_the_largest_raw_scores_can_be_drawn(project):
    data = from_counts(20, 5, 5, 200).replace({"score": {0.9: 1.7e308, 0.1: -1.7e308}})
    result = project.run(data, predictions={"score": "score", "scale": "raw"}, threshold=0)
    assert "caught 20 of 25" in result.write(project.out).read_text(encoding="utf-8")


def test_training_rows_need_scores_only_to_tune_on(project):
    data = with_sides(scores())
    data["score"] = data.score.where(data.side == "test")
    assert project.judge(data, split={"column": "side"}).test.rows == 334
    keys = {"predictions": {"score": "score"}, "split": {"column": "side"}, "threshold": "f1"}
    assert "a blank is no score" in project.refusal(**keys)
