"""What to try after a failure."""

import pytest
import yaml
from support import from_counts, scores, table, with_sides


@pytest.mark.parametrize(
    "keys",
    [
        {"gate": {"method": "naive"}},
        {"methods": ["naive"]},
        {"threshold": 0.9},
        {"threshold": "f1"},
    ],
)
def test_advice_on_a_threshold_gives_lines_that_pass(project, keys):
    keys |= {"floors": {"recall": 0.85}}
    advice = project.run(table(4000, share=0.08), **keys).advice
    assert advice.case == "threshold"
    assert project.run(**keys | yaml.safe_load(advice.spec)).passed


def test_advice_for_predictions_says_that_it_saw_the_judged_rows(project):
    advice = project.judge(scores(4000), floors={"recall": 0.9}).advice
    assert "flatters" in advice.message
    assert project.judge(floors={"recall": 0.9}, **yaml.safe_load(advice.spec)).passed


def test_advice_on_another_method(project):
    keys = {
        "floors": {"precision": 0.6, "recall": 0.4},
        "gate": {"method": "undersample", "min_positives": 20},
    }
    advice = project.run(table(6000, share=0.05, shift=2.5), **keys).advice
    assert yaml.safe_load(advice.spec) == {"gate": {"method": "naive", "min_positives": 20}}
    assert advice.case == "method"
    assert project.run(**keys | yaml.safe_load(advice.spec)).passed


def test_advice_when_no_threshold_can(project):
    advice = project.run(table(2000, shift=0.8), floors={"recall": 0.9, "precision": 0.8}).advice
    assert advice.case == "improve_model"
    assert "With recall of 0.90 or more, the best it reaches is F1 0.2" in advice.message


def test_advice_when_the_test_rows_differ(project):
    data = with_sides(table(3000))
    data.loc[data.side == "test", ["x1", "x2"]] -= 2
    assert project.run(data, split={"column": "side"}, floors={"recall": 0.6}).advice.case == "shift"
    assert project.run(table(3000)).advice is None


def test_advice_when_only_the_bound_falls_short(project):
    result = project.judge(from_counts(22, 3, 8, 500), floors={"recall": 0.7}, gate={"confidence": 0.95})
    assert (result.passed, result.advice.case) == (False, "too_few_positives")
