"""A column's kind is guessed from its first rows, and held against all of them."""

import pytest
from support import counts, table, value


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
