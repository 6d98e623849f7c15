"""Small tables, and ways to run the gate on them."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
import yaml
from packaging.version import Version

import imbgate

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
COMMAND = [sys.executable, "-P", "-m", "imbgate"]


def since_scikit_learn(version, *values):
    """The parameters of a test, if they need more than the oldest scikit-learn that imbgate runs beside."""
    is_older = Version(sklearn.__version__) < Version(version)
    return pytest.param(*values, marks=pytest.mark.skipif(is_older, reason=f"needs scikit-learn {version}"))


def table(rows=600, share=0.12, seed=0, shift=2.0, columns=2):
    """Numeric features x1, x2, ..., of which the first two tell the classes apart."""
    rng = np.random.default_rng(seed)
    label = (rng.random(rows) < share).astype(int)
    values = rng.normal(size=(rows, columns)) + np.outer(
        label, ([shift, shift / 2] + [0] * columns)[:columns]
    )
    frame = pd.DataFrame(values.round(4), columns=[f"x{index + 1}" for index in range(columns)])
    return frame.assign(label=label)


def mixed(rows=600, seed=0):
    rng = np.random.default_rng(seed + 100)
    frame = table(rows, seed=seed)
    frame["colour"] = np.where(
        rng.random(rows) < 0.2 + 0.4 * frame.label, "red", rng.choice(["blue", "green"], rows)
    )
    frame["member"] = rng.random(rows) < 0.5
    frame["x2"] = frame.x2.mask(rng.random(rows) < 0.05)
    return frame


def with_sides(frame):
    return frame.assign(side=np.where(np.arange(len(frame)) % 3 == 0, "test", "train"))


def scores(rows=1000, share=0.1, seed=0, shift=3.0):
    rng = np.random.default_rng(seed)
    label = (rng.random(rows) < share).astype(int)
    odds = rng.normal(size=rows) - 2.5 + shift * label
    return pd.DataFrame({"label": label, "score": (1 / (1 + np.exp(-odds))).round(5)})


def from_counts(tp, fp, fn, tn):
    return pd.DataFrame(
        {"label": [1] * tp + [0] * fp + [1] * fn + [0] * tn, "score": [0.9] * (tp + fp) + [0.1] * (fn + tn)}
    )


class Project:
    """A folder with a dataset and a spec."""

    def __init__(self, folder):
        self.folder, self.out = folder, folder / "out"

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def spec(self, data=None, **keys):
        if data is not None:
            self.write("data.csv", data)
        keys = {"dataset": "data.csv", "label": "label", "floors": {"recall": 0.3}} | keys
        return self.write("spec.yaml", yaml.safe_dump(keys, sort_keys=False, allow_unicode=True))

    def run(self, data=None, base=None, **keys):
        return imbgate.run(self.spec(data, **keys), base)

    def judge(self, data=None, **keys):
        return self.run(data, **{"predictions": {"score": "score"}} | keys)

    def refusal(self, data=None, **keys):
        with pytest.raises(imbgate.InputError) as caught:
            self.run(data, **keys)
        return str(caught.value)

    def command(self, *arguments, **options):
        return subprocess.run(
            [*COMMAND, *map(str, arguments)],
            cwd=self.folder,
            capture_output=True,
            encoding="utf-8",
            **options,
        )


def gate(data, **keys):
    """`evaluate`, on a table that has `label` and `score`."""
    return imbgate.evaluate(data.label, data.score, **{"dataset": data, "floors": {"recall": 0.3}} | keys)


def check(result, name):
    (found,) = (check for check in result.checks if check.id == name)
    return found


def findings(result):
    return [(found.kind, found.columns, found.status) for check in result.checks for found in check.findings]


def value(result, metric, method=None):
    return result.methods[method or result.gated].metrics[metric].value


def counts(result, method=None):
    confusion = result.methods[method or result.gated].confusion
    return confusion.tp, confusion.fp, confusion.fn, confusion.tn


def tally_of(positive, flagged):
    positive, flagged = np.asarray(positive, bool), np.asarray(flagged, bool)
    return tuple(int((a & b).sum()) for b in (flagged, ~flagged) for a in (positive, ~positive))


def numbers(result):
    """What must not depend on how the data was saved."""
    methods = {
        name: (
            counts(result, name),
            [estimate.value and round(estimate.value, 7) for estimate in method.metrics.values()],
        )
        for name, method in result.methods.items()
    }
    return result.passed, sorted(result.classes.values()), len(result.features), methods
