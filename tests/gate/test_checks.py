"""Floors, the baseline, evidence and slices."""

import numpy as np
import pandas as pd
import pytest
from support import check, from_counts, scores, table


@pytest.mark.parametrize(
    ("caught", "of", "floor", "passed", "shown"),
    [(20, 30, 0.67, False, "0.667"), (40, 50, 0.8, True, "0.800"), (7999, 10_000, 0.8, False, "0.7999")],
)
def test_a_value_is_compared_unrounded(project, caught, of, floor, passed, shown):
    found = check(
        project.judge(from_counts(caught, 5, of - caught, 20_000), floors={"recall": floor}), "floor.recall"
    )
    assert found.passed is passed
    assert f"recall {shown} " in found.message


def test_a_ceiling(project):
    data = from_counts(20, 10, 0, 90)
    assert project.judge(data, ceilings={"false_positive_rate": 0.1}).passed
    assert not project.judge(ceilings={"false_positive_rate": 0.099}).passed


@pytest.mark.parametrize(
    ("cells", "gate", "passed"),
    [
        ((0, 0, 50, 950), {}, False),
        ((0, 0, 50, 950), {"baseline_margin": 0}, False),
        ((50, 950, 0, 0), {}, False),
        ((25, 475, 25, 475), {}, False),
        ((10, 0, 40, 950), {}, True),
        ((10, 1, 40, 949), {}, False),
        ((40, 40, 10, 910), {}, True),
        ((40, 40, 10, 910), {"accuracy_margin": 0.01}, False),
        ((20, 0, 0, 9980), {}, True),
    ],
)
def test_the_baseline(project, cells, gate, passed):
    assert (
        check(project.judge(from_counts(*cells), floors={"recall": 0}, gate=gate), "baseline").passed
        is passed
    )


def test_a_perfect_score_on_too_few_rows_fails(project):
    result = project.judge(from_counts(9, 0, 0, 100))
    assert (result.passed, check(result, "evidence").passed, result.advice.case) == (
        False,
        False,
        "too_few_positives",
    )
    assert project.judge(gate={"min_positives": 9}).passed


def regions():
    parts = {"north": (9, 3, 7, 200), "south": (13, 3, 3, 200), "": (12, 0, 0, 50), "tiny": (2, 0, 0, 30)}
    return pd.concat(from_counts(*cells).assign(region=name) for name, cells in parts.items())


def test_a_slice_fails_behind_a_good_average(project):
    result = project.judge(regions(), floors={"recall": 0.6}, slices={"region": {"floors": {"recall": 0.6}}})
    assert check(result, "floor.recall").passed and not result.passed
    assert [
        (found.value, found.passed, found.metrics["recall"].value) for found in result.slices["region"]
    ] == [
        ("north", False, 9 / 16),
        ("south", True, 13 / 16),
        ("(blank)", True, 1),
        ("tiny", None, 1),
    ]
    assert check(result, "slice.region=north.recall").passed is False
    assert check(result, "slice.region=tiny.recall").passed is None
    assert project.judge(slices=["region"]).passed


def test_a_gated_column_with_no_judged_slice_fails(project):
    result = project.judge(
        scores().assign(shop=[f"s{n % 40}" for n in range(1000)]), slices={"shop": {"floors": {"recall": 0}}}
    )
    assert check(result, "slice.shop").passed is False


def test_numbers_are_cut_into_ranges(project):
    data = scores(3000).assign(age=np.arange(3000) % 70 + 18.0, children=np.arange(3000) % 3)
    data.loc[:99, "age"] = np.nan
    slices = project.judge(data, slices=["age", "children"]).slices
    assert sorted(found.value for found in slices["children"]) == ["0", "1", "2"]
    assert sum(found.confusion.rows for found in slices["age"]) == 3000
    lowest = next(found for found in slices["age"] if found.value.startswith("under"))
    assert lowest.confusion.rows == (data.age < float(lowest.value.split()[1])).sum()


def test_a_slice_column_need_not_be_a_feature_but_must_be_coarse(project):
    result = project.run(table().assign(region=["N", "n ", "S"] * 200), ignore=["region"], slices=["region"])
    assert (result.features, len(result.slices["region"])) == (["x1", "x2"], 2)
    data = scores().assign(customer=[f"c{n}" for n in range(1000)])
    assert "over 500 values" in project.refusal(data, predictions={"score": "score"}, slices=["customer"])


def test_a_value_that_most_rows_share_does_not_swallow_the_rest(project):
    data = scores(4000).assign(refund=lambda frame: np.where(frame.index % 10 == 0, frame.index + 1.5, 0))
    data.loc[(data.refund > 0) & (data.label == 1), "score"] = 0.01
    result = project.judge(data, slices={"refund": {"floors": {"recall": 0.3}}})
    assert check(result, "floor.recall").passed and not result.passed
    assert result.slices["refund"][0].confusion.rows <= 400


def test_identifiers_are_not_printed_as_slices(project):
    data = scores(400).assign(email=[f"user{n}@example.com" for n in range(400)])
    assert "identifies the rows" in project.refusal(data, predictions={"score": "score"}, slices=["email"])


def test_the_baseline_is_worded_as_balanced_accuracy(project):
    # Recall is 5 / 27 and specificity 571 / 573, and their mean is 0.5908.
    message = check(project.judge(from_counts(5, 2, 22, 571)), "baseline").message
    assert message.endswith("Balanced accuracy is 0.591. Guessing scores 0.5, and the gate needs 0.6")


def test_a_check_is_stored_with_the_fields_of_its_id(project):
    result = project.judge(regions(), slices={"region": {"floors": {"recall": 0.6}}})
    (stored,) = (found for found in result.to_dict()["checks"] if found["id"] == "slice.region=north.recall")
    assert (stored["kind"], stored["slice"], stored["metric"]) == (
        "slice",
        {"column": "region", "value": "north"},
        "recall",
    )
