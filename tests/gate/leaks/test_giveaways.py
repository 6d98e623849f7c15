"""Columns that hold a part of the label, and `gate.accept`."""

import re

import joblib
import numpy as np
import pytest
import yaml
from sklearn.ensemble import HistGradientBoostingClassifier
from support import check, findings, table, value, with_sides

from imbgate.core.wording import figure

KEYS = {"floors": {"f1": 0.6}, "methods": ["tuned_threshold"], "plot": False}
TREES = KEYS | {"model": "gradient_boosting"}


def weak():
    return table(2500, share=0.08, shift=0.8)


def some(label, rng, share=0.7):
    return (label == 1) & (rng.random(len(label)) < share)


PARTIAL = {
    "word": lambda y, rng: np.where(some(y, rng), "yes", "no"),
    "boolean": lambda y, rng: some(y, rng),
    "blank": lambda y, rng: np.where(some(y, rng), rng.gamma(2, 50, len(y)), np.nan),
    "blank among numbers": lambda y, rng: np.where(some(y, rng), np.nan, rng.normal(size=len(y))),
    "amount": lambda y, rng: some(y, rng) * rng.gamma(2, 50, len(y)),
    "code": lambda y, rng: np.where(some(y, rng), 7, rng.integers(5, size=len(y))),
    "one of many words": lambda y, rng: np.where(
        some(y, rng), "void", rng.choice(list("abcdefghijklmnopq"), len(y))
    ),
    "sentinel": lambda y, rng: np.where(some(y, rng), -999, rng.normal(size=len(y))),
    "a few cells changed": lambda y, rng: y ^ (rng.random(len(y)) < 0.01),
}


@pytest.mark.parametrize("spelling", PARTIAL)
def test_a_column_that_gives_away_a_part_of_the_positives_fails(project, spelling):
    data = weak()
    result = project.run(data.assign(after=PARTIAL[spelling](data.label, np.random.default_rng(1))), **TREES)
    assert [found.id for found in result.checks if found.failed] == ["leakage"]
    assert findings(result) == [("giveaway", ["after"], "failed")]
    without = project.run(ignore="after", **TREES)
    assert f"to {figure(value(without, 'f1'))}" in check(result, "leakage").message


def test_a_code_with_the_name_of_an_entity_is_one_too(project):
    data = weak()
    data["reason_id"] = PARTIAL["code"](data.label, np.random.default_rng(1))
    assert findings(project.run(data, **TREES))[0] == ("giveaway", ["reason_id"], "failed")


def test_a_factory_that_takes_no_constant_is_still_judged_again(project):
    project.write(
        "train.py", "from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis as build"
    )
    data = table(2500, shift=3)
    data["after"] = np.where(some(data.label, np.random.default_rng(1)), 9, data.index % 5)
    result = project.run(data, model={"factory": "train.py:build"}, **KEYS)
    assert findings(result) == [("giveaway", ["after"], "cleared")]


def with_causes(data):
    cause = np.random.default_rng(1).integers(3, size=len(data))
    return data.assign(**{f"cause {number}": data.label * (cause == number) for number in range(3)})


def test_flags_that_together_are_the_label_fail_whatever_the_floors(project):
    result = project.run(with_causes(table(2500)), floors={"f1": 0.1})
    ((kind, columns, status),) = findings(result)
    assert (kind, sorted(columns), status) == ("giveaway", ["cause 0", "cause 1", "cause 2"], "failed")


def flagged(data=None):
    data = weak() if data is None else data
    return data.assign(after=some(data.label, np.random.default_rng(1)))


def test_a_pass_that_survives_stands_and_names_the_column(project):
    result = project.run(flagged(table(2500, shift=3)), **KEYS)
    assert (result.passed, findings(result)) == (True, [("giveaway", ["after"], "cleared")])


def test_a_gate_that_has_failed_is_not_fitted_again(project):
    result = project.run(flagged(), floors={"f1": 0.99})
    assert (check(result, "leakage").passed, findings(result)) == (None, [("giveaway", ["after"], "open")])


