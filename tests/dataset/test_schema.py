"""A column's kind is guessed from its first rows, and held against all of them."""

import pytest
from support import counts, from_counts, numbers, table, value

from imbgate.dataset.reader import Reader


@pytest.mark.parametrize("late", ["1,0.7\n0,0.4\n", '1,"0,7"\n0,40%\n', "1,0.7\r\n\r\n0,0.4\r\n"])
def test_types_do_not_come_from_the_first_rows(project, late):
    result = project.judge("label,score\n" + "0,0\n" * 130_000 + late)
    assert counts(result) == (1, 0, 0, 130_001)
    assert value(result, "brier") == pytest.approx((0.3**2 + 0.4**2) / 130_002)


def test_late_surprises_in_a_long_file(project):
    data = table(12_000).assign(note="")
    data.loc[11_000:, "note"] = ["café", "tea"] * 500
    result = project.run(data.to_csv(index=False).encode("cp1252"), methods=["naive"])
    assert (result.features, sum(result.classes.values())) == (["x1", "x2", "note"], 12_000)
    data["x2"] = data.x2.astype(object).mask(data.index == 9000, "oops")
    assert 'row 9001 (line 9002), column "x2"' in project.refusal(data)


def test_words_in_the_first_rows_do_not_make_categories_of_numbers(project):
    data = table(9000)
    data["x2"] = data.x2.astype(object).mask(data.index < 2500, "pending")
    assert '"pending" is not a number' in project.refusal(data)


def test_a_scale_with_a_word_is_categories(project):
    assert "children" in project.run(table().assign(children=["0", "1", "2", "3+"] * 150)).features


@pytest.mark.parametrize("filler", ["-", "#DIV/0!"])
def test_fillers_in_most_cells_do_not_make_categories_of_numbers(project, filler):
    data = table().assign(rate=[filler, filler, 0.5, filler, 0.25, filler] * 100)
    assert f'"{filler}" is not a number' in project.refusal(data)


def with_late_cells(cell):
    """20 columns of whole numbers, each with this cell in another late row."""
    data = table(9000, columns=20).map(lambda number: round(100 * number)).astype(object)
    for column in range(20):
        data.iloc[8990 - 300 * column, column] = cell
    return data.assign(label=table(9000).label)


def test_all_wrong_guesses_are_widened_in_one_step(project, monkeypatch):
    expected = numbers(project.run(with_late_cells(1200.5), methods=["naive"]))
    passes, read = [], Reader.__call__
    monkeypatch.setattr(Reader, "__call__", lambda self, part: passes.append(part) or read(self, part))
    assert numbers(project.run(with_late_cells("1,200.5"), methods=["naive"])) == expected
    assert len(passes) == 2


def test_bad_cells_of_several_columns_are_reported_together(project):
    data = table(9000).astype(object)
    data.loc[8000, "x1"], data.loc[40, "x2"] = "oops", "inf"
    first, second = sorted(project.refusal(data).splitlines())
    assert 'row 41 (line 42), column "x2": "inf" is infinite' in first
    assert 'row 8001 (line 8002), column "x1": "oops" is not a number' in second


def test_a_bad_cell_in_a_row_without_a_label_is_passed_over(project):
    data = table(9000).astype(object)
    data.loc[8000, ["x1", "label"]] = ["oops", ""]
    assert sum(project.run(data, methods=["naive"]).classes.values()) == 8999


def raw_scores(odd_row):
    """Every score is between 1 and 2, with three decimals. One cell of another column has a decimal comma."""
    data = from_counts(300, 0, 0, 2700).replace({"score": {0.9: 1.456, 0.1: 1.001}}).assign(size="1")
    data.loc[odd_row, "size"] = "0,5"
    return data


RAW = {"predictions": {"score": "score", "scale": "raw"}, "threshold": 1.2, "slices": ["size"]}


def test_a_late_cell_does_not_change_how_another_column_is_read(project):
    assert counts(project.run(raw_scores(odd_row=2900), **RAW)) == (300, 0, 0, 2700)


def test_another_columns_comma_does_not_overrule_a_comma_separated_file(project):
    assert '"1.456" could have a decimal mark or a thousands' in project.refusal(raw_scores(odd_row=5), **RAW)
    assert counts(project.run(**RAW | {"slices": []}, dataset={"path": "data.csv", "decimal": "."})) == (
        300,
        0,
        0,
        2700,
    )


def test_decimals_that_turn_to_words_reach_a_users_model_as_text(project):
    project.write("train.py", "from sklearn.linear_model import LogisticRegression as build")
    data = table(6000).assign(state=["0.5", "1.5"] * 1500 + ["pending"] * 3000)
    keys = {"model": {"factory": "train.py:build"}, "methods": ["naive"]}
    assert numbers(project.run(data, **keys)) == numbers(project.run(categorical=["state"], **keys))
