"""What earlier releases stored still opens, and a damaged run is refused."""

import json

import pytest
from support import ROOT, scores, table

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
    for name, estimate in stored["methods"]["tuned_threshold"]["metrics"].items():
        assert result.base.changes[name].before == estimate["value"]
    assert (result.base.paired.newly_missed, result.base.paired.newly_caught) == (0, 0)
    assert (result.base.weakened, result.settings) == ([], stored["settings"])
    assert [found.id for found in result.checks] == [found["id"] for found in stored["checks"]]


def keys_of(then, now):
    """Without the keys that later releases added, at any depth."""
    if isinstance(then, dict):
        return {key: keys_of(value, now[key]) for key, value in then.items()}
    return [keys_of(*pair) for pair in zip(then, now, strict=True)] if isinstance(then, list) else now


@pytest.mark.parametrize("name", ["format-1", "format-1-fitted"])
def test_a_stored_run_opens_whole(name, tmp_path):
    stored = json.loads((ROOT / "tests/stored" / name / "results.json").read_bytes())
    result = imbgate.Result.from_dict(stored)
    assert keys_of(stored, result.to_dict()) == stored
    assert "PASS" in result.write(tmp_path).read_text(encoding="utf-8")


def test_a_stored_check_gets_the_fields_of_its_id():
    stored = json.loads((ROOT / "tests/stored/format-1-fitted/results.json").read_bytes())
    checks = {found.id: found for found in imbgate.Result.from_dict(stored).checks}
    sliced, ceiling = checks["slice.band=size=<=1.5.recall"], checks["ceiling.alert_rate"]
    assert (sliced.kind, sliced.slice.column, sliced.slice.value, sliced.metric) == (
        "slice",
        "band=size",
        "<=1.5",
        "recall",
    )
    assert (ceiling.kind, ceiling.slice, ceiling.metric) == ("ceiling", None, "alert_rate")


@pytest.mark.parametrize("damage", [None, [0.5], {"a": 1}])
def test_a_base_with_a_setting_that_has_no_value_is_refused(project, base, damage):
    stored = project.judge(scores()).to_dict()
    stored["settings"]["floors.recall"] = damage
    project.write("base/results.json", json.dumps(stored))
    refusal = project.refusal(base=base, predictions={"score": "score"})
    assert "`settings.floors.recall` has no usable value" in refusal
