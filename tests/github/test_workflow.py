"""What a plain `imbgate run` adds to a job under GitHub Actions."""

import os
import re
from xml.etree import ElementTree

from support import from_counts, scores, table

from imbgate.report import markdown

SCORED = {"predictions": {"score": "score"}}


def plain_run(project):
    env = os.environ | {
        "GITHUB_ACTIONS": "true",
        "GITHUB_WORKSPACE": str(project.folder.parent),
        "GITHUB_STEP_SUMMARY": "summary",
    }
    done = project.command("run", "spec.yaml", "--out", "out", env=env)
    return (done.stdout + done.stderr).splitlines(), (project.folder / "summary").read_text(encoding="utf-8")


def test_a_plain_run_annotates_the_specs_lines(project):
    project.write("summary", "earlier step\n")
    project.spec(scores(), floors={"f1": 0.1, "recall": 0.99}, **SCORED)
    log, summary = plain_run(project)
    (annotation,) = (line for line in log if line.startswith("::"))
    assert annotation.startswith(
        f"::error title=imbgate floor.recall,file={project.folder.name}/spec.yaml,line=5::recall"
    )
    assert "(95%25 interval" in annotation
    assert summary.startswith("earlier step\n## ❌ FAIL")

    project.spec(floors={"recal": 0.5})
    log, summary = plain_run(project)
    assert "line=4::" in log[0] and "could not run" in summary


def test_no_name_becomes_a_command_a_mention_or_markup(project):
    name = "x\n::add-mask::1 ##[error]@team #12 <img src=x> [a](b) |\x1b\x07"
    data = (
        from_counts(12, 5, 12, 200)
        .replace({"label": {1: name, 0: "ok"}})
        .assign(**{"::stop-commands::a": name})
    )
    project.spec(data, name=name, slices={"::stop-commands::a": {"floors": {"recall": 0.9}}}, **SCORED)
    log, summary = plain_run(project)
    assert [line[:8] for line in log if line.lstrip().startswith("::")] == ["::error "]
    assert not any("##[" in line or "\x1b" in line for line in log)
    assert not re.search(r"@team|#12|<img|[^\\]\[a\]", summary)
    assert ElementTree.parse(project.out / "junit.xml").find(".//failure") is not None


def test_ordinary_names_stay_readable_in_markdown():
    assert markdown.text("tuned_threshold: 5 of 27 (<=50K)") == "tuned_threshold: 5 of 27 (&lt;=50K)"


def test_what_a_model_prints_is_not_obeyed(project):
    source = """
import sys
from sklearn.linear_model import LogisticRegression

def build():
    print("::error::out", end="")
    print("##[error]err", file=sys.stderr)
    return LogisticRegression()
"""
    project.write("train.py", source)
    project.spec(table(), model={"factory": "train.py:build"}, methods=["naive"], floors={"recall": 1})
    done = project.command("run", "spec.yaml", env=os.environ | {"GITHUB_ACTIONS": "true"})
    stop, rest = done.stdout.split("\n", 1)
    stopped, resumed = rest.split(f"\n::{stop.removeprefix('::stop-commands::')}::\n")
    assert "::error::out" in stopped and "##[error]err" in stopped and "##[" not in done.stderr
    assert resumed.startswith("::error title=imbgate floor.recall")
