"""The command: exit codes, the output folder, signals and `validate`."""

import json
import os
import resource
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import COMMAND, from_counts, scores, table

import imbgate

OUTPUTS = ["junit.xml", "report.html", "results.json", "summary.md"]
SCORED = {"predictions": {"score": "score"}}
RUN = ("run", "spec.yaml", "--out", "out")


def left_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def stale(project):
    for name in [*OUTPUTS, "mine.txt"]:
        project.write(f"out/{name}", "earlier")
    return project


def test_a_pass_and_a_failure_write_every_output(stale):
    for floor, code in ((0.5, 0), (0.99, 1)):
        stale.spec(scores(), floors={"recall": floor}, **SCORED)
        done = stale.command(*RUN)
        assert (done.returncode, left_in(stale.out)) == (code, sorted([*OUTPUTS, "mine.txt"]))
        results = json.loads((stale.out / "results.json").read_bytes(), parse_constant=pytest.fail)
        assert (results["format"], results["passed"], results["gated"]) == (1, not code, "model")
        suite = ElementTree.parse(stale.out / "junit.xml").find("testsuite")
        assert (suite.get("tests"), suite.get("failures"), suite.get("skipped")) == ("4", str(code), "1")
    assert suite.find("testcase/failure").text == results["checks"][0]["message"]
    assert all(str(stale.folder) not in (stale.out / name).read_text(encoding="utf-8") for name in OUTPUTS)


@pytest.mark.parametrize(
    "arguments",
    [RUN, ("run", "gone.yaml", "--out", "out"), (*RUN, "--bogus"), (*RUN, "--base"), ("run", "--out", "out")],
)
def test_a_mistake_leaves_no_earlier_verdict(stale, arguments):
    stale.spec(table(), label="lable")
    done = stale.command(*arguments)
    assert (done.returncode, left_in(stale.out)) == (2, ["mine.txt"])
    assert done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("open('gone')", "FileNotFoundError"),
    ],
)
def test_a_crash_shows_the_users_traceback(stale, line, shown):
    stale.write("train.py", f"def build():\n    {line}\n")
    stale.spec(table(), model={"factory": "train.py:build"})
    done = stale.command(*RUN)
    assert (done.returncode, left_in(stale.out)) == (3, ["mine.txt"])
    assert 'train.py", line 2' in done.stderr and shown in done.stderr


def test_a_full_disk_leaves_nothing(stale):
    stale.spec(scores(), **SCORED)
    done = stale.command(*RUN, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)))
    assert (done.returncode, left_in(stale.out)) == (2, ["mine.txt"])
    assert "cannot write the outputs" in done.stderr


def test_an_out_that_is_a_file(project):
    project.spec(scores(), **SCORED)
    done = project.command("run", "spec.yaml", "--out", "data.csv")
    assert done.returncode == 2 and "cannot write the outputs" in done.stderr


def test_the_base_and_the_inputs_are_never_overwritten(stale):
    stale.spec(scores(), **SCORED)
    assert stale.command(*RUN, "--base", "./out").returncode == 2
    stale.spec(dataset="out/results.json", flors=1)
    assert "would replace an input" in stale.command(*RUN).stderr
    stale.spec(dataset="out/*.json")
    assert "would replace an input" in stale.command(*RUN).stderr
    assert (stale.out / "results.json").read_text() == "earlier"


def test_python_does_not_overwrite_an_input_either(project):
    project.write("results.json", scores().to_json(orient="records"))
    with pytest.raises(imbgate.InputError, match="would replace an input"):
        project.judge(dataset="results.json").write(project.folder)


def test_an_ascii_locale(project):
    project.write("données.csv", from_counts(20, 5, 5, 200).replace({"label": {1: "詐欺", 0: "<=50K"}}))
    project.spec(dataset="données.csv", **SCORED)
    done = project.command(
        *RUN, env=os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    )
    assert done.returncode == 0, done.stderr
    assert "25 詐欺 rows" in (project.out / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("arguments", [["--help"], ["run", "spec.yaml"]])
def test_help_and_mistakes_load_no_heavy_library(project, arguments):
    project.spec(flors=1)
    loaded = project.command(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "click" in loaded
    assert not any(name in loaded for name in ("numpy", "duckdb", "sklearn", "matplotlib"))


def test_validate_loads_no_code(project):
    project.write("train.py", "raise SystemExit(9)")
    project.write("model.joblib", "not a model")
    for keys in (
        {"model": {"factory": "train.py:build"}},
        {"model": {"file": "model.joblib"}, "split": "none"},
    ):
        project.spec(table(), **keys)
        done = project.command("validate", "spec.yaml")
        assert (done.returncode, "600 rows" in done.stdout) == (0, True)
    project.spec(ignore=["x3"])
    assert project.command("validate", "spec.yaml").returncode == 2


def test_a_spec_of_endless_brackets_is_refused(project):
    project.write("spec.yaml", "name: " + "[" * 200_000)
    assert "nested at most" in project.command(*RUN, timeout=50).stderr


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(
    "redirection", [">&-", "2>&-", "<&- >&- 2>&-", ">/dev/full 2>/dev/full", "> >(true)"]
)
@pytest.mark.parametrize(("floor", "code"), [(0.5, 0), (80, 2)])
def test_a_closed_stream_changes_no_exit_code(project, floor, code, redirection, unbuffered):
    project.spec(scores(), floors={"recall": floor}, **SCORED)
    done = subprocess.run(
        ["bash", "-c", f'exec "$@" {redirection}', "bash", *COMMAND, *RUN],
        cwd=project.folder,
        env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
    )
    assert (done.returncode, (project.out / "results.json").exists()) == (code, code == 0)


def test_what_a_model_writes_to_a_closed_stream_goes_nowhere(project):
    source = "import os\nfrom sklearn.linear_model import LogisticRegression as build\n"
    project.write("train.py", source + "print('noise')\nos.write(1, b'noise')\nos.write(2, b'noise')")
    project.spec(table(), model={"factory": "train.py:build"}, methods=["naive"], floors={"recall": 1})
    done = subprocess.run(["bash", "-c", 'exec "$@" >&- 2>&-', "bash", *COMMAND, *RUN], cwd=project.folder)
    assert (done.returncode, left_in(project.out)) == (1, OUTPUTS)


def test_a_spec_that_could_not_be_printed_is_an_error(project):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*COMMAND, "init", project.write("data.csv", table())], stdout=full)
    assert done.returncode == 2


def test_no_output_holds_the_absolute_path_of_a_model(project):
    source = project.write("train.py", "from sklearn.linear_model import LogisticRegression as build")
    project.run(table(), model={"factory": f"{source}:build"}, methods=["naive"]).write(project.out)
    assert all(
        str(project.folder) not in (project.out / name).read_text(encoding="utf-8") for name in OUTPUTS
    )
