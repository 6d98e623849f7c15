"""A real Dask scheduler and two worker processes, on loopback."""

import logging
import socket
import sys

import joblib
import numpy as np
import pytest
from distributed import LocalCluster
from sklearn.linear_model import LogisticRegression
from support import mixed, numbers, scores, table, with_sides

import imbgate


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as running:
        yield {"dask": running.scheduler_address}


def in_parts(project, data):
    for number, rows in enumerate(np.array_split(np.arange(len(data)), 4)):
        project.write(f"parts/{number}.csv", data.iloc[rows])
    return {"dataset": "parts"}


def assert_same(project, engine, **keys):
    alone, spread = project.run(**keys).to_dict(), project.run(**keys, engine=engine).to_dict()
    assert spread == alone


def test_predictions(project, cluster):
    data = scores(8000).assign(region=["a", "b"] * 4000)
    assert_same(
        project,
        cluster,
        predictions={"score": "score"},
        slices=["region"],
        split={"test_size": 0.5},
        threshold="f1",
        **in_parts(project, data),
    )


def test_a_saved_model(project, cluster):
    data = with_sides(table(2000))
    joblib.dump(LogisticRegression().fit(data[["x1", "x2"]], data.label), project.folder / "model.joblib")
    assert_same(
        project, cluster, model={"file": "model.joblib"}, split={"column": "side"}, **in_parts(project, data)
    )


def test_weights_money_periods_entities_and_a_join(project, cluster):
    data = scores(8000).assign(ref=range(8000), w=np.arange(8000) % 4, card=np.arange(8000) // 3)
    data["when"] = np.datetime64("2026-01-01") + (np.arange(8000) % 30).astype("timedelta64[D]")
    project.write("scores.csv", data[["ref", "score"]][::-1])
    keys = {
        "id": "ref",
        "weight": "w",
        "entity": "card",
        "time": "when",
        "costs": {"miss": "card", "false_alarm": 1},
    }
    keys |= {"predictions": {"file": "scores.csv", "score": "score"}, "floors": {"precision@top=25/day": 0.1}}
    keys |= in_parts(project, data.drop(columns="score"))
    alone, spread = project.run(**keys), project.run(**keys, engine=cluster)
    assert (numbers(spread), spread.trace) == (numbers(alone), alone.trace)
    assert spread.id_data.errors == alone.id_data.errors


def test_gates_share_a_saved_model(project, cluster):
    data = with_sides(table(2000))
    joblib.dump(LogisticRegression().fit(data[["x1", "x2"]], data.label), project.folder / "model.joblib")
    keys = {"model": {"file": "model.joblib"}, "split": {"column": "side"}, **in_parts(project, data)}
    assert_same(project, cluster, gates={"rare": {}, "common": {"positive": 0}}, **keys)


def test_methods_and_folds(project, cluster):
    assert_same(project, cluster, split={"folds": 3}, **in_parts(project, mixed(1200)))


def test_a_bad_cell_on_a_worker_is_named(project, cluster):
    data = scores(4000).astype({"score": object})
    data.loc[3500, "score"] = "oops"
    refusal = project.refusal(engine=cluster, predictions={"score": "score"}, **in_parts(project, data))
    assert '3.csv, row 501 (line 502), column "score"' in refusal


def test_a_crash_on_a_worker_is_the_users(project, cluster):
    project.write(
        "train.py", "from sklearn.svm import SVC\nclass build(SVC):\n    def fit(self, X, y): 1 / 0"
    )
    with pytest.raises(imbgate.ModelError) as caught:
        project.run(table(), engine=cluster, model={"factory": "train.py:build"})
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


FATAL = """
import os, pathlib
from sklearn.linear_model import LogisticRegression

MARK = pathlib.Path(__file__).with_name("ended")
CLIENT = os.getpid()

class build(LogisticRegression):
    def fit(self, X, y):
        if os.getpid() != CLIENT and not MARK.exists():
            MARK.touch()
            os._exit(1)
        return super().fit(X, y)
"""


def test_a_worker_that_ends_mid_run_changes_nothing(project, cluster):
    project.write("train.py", FATAL)
    assert_same(project, cluster, model={"factory": "train.py:build"}, **in_parts(project, table(1200)))
    assert (project.folder / "ended").exists()


def test_the_command_starts_a_local_cluster(project):
    project.spec(engine="dask", predictions={"score": "score"}, **in_parts(project, scores()))
    done = project.command("run", "spec.yaml")
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr


def test_an_unreachable_scheduler_or_a_missing_extra(project, monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert "cannot reach" in project.refusal(
            table(), engine={"dask": f"tcp://127.0.0.1:{unused.getsockname()[1]}"}
        )
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert '"dask" extra' in project.refusal(engine="dask")
