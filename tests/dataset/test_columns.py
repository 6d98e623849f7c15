"""Which class is caught, and which columns are features."""

import numpy as np
import pandas as pd
import pytest
from support import check, counts, mixed, numbers, table, value, with_sides


@pytest.mark.parametrize(
    ("rare", "common"), [(0, 1), ("fraud", "ok"), ("yes", "no"), ("Severe", "None"), (True, False)]
)
def test_renaming_the_classes_changes_no_number(project, rare, common):
    data = table()
    expected = numbers(project.run(data))
    result = project.run(data.assign(label=np.where(data.label, rare, common)))
    assert numbers(result) == expected
    assert (result.positive, list(result.classes)) == ([str(rare)], [str(common), str(rare)])


def test_positive_matches_another_spelling(project):
    assert project.run(table().astype({"label": float}), positive=1).positive == ["1.0"]
    assert 'Its classes are "0.0" (' in project.refusal(positive="fraud")


def test_a_tie_or_many_classes_needs_positive(project):
    assert "`positive`" in project.refusal(table(10).assign(label=[0, 1] * 5))
    data = table().assign(label=lambda frame: frame.label * (1 + frame.index % 2))
    assert "`positive`" in project.refusal(data)
    assert numbers(project.run(positive=[1, 2]))[3] == numbers(project.run(table()))[3]


def test_a_label_that_is_no_class(project):
    assert "has only the class" in project.refusal(table().assign(label=0))
    assert "different values" in project.refusal(table(3000), label="x1")


def test_row_numbers_and_identifiers_are_left_out(project):
    rng = np.random.default_rng(0)
    data = table(shift=0).sort_values("label")
    extra = {
        "n": range(600),
        "rejoined": [*range(300)] * 2,
        "shuffled": rng.permutation(600),
        "customer_id": rng.choice(10**8, 600, replace=False),
        "code": [f"K{number}" for number in range(600)],
        "same": 7,
        "day": pd.date_range("2024-01-01", periods=30).repeat(20),
    }
    result = project.run(data.assign(**extra, salary=rng.choice(10**8, 600, replace=False)))
    assert result.features == ["x1", "x2", "salary"]
    assert set(result.left_out) == set(extra)
    assert all(f'"{name}"' in " ".join(result.notes) for name in extra)
    assert not result.passed
    assert project.run(features=["x1", "n"]).features == ["x1", "n"]


def test_features_ignore_and_positions(project):
    assert project.run(mixed(), ignore=[1, "COLOUR "]).features == ["x2", "member"]
    assert "is the label" in project.refusal(features=["x1", "label"])
    assert "no column is left" in project.refusal(table()[["label"]].assign(n=range(600)))


def test_categorical_reads_numbers_as_categories(project):
    data = table(shift=0).assign(
        code=lambda frame: np.where(frame.label & (frame.index % 10 > 0), 5, frame.index % 2 * 10)
    )
    assert value(project.run(data), "roc_auc") < 0.7
    assert value(project.run(categorical=["code"]), "roc_auc") > 0.9


def test_a_category_first_seen_in_the_test_rows(project):
    data = with_sides(mixed())
    data.loc[data.index % 6 == 0, "colour"] = "mauve"
    assert project.run(data, split={"column": "side"}).passed


def test_preprocessing_learns_nothing_from_noise(project):
    rng = np.random.default_rng(0)
    data = table(2000, share=0.05, shift=0, columns=5).assign(kind=rng.integers(0, 30, 2000).astype(str))
    result = project.run(data.assign(kind="k" + data.kind), floors={"recall": 0.5, "f1": 0.3})
    assert all(0.33 < value(result, "roc_auc", method) < 0.67 for method in result.methods)
    assert check(result, "floor.f1").passed is False


def test_a_text_column_of_very_many_values(project):
    data = table(120_000).assign(shop=lambda frame: "s" + (frame.index % 100_000).astype(str))
    result = project.run(data, methods=["class_weight"])
    assert "shop" in result.features
    assert sum(counts(result)) == 36_000
    assert any("100 commonest" in note for note in result.notes)


def test_extreme_numbers_do_not_break_a_fit(project):
    data = table()
    data.loc[[3, 4], "x2"] = [1e308, -1e308]
    assert value(project.run(data), "roc_auc") > 0.8


def test_true_and_1_are_one_class(project):
    data = table()
    spelt = np.where(data.index < 300, data.label.astype(str), data.label.astype(bool).astype(str))
    assert numbers(project.run(data.assign(label=spelt))) == numbers(project.run(data))


def test_a_no_that_is_only_just_the_rarer_class_needs_positive(project):
    data = table().assign(label=["yes"] * 330 + ["no"] * 270)
    assert "`positive`" in project.refusal(data)
    assert "label=no rows" in repr(project.run(positive="no"))


def test_codes_that_are_equal_as_numbers_stay_apart(project):
    data = table().assign(label=["250.1"] * 100 + ["250.10"] * 50 + ["0"] * 450)
    assert project.run(data, positive="250.10").classes == {"0": 450, "250.1": 100, "250.10": 50}
