"""The remedies for imbalance."""

import numpy as np
import pytest
from support import mixed, numbers, table, with_sides

from imbgate.core.table import Table, TextColumn
from imbgate.methods.registry import METHODS
from imbgate.methods.training_set import TrainingSet

SPLIT = {"column": "side"}


@pytest.mark.parametrize("columns", [["x1", "x2"], ["x1", "x2", "colour"], ["colour", "member"]])
def test_smote_balances_five_rare_rows_and_invents_no_category(columns):
    data = mixed(100)
    positive = np.arange(100) < 5
    data.loc[0, "x2"] = np.nan
    cells = {
        name: data[name].to_numpy() if name[0] == "x" else TextColumn.from_cells(map(str, data[name]))
        for name in columns
    }
    grown = METHODS["smote"].prepare(TrainingSet(Table(cells), positive))
    assert np.bincount(grown.positive).tolist() == [95, 95]
    made = grown.table.take(np.arange(100, 190))
    for name in columns:
        if name[0] == "x":
            assert (
                data[name][:5].min() - 1e-9
                <= np.nanmin(made[name])
                <= np.nanmax(made[name])
                <= data[name][:5].max() + 1e-9
            )
        else:
            assert set(made[name].counts()) <= set(map(str, data[name][:5]))


def test_smote_in_parts_makes_every_row_and_none_twice(monkeypatch):
    monkeypatch.setattr("imbgate.methods.smote._MOST_CELLS", 100)
    data = mixed(100)
    cells = {"x1": data.x1.to_numpy(), "colour": TextColumn.from_cells(map(str, data.colour))}
    grown = METHODS["smote"].prepare(TrainingSet(Table(cells), np.arange(100) < 7))
    assert len(np.unique(grown.table["x1"][100:])) == len(grown.table) - 100 == 86


def test_smote_with_one_rare_row_is_skipped(project):
    data = with_sides(table(shift=0)).assign(label=lambda frame: (frame.index % 30 == 0) | (frame.index == 1))
    keys = {"split": SPLIT, "methods": ["naive", "smote"]}
    assert "two rare rows" in project.run(data, gate={"method": "naive"}, **keys).skipped["smote"]
    assert "cannot be run" in project.refusal(gate={"method": "smote"}, **keys)


def test_rebalanced_scores_are_not_called_probabilities(project):
    methods = project.run(table(3000)).methods
    assert methods["naive"].calibration is None
    assert "cannot be read as probabilities" in methods["oversample"].calibration
    assert numbers(project.run(threshold=0.5))[3]["tuned_threshold"] == numbers(project.run())[3]["naive"]
