"""Entities and times on both sides of a random split."""

import numpy as np
import pandas as pd
import pytest
from support import check, findings, table, value

from imbgate.core.wording import figure

KEYS = {"model": "gradient_boosting", "methods": ["naive"], "plot": False, "floors": {"f1": 0.5}}


def visits(shift=0.0):
    """Six rows of each patient, who can be told by height and age. Only `shift` holds for new ones."""
    rng = np.random.default_rng(0)
    patients = pd.DataFrame({"patient": range(700), "label": (rng.random(700) < 0.25) * 1})
    patients = patients.assign(height=rng.integers(150, 200, 700), age=rng.integers(20, 80, 700))
    data = pd.concat([patients] * 6, ignore_index=True)
    return data.assign(reading=rng.normal(size=len(data)) + shift * data.label)


@pytest.mark.parametrize(
    ("name", "spell", "keys"),
    [
        ("patient", int, {}),
        ("CustomerID", "c{}".format, {"ignore": "CustomerID"}),
        ("device_serial", "{:x}z".format, {"features": ["height", "age", "reading"]}),
        ("who", "P{:04}".format, {"split": {"folds": 3}}),
    ],
)
def test_a_pass_that_does_not_survive_a_split_by_entity_fails(project, name, spell, keys):
    data = visits()
    result = project.run(
        data.assign(patient=data.patient.map(spell)).rename(columns={"patient": name}), **KEYS | keys
    )
    assert findings(result)[0] == ("entity", [name], "failed")
    assert f"`entity: {name}`" in check(result, "leakage").message


def test_the_remedy_gives_a_score_like_the_one_that_was_named(project):
    message = check(project.run(visits(), **KEYS), "leakage").message
    assert f"to {figure(value(project.run(entity='patient', **KEYS), 'f1'))}" in message


def test_a_pass_that_survives_a_split_by_entity_stands(project):
    result = project.run(visits(shift=3), **KEYS)
    assert (result.passed, findings(result)) == (True, [("entity", ["patient"], "cleared")])


def test_an_identifier_that_says_nothing_of_the_label_costs_no_second_fit(project):
    data = table(2000).assign(customer_id=np.random.default_rng(1).integers(500, size=2000))
    assert findings(project.run(data)) == []


def test_too_few_positive_entities_are_no_failure(project):
    data = visits()
    data["label"] = (data.patient < 8) * 1
    assert project.run(data, **KEYS).passed


def drifting(turn=True):
    """What marks a positive row changes on the last days."""
    data = table(3000, shift=3)
    is_late = data.index >= 2100
    if turn:
        data.loc[is_late, ["x1", "x2"]] *= -1
    return data.assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(data.index // 10, "D")).sample(
        frac=1, random_state=0
    )


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d.%m.%Y", "%b %d, %Y 10:30", "%Y%m%d"])
@pytest.mark.parametrize("keys", [{}, {"ignore": "day"}])
def test_a_pass_that_does_not_survive_a_split_by_time_fails(project, spelling, keys):
    data = drifting()
    result = project.run(data.assign(day=data.day.dt.strftime(spelling)), **KEYS | keys)
    assert findings(result) == [("time", ["day"], "failed")]
    by_time = project.run(split={"time": "day"}, **KEYS)
    assert f"to {figure(value(by_time, 'f1'))}" in check(result, "leakage").message


def test_a_date_that_hides_nothing_is_cleared(project):
    result = project.run(drifting(turn=False), **KEYS)
    assert (result.passed, findings(result)) == (True, [("time", ["day"], "cleared")])


@pytest.mark.parametrize("name", ["date_of_birth", "DOB", "birthDate"])
def test_a_birth_date_is_not_the_rows_time(project, name):
    assert findings(project.run(drifting().rename(columns={"day": name}), **KEYS)) == []


def test_nor_is_a_date_decades_before_another(project):
    data = drifting()
    seen = pd.Timestamp("2070-01-01") + pd.to_timedelta(np.arange(3000), "h")
    assert findings(project.run(data.assign(seen=seen), **KEYS)) == [("time", ["seen"], "cleared")]


def test_too_few_late_positives_are_no_failure(project):
    data = drifting()
    data.loc[data.index >= 2130, "label"] = 0
    result = project.run(data, **KEYS)
    assert (result.passed, check(result, "leakage").passed) == (True, None)


def test_a_bad_cell_in_an_unused_date_refuses_nothing(project):
    data = drifting().astype({"day": str})
    data.iloc[2900, -1] = "soon"
    assert findings(project.run(data, **KEYS)) == [("time", ["day"], "failed")]


def test_predictions_are_not_split_again(project):
    data = drifting().assign(score=lambda frame: 1 / (1 + np.exp(2 - frame.x1)))
    assert findings(project.judge(data, split={"test_size": 0.3})) == []


def with_random_sides(data):
    return data.assign(side=np.where(np.random.default_rng(2).random(len(data)) < 0.3, "test", "train"))


def test_a_split_column_that_looks_random_is_examined_too(project):
    keys = KEYS | {"split": {"column": "side"}}
    assert findings(project.run(with_random_sides(visits()), **keys)) == [("entity", ["patient"], "failed")]
    assert findings(project.run(with_random_sides(drifting()), **keys)) == [("time", ["day"], "failed")]


def test_one_that_follows_the_time_is_not(project):
    data = drifting(turn=False)
    data["side"] = np.where(data.index >= 2100, "test", "train")
    assert findings(project.run(data, split={"column": "side"}, **KEYS)) == []


def test_a_column_with_the_name_of_a_kind_can_be_accepted(project):
    data = drifting().rename(columns={"day": "time"})
    assert findings(project.run(data, gate={"accept": "time"}, **KEYS)) == [("time", ["time"], "accepted")]
