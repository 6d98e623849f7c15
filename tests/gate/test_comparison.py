"""The comparison with a base run."""

from pathlib import Path

import pandas as pd
import pytest
from support import check, from_counts, scores, table

from imbgate.dataset.roles import Roles
from imbgate.gate.settings import settings_of, weakened
from imbgate.report import markdown
from imbgate.spec.keys import Spec
from imbgate.spec.plan import Plan
from imbgate.spec.spec_file import SpecFile

DROP = {"gate": {"max_drop": {"recall": 0.2}}}


@pytest.fixture
def base(project):
    return project.folder / "base"


def caught(rows):
    """100 positive rows, of which these are caught."""
    data = from_counts(0, 0, 100, 900).assign(amount=table(1000).x1)
    data.loc[list(rows), "score"] = 0.9
    return data


@pytest.mark.parametrize(("now", "passed"), [(70, True), (69, False), (95, True)])
def test_max_drop(project, base, now, passed):
    project.judge(caught(range(90))).write(base)
    result = project.judge(caught(range(now)), base=base, **DROP)
    assert check(result, "drop.recall").passed is result.passed is passed
    assert result.base.changes["recall"].change == pytest.approx(now / 100 - 0.9)


def test_a_rise_is_the_drop_of_a_metric_that_should_be_low(project, base):
    project.judge(from_counts(50, 10, 50, 890)).write(base)
    keys = {"base": base, "gate": {"max_drop": {"false_positive_rate": 0.01}}}
    assert not project.judge(from_counts(50, 30, 50, 870), **keys).passed
    assert project.judge(from_counts(50, 0, 50, 900), **keys).passed


def test_an_undefined_value_fails_its_drop(project, base):
    project.judge(caught(range(90))).write(base)
    result = project.judge(caught([]), base=base, gate={"max_drop": {"precision": 1}})
    assert check(result, "drop.precision").passed is False


def test_without_a_base_a_drop_is_not_judged(project):
    result = project.judge(scores(), **DROP)
    assert (result.passed, check(result, "drop.recall").passed) == (True, None)


def test_the_same_rows_are_paired(project, base):
    project.judge(caught(range(60))).write(base)
    paired = project.judge(caught(range(15, 65)), base=base).base.paired
    assert (paired.newly_missed, paired.newly_caught, paired.recall_change.value) == (15, 5, -0.1)
    # Wald's interval for paired proportions is -0.185 to -0.015.
    assert [paired.recall_change.low, paired.recall_change.high] == pytest.approx([-0.185, -0.015], abs=0.006)


def test_other_rows_are_not_paired(project, base):
    data = table(1500)
    project.run(data).write(base)
    assert project.run(data.assign(x3=data.x1 * data.x2), base=base, methods=["naive"]).base.same_rows
    assert not project.run(data, base=base, seed=1).base.same_rows
    other = project.run(table(1500, seed=1).assign(label=data.label), base=base)
    assert other.base.paired is None
    assert "judged other rows" in repr(other)


@pytest.mark.parametrize(
    ("change", "line"),
    [
        ({"floors": {"recall": 0.2, "f1": 0.3}}, "floors.recall was lowered from 0.3 to 0.2"),
        ({"floors": {"recall": 0.3}}, "floors.f1 was removed"),
        ({"ceilings": {"alert_rate": 0.9}}, "ceilings.alert_rate was raised"),
        ({"gate": {}}, "gate.confidence was removed"),
        ({"gate": {"confidence": 0.9, "leakage": False}}, "gate.leakage was turned off"),
        ({"gate": {"confidence": 0.9, "min_positives": 2}}, "gate.min_positives was lowered"),
        ({"gate": {"confidence": 0.9, "baseline_margin": 0.1}}, "gate.baseline_margin was lowered"),
        ({"slices": ["shop"]}, "slices.shop.floors.recall was removed"),
        ({"seed": 5}, "seed changed from 0 to 5"),
        ({"split": {"test_size": 0.301}}, "split"),
        ({"floors": {"recall": 0.4, "f1": 0.3, "mcc": 0.1}}, None),
    ],
)
def test_a_weakened_gate_stands_under_the_verdict(project, base, change, line):
    keys = {
        "floors": {"recall": 0.3, "f1": 0.3},
        "ceilings": {"alert_rate": 0.5},
        "gate": {"confidence": 0.9},
        "slices": {"shop": {"floors": {"recall": 0.1}}},
        "split": {"test_size": 0.3},
    }
    project.judge(scores().assign(shop="a"), **keys).write(base)
    result = project.judge(base=base, **keys | change)
    assert [found.startswith(line) for found in result.base.weakened] == ([True] if line else [])
    assert ("The gate itself changed" in markdown.render(result).split("\n\n")[1]) is bool(line)


