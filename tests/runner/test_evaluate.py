"""`evaluate`, and the `Result` that Python callers get."""

import csv
import gc
import json
import os
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import threadpoolctl
from support import counts, from_counts, scores, table, tally_of

import imbgate

FLOORS = {"recall": 0.3}


@pytest.mark.parametrize("column", [list, np.asarray, pd.Series, lambda values: pl.Series(list(values))])
def test_evaluate_takes_any_kind_of_column(project, column):
    data = scores().assign(label=lambda frame: np.where(frame.label, "fraud", "ok"))
    assert (
        imbgate.evaluate(column(data.label), column(data.score), floors=FLOORS).methods
        == project.judge(data).methods
    )


@pytest.mark.parametrize(
    ("arguments", "keys", "message"),
    [
        (([0, 1, 0], [0.1, 0.2]), {}, "has 2 values, and y_true has 3"),
        (([0, 1, 0], [[0.1, 0.9]] * 3), {}, "the positive class's"),
        (([0, 1, 0], [0.1, None, 0.3]), {}, "index 1"),
        (([0, 1, 0], [0.1, 0.9, 0.3]), {"flors": {}}, 'Did you mean "floors"?'),
        (([0, 1, 0], [0.1, 0.9, 0.3]), {"slices": ["region"]}, 'no column "region"'),
        (([0, 1, 0], np.ma.masked_array([0.1, 0.9, 0.3], [0, 1, 0])), {}, "index 1"),
        (([0, 1, 0], [0.1, 0.9, 0.3]), {"ceilings": {"brier": True}}, "Write a number."),
        (([0, 1, 0],), {}, "exactly one"),
    ],
)
def test_evaluate_refuses(arguments, keys, message):
    with pytest.raises(imbgate.InputError) as caught:
        imbgate.evaluate(*arguments, floors=FLOORS, **keys)
    assert message in str(caught.value)


def test_a_result_in_a_test_suite_and_a_notebook(tmp_path, capsys):
    data = from_counts(2, 1, 18, 200)
    result = imbgate.evaluate(data.label, y_pred=(data.score > 0.5).astype(int), floors=FLOORS)
    with pytest.raises(AssertionError, match="caught 2 of 20"):
        result.assert_passed()
    assert not result
    assert result._repr_markdown_().startswith("## ❌ FAIL")
    assert result.write(tmp_path) == tmp_path / "report.html"
    assert imbgate.Result.from_dict(json.loads((tmp_path / "results.json").read_bytes())) == result
    assert capsys.readouterr() == ("", "")


def test_a_32_bit_score_at_the_threshold_is_flagged():
    given = np.array([0.7] * 12 + [0.1] * 40, dtype=np.float32)
    result = imbgate.evaluate([1] * 12 + [0] * 40, given, floors=FLOORS, threshold=0.7)
    assert counts(result) == (12, 0, 0, 40)


@pytest.mark.parametrize(
    "form",
    [
        lambda days: days.dt.tz_localize("Asia/Tokyo"),
        lambda days: days.dt.date,
        lambda days: days.astype(str),
    ],
)
def test_evaluate_splits_by_any_kind_of_time(form):
    data, days = scores(), pd.Series(pd.date_range("2020-01-01", periods=1000)[::-1])
    result = imbgate.evaluate(
        data.label, data.score, floors=FLOORS, split={"time": "day"}, dataset={"day": form(days)}
    )
    assert counts(result) == tally_of(data.label[:300], data.score[:300] >= 0.5)


def test_evaluate_slices_by_columns_with_blanks_and_infinities():
    data = scores().assign(shop=pd.array(["a", None] * 500), ratio=[np.inf, *range(999)])
    result = imbgate.evaluate(data.label, data.score, floors=FLOORS, slices=["shop", "ratio"], dataset=data)
    assert {found.value for found in result.slices["shop"]} == {"a", "(blank)"}
    assert sum(found.confusion.rows for found in result.slices["ratio"]) == 1000


def test_a_library_call_leaves_the_process_as_it_was(project):
    def state():
        pools = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
        return gc.get_threshold(), sys.getswitchinterval(), csv.field_size_limit(), dict(os.environ), pools

    spec = project.spec(table())
    imbgate.run(spec)  # loads the libraries, which have their own settings
    csv.field_size_limit(131_072)
    before = state()
    imbgate.run(spec).write(project.out)
    assert state() == before
    assert (gc.get_freeze_count(), "OPENBLAS_THREAD_TIMEOUT" in os.environ) == (0, False)
