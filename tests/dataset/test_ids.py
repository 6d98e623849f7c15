"""`id`: joins, pairing with a base run, the split, and errors.csv."""

import csv
import json

import numpy as np
import pandas as pd
import pytest
from support import counts, gate, numbers, scores, table

from imbgate.core.ids import Ids
from imbgate.dataset.ids import ABSENT, REPEATED, SortedIds

JOINED = {"id": "ref", "predictions": {"file": "scores.csv", "score": "score"}}


def with_ids(data):
    return data.assign(ref=[f"zq{number}x" for number in data.index])


def two_files(project, data, second=None):
    project.write(
        "scores.csv", (data if second is None else second)[["score", "ref"]].sample(frac=1, random_state=0)
    )
    return data.drop(columns="score")


def errors(folder):
    with (folder / "errors.csv").open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_an_ids_hash_is_the_released_one_whatever_its_neighbours():
    def hash_of(text):  # SplitMix64's finaliser over the words, last first
        state = 0
        for start in reversed(range(0, len(text), 8)):
            state ^= int.from_bytes(text[start : start + 8], "little")
            for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
                state = (state ^ state >> shift) * factor % 2**64
            state ^= state >> 31
        return state

    cells = [b"7", b"12345678", b"a-rather-longer-id-0001"]
    assert Ids.of(np.array(cells), frozenset()).hashes.tolist() == list(map(hash_of, cells))


@pytest.mark.parametrize("seed", range(10))
def test_the_join_agrees_with_a_dictionary(seed):
    rng = np.random.default_rng(seed)
    # Many differ only in their lowest bits, where the rows' numbers ride.
    pool = (rng.integers(0, 20, 400).astype(np.uint64) << np.uint64(59)) + rng.integers(0, 50, 400).astype(
        np.uint64
    )
    among, wanted = rng.choice(pool, 300), rng.permutation(np.unique(pool))
    expected = {}
    for row, key in enumerate(among.tolist()):
        expected[key] = REPEATED if key in expected else row
    found = SortedIds.of(among).rows_with(np.array_split(wanted, 3))
    assert found.tolist() == [expected.get(key, ABSENT) for key in wanted.tolist()]


@pytest.mark.parametrize(
    "spell", [str, float, " {} ".format, "'{}'".format, "{},0".format, "{:.9f}".format, "{:,}".format]
)
def test_a_second_file_gives_the_result_of_one(project, spell):
    data = scores().assign(ref=range(500, 1500))
    second = pd.concat([data, data.head(3).assign(ref=[-1, -2, -3])])
    result = project.run(two_files(project, data, second.assign(ref=second.ref.map(spell))), **JOINED)
    assert numbers(result) == numbers(gate(data))
    assert "Left out 3 predictions that no labelled row was joined to." in result.notes


def test_decisions_join_from_parquet_with_numbers_for_ids(project):
    data = scores().assign(ref=np.arange(1000) + 2**60)
    data.assign(flag=data.score >= 0.5)[::-1].to_parquet(project.folder / "flags.parquet")
    result = project.run(
        data[["ref", "label"]], id="ref", predictions={"file": "flags.parquet", "decision": "flag"}
    )
    assert counts(result) == counts(gate(data))


def test_no_row_is_lost_to_the_join(project):
    data = with_ids(scores())
    missed = data[(data.label == 1) & (data.score < 0.5)]
    refusal = project.refusal(
        two_files(project, data, pd.concat([data.drop(missed.index), data.head(2)])), **JOINED
    )
    assert (
        f"{len(missed)} judged rows have no prediction in this file, {len(missed)} of them positive"
        in refusal
    )
    assert "2 judged rows have more than one prediction" in refusal
    assert "zq" not in refusal


def test_parts_with_no_rows_or_no_labels_join_too(project):
    data = with_ids(scores())
    parts = [data[:400], data[:0], data[:5].assign(label="", ref=""), data[400:]]
    for number, part in enumerate(parts):
        project.write(f"labels/{number}.csv", part[["ref", "label"]])
        project.write(f"scores/{number}.csv", part[["ref", "score"]])
    result = project.run(dataset="labels", id="ref", predictions={"file": "scores", "score": "score"})
    assert counts(result) == counts(gate(data))


def test_a_bad_score_is_placed_in_its_own_file(project):
    data = with_ids(scores())
    data.loc[5, "score"] = 1.5
    assert "scores.csv, row" in project.refusal(two_files(project, data), **JOINED)
    assert "Add `id: COLUMN`" in project.refusal(predictions=JOINED["predictions"])


def test_the_label_and_the_id_are_no_predictions(project):
    project.write("data.csv", with_ids(scores()))
    for column, role in (("label", "label"), ("ref", "id")):
        assert f"is already `{role}`" in project.refusal(
            id="ref", predictions={"file": "data.csv", "decision": column}
        )


def test_training_rows_need_a_score_only_to_tune(project):
    data = with_ids(scores()).assign(day=range(1000))
    labels, split = two_files(project, data, data[600:]), {"time": "day", "from": 600, "gap": 50}
    assert counts(project.run(labels, split=split, **JOINED)) == counts(gate(data[600:]))
    assert "550 rows have no prediction" in project.refusal(split=split, threshold="f1", **JOINED)


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("zq2x", 'row 8 (line 9), column "ref": this row\'s id is repeated from data.csv, row 3'),
        (" ", 'row 8 (line 9), column "ref": this row has no id'),
        ("NULL", "this row has no id"),
        ("z" * 201, "at most 200 bytes"),
    ],
)
def test_a_bad_id_is_refused_without_being_shown(project, cell, words):
    data = with_ids(scores())
    data.loc[7, "ref"] = cell
    refusal = project.refusal(data, id="ref", predictions={"score": "score"})
    assert words in refusal
    assert "zq" not in refusal


