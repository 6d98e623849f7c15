"""A test set with far more positives than the training rows, or than the base run."""

import pandas as pd
import pytest
from support import check, from_counts

TRAINING = from_counts(40, 95, 10, 855).assign(side="train")  # 5% positive


def rebalanced(project, **keys):
    data = pd.concat([TRAINING, from_counts(80, 10, 20, 90).assign(side="test")])
    return project.judge(data, **{"split": {"column": "side"}, "floors": {"precision": 0.7}} | keys)


def test_a_pass_that_does_not_survive_reweighting_fails(project):
    result = rebalanced(project)
    assert [found.id for found in result.checks if found.failed] == ["prevalence"]
    # By Bayes's rule, 0.05 * 0.8 / (0.05 * 0.8 + 0.95 * 0.1).
    assert "precision goes from 0.889 to 0.296" in check(result, "prevalence").message
    assert result.advice.case == "prevalence"


@pytest.mark.parametrize(("rows", "passed"), [(15, False), (500, True)])
def test_no_false_alarm_in_a_few_rows_shows_nothing(project, rows, passed):
    data = pd.concat([TRAINING, from_counts(rows, 0, 0, rows).assign(side="test")])
    found = check(project.judge(data, split={"column": "side"}, floors={"precision": 0.7}), "prevalence")
    assert found.passed is passed
    assert f"from 1.000 to {rows / (rows + 19):.3f}" in found.message  # each other row stands for 19


def test_a_pass_that_survives_stands(project):
    assert check(rebalanced(project, floors={"recall": 0.7}), "prevalence").passed


@pytest.mark.parametrize("keys", [{"prevalence": 0.5}, {"gate": {"accept": "prevalence"}}])
def test_stating_the_share_or_accepting_it_settles_it(project, keys):
    assert rebalanced(project, **keys).passed


def test_turning_leakage_off_does_not(project):
    assert not rebalanced(project, gate={"leakage": False}).passed


@pytest.mark.parametrize(("others", "passed"), [(100, False), (1000, True)])
def test_the_base_run_shows_the_share_too(project, others, passed):
    base = project.folder / "base"
    project.judge(from_counts(80, 190, 20, 1710)).write(base)
    data = from_counts(80, others // 10, 20, others * 9 // 10)
    assert project.judge(data, base=base, positive=1, floors={"precision": 0.4}).passed is passed
