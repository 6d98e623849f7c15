"""What earlier releases stored still opens, and a damaged run is refused."""

import json

import pytest
from support import ROOT, table

import imbgate


@pytest.fixture
def base(project):
    return project.folder / "base"


@pytest.mark.parametrize("content", [None, "", "[]", '{"format": 1}', '{"format": 99}'])
def test_an_unusable_base_is_refused(project, base, content):
    if content is not None:
        project.write("base/results.json", content)
    assert "results.json: " in project.refusal(table(), base=base)


def test_a_stored_run_of_format_1_still_opens():
    folder = ROOT / "tests/stored/format-1"
    stored = json.loads((folder / "results.json").read_bytes())
    result = imbgate.run(folder / "spec.yaml", base=folder)
    assert (
        result.base.changes["recall"].before
        == stored["methods"]["model"]["metrics"]["recall"]["value"]
        == 0.75
    )
    assert (result.base.paired.newly_missed, result.base.weakened) == (0, [])


def test_a_stored_run_of_a_fitted_model_with_slices_still_opens():
    folder = ROOT / "tests/stored/format-1-fitted"
    stored = json.loads((folder / "results.json").read_bytes())
    result = imbgate.run(folder / "spec.yaml", base=folder)
    assert {name: change.before for name, change in result.base.changes.items()} == {
        name: estimate["value"] for name, estimate in stored["methods"]["tuned_threshold"]["metrics"].items()
    }
    assert (result.base.paired.newly_missed, result.base.paired.newly_caught) == (0, 0)
    assert (result.base.weakened, result.settings) == ([], stored["settings"])
    assert [found.id for found in result.checks] == [found["id"] for found in stored["checks"]]