@pytest.mark.parametrize("step", [0.001, 0.2, 1])
def test_a_strong_measurement_is_no_leak(project, step):
    data = table(4000, shift=3.3)
    result = project.run(data.assign(x1=(data.x1 / step).round(), x2=0), floors={"f1": 0.7})
    assert (result.passed, findings(result)) == (True, [])


def test_nor_is_a_sensor_that_rests_at_zero(project):
    data, rng = weak(), np.random.default_rng(1)
    stirs = rng.random(len(data)) < 0.003
    data["vibration"] = np.where(
        some(data.label, rng), rng.gamma(9, 1, len(data)), stirs * rng.random(len(data))
    )
    assert findings(project.run(data, **TREES)) == []


@pytest.mark.parametrize(("scale", "decimals"), [(1, 15), (1, 2), (100, 1)])
@pytest.mark.parametrize("group_size", [2, 6])
def test_a_mean_of_the_label_fails(project, scale, decimals, group_size):
    data = weak()
    postcode = np.random.default_rng(1).integers(len(data) // group_size, size=len(data))
    rate = (scale * data.label.groupby(postcode).transform("mean")).round(decimals)
    result = project.run(data.assign(rate=rate), **KEYS | {"floors": {"f1": 0.42}})
    assert findings(result) == [("label_mean", ["rate"], "failed")]


def test_a_true_probability_is_no_mean_of_the_label(project):
    rng = np.random.default_rng(0)
    risk = rng.beta(0.2, 1.5, 3000).round(2)
    result = project.run(table(3000, shift=0).assign(risk=risk, label=(rng.random(3000) < risk) * 1))
    assert (result.passed, findings(result)) == (True, [])


def test_a_saved_model_is_judged_with_the_column_held_still(project):
    data = with_sides(flagged())
    training = data[data.side == "train"]
    model = HistGradientBoostingClassifier(max_iter=30).fit(training[["x1", "after"]], training.label)
    joblib.dump(model, project.folder / "model.joblib")
    result = project.run(
        data, model={"file": "model.joblib"}, split={"column": "side"}, floors={"recall": 0.5}
    )
    test = data[data.side == "test"].assign(after=False)
    caught = model.predict(test[["x1", "after"]])[test.label == 1]
    assert findings(result) == [("giveaway", ["after"], "failed")]
    assert f"with {caught.sum()} of {len(caught)} caught" in check(result, "leakage").message


def printed_line(result):
    return yaml.safe_load(re.search(r"`(accept: .*?)`", check(result, "leakage").message)[1])


def test_the_printed_line_accepts_the_finding_and_keeps_it_in_view(project):
    failed = project.run(with_causes(weak()), **KEYS)
    accepted = project.run(gate=printed_line(failed), **KEYS)
    assert (failed.passed, accepted.passed, findings(accepted)[0][2]) == (False, True, "accepted")
    assert '"cause 1"' in repr(accepted)


def test_accepting_one_column_keeps_the_checks_on_the_others(project):
    data = weak()
    data = data.assign(
        known=some(data.label, np.random.default_rng(2), 0.3),
        after=some(data.label, np.random.default_rng(3)),
    )
    result = project.run(data, gate={"accept": "KNOWN"}, **KEYS | {"floors": {"f1": 0.7}})
    assert findings(result)[0] == ("giveaway", ["after"], "failed")
    assert printed_line(result) == {"accept": ["KNOWN", "after"]}


def test_a_misspelt_acceptance_is_refused(project):
    assert 'Did you mean "after"?' in project.refusal(flagged(), gate={"accept": ["aftre"]})


def test_a_new_acceptance_is_a_weakening(project):
    base = project.folder / "base"
    project.run(flagged(), **KEYS).write(base)
    assert project.run(base=base, gate={"accept": "after"}, **KEYS).base.weakened == [
        'gate.accept now has "after"'
    ]
    project.run(gate={"accept": "giveaway"}, **KEYS).write(base)
    assert project.run(base=base, **KEYS).base.weakened == []
    renamed = project.run(
        flagged().rename(columns={"after": "later"}), base=base, gate={"accept": "giveaway"}, **KEYS
    )
    assert renamed.base.weakened == ['a new finding is accepted: giveaway, in "later"']