def test_ids_that_differ_in_case_or_leading_zeros_are_distinct():
    data = scores(200)
    assert gate(data, id=["a", "A", "7", "007", "7.5", *range(1000, 1195)]).passed


def judged_ids(data, **keys):
    """With a threshold that flags every negative and no positive, errors.csv lists all the judged rows."""
    result = gate(data.assign(score=1 - data.label), id="ref", **keys)
    return set(result.id_data.errors["id"])


@pytest.mark.parametrize("split", [{"test_size": 0.3}, {"test_size": 0.3, "group": "card"}])
def test_a_random_split_follows_the_id(split):
    data = with_ids(scores(2100)).assign(card=np.arange(2100) // 2)
    before = judged_ids(data[:2000], split=split)
    assert judged_ids(data[:2000].sample(frac=1, random_state=1), split=split) == before
    assert len(before ^ (judged_ids(data, split=split) & set(data.ref[:2000]))) < 40
    assert len(before & judged_ids(data[:2000], split=split, seed=1)) < 250


def test_reordering_rows_changes_no_fitted_result(project):
    data, keys = with_ids(table(1500)), {"id": "ref", "methods": ["naive", "tuned_threshold"]}
    assert numbers(project.run(data, **keys)) == numbers(project.run(data[::-1], **keys))


@pytest.fixture
def changed(project):
    """A base run, and then the same rows in another order, with three positives lost and one gained."""
    data = with_ids(scores())
    gate(data, id="ref").write(project.out)
    caught, missed = (data.index[(data.label == 1) & own] for own in (data.score >= 0.5, data.score < 0.5))
    data.loc[caught[:3], "score"], data.loc[missed[0], "score"] = 0.1, 0.9
    data.loc[data.index[data.label == 0][0], "score"] = 0.99
    return data.sample(frac=1, random_state=0), caught, missed


def test_results_json_alone_pairs_equal_sets(project, changed):
    (project.out / "ids.npz").unlink()
    base = gate(changed[0], id="ref", base=project.out).base
    assert (base.same_rows, base.paired.newly_missed, base.paired.newly_caught) == (True, 3, 1)
    assert (base.positives_added, base.positives_removed) == (0, 0)
    other = gate(changed[0].drop(changed[2][1]), id="ref", base=project.out)
    assert (other.base.paired, other.base.positives_removed) == (None, None)
    assert "ids.npz" in repr(other)


def test_added_and_removed_positives_are_counted_and_errors_are_marked(project, changed):
    data, caught, missed = changed
    data = pd.concat([data.drop(missed[1:5]), pd.DataFrame({"label": [1], "score": [0.2], "ref": ["fresh"]})])
    result = gate(data, id="ref", base=project.out)
    base = result.base
    assert (base.same_rows, base.positives_added, base.positives_removed) == (False, 1, 4)
    assert (base.paired.newly_missed, base.paired.newly_caught) == (3, 1)

    result.write(project.folder / "now")
    listed = errors(project.folder / "now")
    assert {row["id"] for row in listed} == set(data.ref[(data.score >= 0.5) != (data.label == 1)])
    marks = {row["id"]: row["since_base"] for row in listed if row["since_base"]}
    top_alarm = next(row["id"] for row in listed if row["error"] == "false alarm")
    assert marks == {f"zq{row}x": "newly missed" for row in caught[:3]} | {
        "fresh": "new positive",
        top_alarm: "new false alarm",
    }


def test_the_same_labels_under_other_ids_are_other_rows(project, changed):
    base = gate(with_ids(scores()).assign(ref=range(1000)), id="ref", base=project.out).base
    assert (base.same_rows, base.paired, base.positives_added) == (False, None, scores().label.sum())


def test_a_base_from_before_the_id_is_paired_by_place(project):
    gate(scores()).write(project.out)
    assert gate(with_ids(scores()), id="ref", base=project.out).base.paired.newly_missed == 0


def test_no_uploaded_file_holds_an_id_and_the_next_run_removes_those_that_do(project):
    spec = project.spec(with_ids(scores()), id="ref", predictions={"score": "score"})
    done = project.command("run", spec, "--out", "out")
    assert {path.name for path in project.out.iterdir() if b"zq" in path.read_bytes()} <= {
        "errors.csv",
        "ids.npz",
    }
    assert "zq" not in done.stdout + done.stderr
    trace = json.loads((project.out / "results.json").read_bytes())["trace"]
    assert len(json.dumps(trace)) < 200
    assert errors(project.out)
    assert project.command("run", project.write("spec.yaml", "broken: ["), "--out", "out").returncode == 2
    assert not list(project.out.iterdir())


def test_a_users_own_errors_csv_is_never_lost(project):
    own = project.write("out/errors.csv", "id,error,label,note\n")
    np.savez(project.out / "ids.npz", false_positives=[1])
    gate(scores()).write(project.out)
    spec = project.spec(with_ids(scores()), id="ref", predictions={"score": "score"})
    assert "is not imbgate's" in project.command("run", spec, "--out", "out").stderr
    assert own.exists() and (project.out / "ids.npz").exists()


def test_errors_csv_runs_no_formula(project):
    cells = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "a;=1", "-5", "詐欺", 'x"y,z']
    labels = ["=bad"] * len(cells) + ["ok"] * 50
    data = pd.DataFrame({"label": labels, "score": 0.1, "ref": [*cells, *range(50)]})
    gate(data, id="ref").write(project.out)
    listed = errors(project.out)
    assert {row["id"] for row in listed} == {"'=1+1", "'+cmd", "'-2+3", "'@SUM(A1)", "a;'=1", *cells[5:]}
    assert {row["label"] for row in listed} == {"'=bad"}
