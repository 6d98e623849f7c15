"""`imbgate init` writes a spec that runs."""

import numpy as np
import pandas as pd
import pytest
import yaml
from support import mixed, scores, table, with_sides

import imbgate
from imbgate.cli.init import spec_for


def test_init_and_run_are_all_that_a_new_user_needs(project):
    project.write("my claims.csv", mixed(1500).rename(columns={"label": "Is Fraud?"}))
    project.write("spec.yaml", project.command("init", "my claims.csv").stdout)
    assert project.command("run", "spec.yaml").returncode == 0


def initial(project, data, label=None):
    text = spec_for(str(project.write("data.csv", data)), label)
    return text, yaml.safe_load(text), imbgate.run(project.write("spec.yaml", text))


def test_init_points_out_the_columns_that_matter(project):
    data = (
        table()
        .sort_values("label")
        .assign(
            row=range(600), patient=np.arange(600) * 7 % 150, seen=pd.date_range("2024-01-01", periods=600)
        )
    )
    text, keys, _ = initial(project, data)
    assert keys["label"] == "label"
    for hint in (
        "is the baseline",
        '"row" (numbers the rows)',
        "# split: {group: patient}",
        "# split: {time: seen}",
    ):
        assert hint in text


def test_init_notices_predictions(project):
    assert initial(project, scores())[1]["predictions"] == {"score": "score"}


def test_init_copes_with_few_positives_many_classes_and_a_stray_cell(project):
    data = table(300).assign(label=[3] * 15 + [1] * 140 + [2] * 145).astype({"x2": object})
    data.loc[7, "x2"] = "oops"
    text, keys, _ = initial(project, data.rename(columns={"label": "é: #1"}), "é: #1")
    assert keys["ignore"] == ["x2"] and '"oops" is not a number' in text
    assert initial(project, table(200))[2].test.rows == 200


@pytest.mark.parametrize("data", [scores, table])
def test_init_uses_a_column_of_train_and_test(project, data):
    _, keys, result = initial(project, with_sides(data(900)))
    assert (keys["split"], result.test.rows) == ({"column": "side"}, 300)
