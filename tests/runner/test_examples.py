"""The examples, against answers that were computed without imbgate, and against released ones."""

import json
import shutil
import subprocess
import sys

import pytest
import yaml
from support import EXAMPLES, ROOT, check, counts, since_scikit_learn, value

import imbgate
from imbgate.spec.reference import reference

SHOWN = ("accuracy", "precision", "recall", "f1", "roc_auc", "average_precision")


def test_the_worked_example_gives_the_known_table(project):
    result = project.run(
        dataset=str(EXAMPLES / "worked/worked.csv"),
        label="fraud",
        split={"column": "split"},
        threshold={"objective": "f1", "tune_on": "in_sample"},
    )

    def row(method):
        return [value(result, metric, method) for metric in SHOWN]

    assert result.classes == {"0": 1893, "1": 107}
    assert (result.test.rows, result.test.positives, result.baseline_accuracy) == (600, 27, 0.955)
    assert counts(result, "naive") == (5, 2, 22, 571)
    assert row("naive") == pytest.approx([0.96, 0.7143, 0.1852, 0.2941, 0.9337, 0.4514], abs=1e-4)
    assert counts(result, "class_weight")[:2] in [(27, 107), (27, 108)]
    assert row("class_weight")[4:] == pytest.approx([0.9392, 0.3346], abs=1e-4)
    assert counts(result, "tuned_threshold")[:2] == (11, 18)
    assert row("tuned_threshold") == pytest.approx([0.9433, 0.3793, 0.4074, 0.3929, 0.9337, 0.4514], abs=1e-4)
    assert result.methods["tuned_threshold"].threshold == pytest.approx(0.253, abs=2e-3)
    assert [round(value(result, "brier", name), 3) for name in ("naive", "class_weight")] == [0.032, 0.133]
    for method, lowest in (("oversample", (0.81, 0.18, 0.96)), ("undersample", (0.77, 0.16, 0.92))):
        for found, low, high in zip(row(method), lowest, (0.85, 0.22, 1), strict=False):
            assert low <= found <= high
        assert 0.93 <= value(result, "roc_auc", method) <= 0.945


def test_the_naive_model_is_stopped_by_the_baseline(project):
    done = project.command("run", EXAMPLES / "worked/failing.yaml")
    results = json.loads((project.folder / "imbgate-report/results.json").read_text(encoding="utf-8"))
    assert done.returncode == 1
    assert {"id": "baseline", "passed": False}.items() <= results["checks"][2].items()
    assert "Accuracy 0.960 is level with the baseline" in done.stdout
    assert '"0" is over 90% of the rows' in done.stdout
    assert done.stdout.splitlines()[-2:] == [
        "FAIL: caught 5 of 27 fraud rows, with 2 false alarms",
        "Report: imbgate-report/report.html",
    ]


@pytest.mark.parametrize(
    "spec", ["worked/passing", "claims/built-in", "claims/factory", "claims/predictions"]
)
def test_an_example_passes(spec):
    imbgate.run(EXAMPLES / f"{spec}.yaml").assert_passed()


PINNED = yaml.safe_load((ROOT / "tests/stored/examples.yaml").read_text(encoding="utf-8"))


# The solver of that example's own regression stopped at another point before scikit-learn 1.4.
@pytest.mark.parametrize(
    "spec", [since_scikit_learn("1.4", spec) if spec == "claims/factory" else spec for spec in PINNED]
)
def test_an_example_gives_its_released_result(spec):
    result = imbgate.run(EXAMPLES / f"{spec}.yaml")
    assert {found.id: found.passed for found in result.checks} == PINNED[spec]["checks"]
    for method, pinned in PINNED[spec]["methods"].items():
        assert list(counts(result, method)) == pinned["confusion"]
        found = {metric: value(result, metric, method) for metric in pinned["metrics"]}
        assert found == pytest.approx(pinned["metrics"], abs=1e-4)


def test_the_saved_model_example_equals_its_factory(tmp_path):
    folder = shutil.copytree(EXAMPLES / "claims", tmp_path / "claims")
    subprocess.run([sys.executable, folder / "train.py"], check=True)
    saved = imbgate.run(folder / "saved.yaml")
    assert saved.passed
    assert check(saved, "leakage").passed
    assert counts(saved) == counts(imbgate.run(folder / "factory.yaml"))


def test_the_spec_reference_is_current():
    page = (ROOT / "docs/spec.md").read_text(encoding="utf-8")
    assert reference() in page, "paste in the output of `python -P -m imbgate.spec.reference`"
