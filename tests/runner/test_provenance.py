"""The record names what was judged."""

import subprocess
from hashlib import sha256

import joblib
import lightgbm
import pytest
from support import scores, table

import imbgate
from imbgate.core.stamps import Stamp

FACTORY = """
from pathlib import Path
from sklearn.linear_model import LogisticRegression

def build():
    {}
    return LogisticRegression()
"""
KEYS = {"model": {"factory": "train.py:build"}, "methods": ["naive"]}


def digest(path):
    return sha256(path.read_bytes()).hexdigest()


def test_a_saved_models_hash_and_library(project):
    training, path = table(700, seed=1), project.folder / "model.joblib"
    joblib.dump(
        lightgbm.LGBMClassifier(verbose=-1, n_jobs=1).fit(training[["x1", "x2"]], training.label), path
    )
    found = project.run(table(), model={"file": path.name}, split="none").provenance
    assert (found.model_sha256, found.versions["lightgbm"]) == (digest(path), lightgbm.__version__)


def test_the_hashes_are_of_what_was_read_even_if_the_model_then_writes_to_it(project):
    code = project.write(
        "train.py", FACTORY.format("Path(__file__).with_name('data.csv').write_text('gone')")
    )
    read = digest(project.write("data.csv", table()))
    found = project.run(**KEYS).provenance
    assert (found.data_sha256, found.model_sha256) == (read, digest(code))


def test_a_file_that_changes_while_it_is_read_is_refused(project):
    stamp = Stamp.of(project.write("data.csv", "a\n1\n"))
    project.write("data.csv", "a\n1\n2\n")
    with pytest.raises(imbgate.InputError, match="changed while it was read"):
        stamp.sha256()


def test_uncommitted_changes(project):
    def git(*arguments):
        settings = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *settings, *arguments], cwd=project.folder, check=True, capture_output=True)

    assert project.judge(scores()).provenance.uncommitted_changes is None
    for arguments in (["init"], ["add", "data.csv"], ["commit", "-m", "data"]):
        git(*arguments)
    assert project.judge().provenance.uncommitted_changes is True
    git("add", "spec.yaml")
    git("commit", "-m", "spec")
    project.judge().write(project.out)
    assert project.judge().provenance.uncommitted_changes is False
    changed = project.judge(scores(seed=1))
    assert "with uncommitted changes" in changed.write(project.out).read_text(encoding="utf-8")