def test_a_base_about_another_label_is_refused(project, base):
    project.run(table()).write(base)
    assert "the base run is about" in project.refusal(
        table().rename(columns={"label": "churn"}), label="churn", base=base
    )
    assert "the base run is about" in project.refusal(table(), positive=0, base=base)


def test_cost_is_compared_at_todays_prices(project, base):
    project.judge(from_counts(90, 0, 10, 900), costs={"miss": 100, "false_alarm": 1}).write(base)
    keys = {"costs": {"miss": 10, "false_alarm": 1}, "gate": {"max_drop": {"cost": 0.1}}}
    result = project.judge(from_counts(50, 0, 50, 900), base=base, **keys)
    assert (result.base.changes["cost"].before, result.base.changes["cost"].after) == (0.1, 0.5)
    assert check(result, "drop.cost").passed is False


def test_a_base_without_the_value_fails_its_drop(project, base):
    project.run(scores().round().astype(int), predictions={"decision": "score"}).write(base)
    result = project.judge(scores(), base=base, gate={"max_drop": {"roc_auc": 0.01}})
    assert (result.passed, check(result, "drop.roc_auc").passed) == (False, False)


def test_a_new_key_of_the_spec_is_compared_without_being_listed():
    class Grown(Spec):
        cohort: str | None = None

    def settings(**keys):
        spec = Grown(dataset="data.csv", label="label", floors={"recall": 0.5}, **keys)
        return settings_of(Plan.of(spec, SpecFile("spec.yaml", Path(), {})), Roles("label"))

    assert weakened(settings(), settings(cohort="a")) == ["cohort was set to a"]
    assert weakened(settings(cohort="a"), settings(cohort="b")) == ["cohort changed from a to b"]
    assert weakened(settings(cohort="a"), settings()) == ["cohort was removed; it was a"]


def test_equal_labels_alone_do_not_make_the_same_rows(project, base):
    def by_label(seed):
        data = scores(seed=seed).sort_values(["label", "score"])
        return pd.concat([data[:800], data[-60:]])

    project.judge(by_label(0)).write(base)
    other = project.judge(by_label(1), base=base)
    assert (other.base.same_rows, other.base.paired) == (False, None)
    assert "only their labels are known to match" in repr(other)
    assert project.judge(by_label(0), base=base, threshold=0.3).base.same_rows


def test_a_challenger_that_misses_much_the_same_rows_is_on_the_same_rows(project, base):
    project.judge(scores()).write(base)
    assert project.judge(scores(shift=2.7), base=base).base.same_rows


def test_other_rows_stand_with_the_weakenings(project, base):
    project.judge(from_counts(50, 5, 20, 900)).write(base)
    assert project.judge(from_counts(50, 5, 1, 900), base=base).base.weakened == [
        "51 positive rows are judged, where the base run had 70",
        "the share of positives among the judged rows went from 7.2% to 5.3%",
        "the judged rows are not the base run's",
    ]


def test_so_do_slices_that_were_merged(project, base):
    data = scores().assign(shop=["a", "b", "c", "d"] * 250)
    keys = {"slices": {"shop": {"floors": {"recall": 0.1}}}}
    project.judge(data, **keys).write(base)
    merged = project.judge(data.replace({"shop": {"d": "a"}}), base=base, **keys)
    assert merged.base.weakened == ['slices of "shop" were merged or dropped: "d"']


def test_a_changed_threshold_or_column_is_named(project, base):
    project.judge(scores().assign(other=lambda frame: frame.score**2)).write(base)
    result = project.judge(base=base, predictions={"score": "other"}, threshold=0.2)
    summary = markdown.render(result)
    assert "The threshold went from 0.5 to 0.2." in summary
    assert 'changed from "score" to "other"' in summary
