"""Every feature at one size and at ten times that: python benchmarks/features.py [FOLDER [WORD...]]

With words, only the jobs whose titles hold one are run. The command's time includes starting up and the
report. Python's is that of `imbgate.run` in a process that has already imported what it needs.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import duckdb
import joblib
import lightgbm
from inputs import SCORES, features, labelled, predictions, spec, uniform, write
from measure import IMBGATE, side_by_side
from sklearn.ensemble import HistGradientBoostingClassifier

import imbgate

FACTORY = """
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

def build():
    return make_pipeline(StandardScaler(), LogisticRegression())
"""
FUNCTION = """
from pathlib import Path
import joblib

model = joblib.load(Path(__file__).with_name("model.joblib"))

def score(rows):
    return model.predict_proba(rows)[:, 1]
"""


class Job(NamedTuple):
    rows: int
    query: Callable[[int], str]
    keys: str = ""
    file: str = "csv"
    compared: bool = False


def word(name: str, values: int, stream: int) -> str:
    return f", '{name[0]}' || floor({values} * {uniform(stream)} ** 2)::INT AS {name}"


def table(extra: str = "", share: float = 0.02) -> Callable[[int], str]:
    return lambda rows: features(rows, 20, share, extra)


def scores(extra: str = "", share: float = 0.01) -> Callable[[int], str]:
    return lambda rows: predictions(rows, share, extra=extra)


def messages(rows: int) -> str:
    """Twelve words each. A positive row's are drawn from a somewhat different range."""
    words = ", ".join(f"'w' || floor(5000 * {uniform(n)} ** 2 + 300 * label)::INT" for n in range(1, 13))
    return f"SELECT label, concat_ws(' ', {words}) AS message FROM {labelled(rows, 0.1)}"


def copied(rows: int) -> str:
    return f"FROM ({table()(rows)}), range(3) AS t(copy) SELECT * EXCLUDE copy WHERE label = 1 OR copy = 0"


GROUP, SIDE = ", 'p' || row // 5 AS patient", ", if(row % 3 = 0, 'test', 'train') AS side"
WHEN = ", TIMESTAMP '2024-01-01' + to_seconds(row * 37) AS seen"
WORDS = "".join(word(f"text{n}", values, n) for n, values in enumerate((3, 8, 20, 50, 400, 5000), start=1))
JOBS = {
    "20 numeric columns": Job(50_000, table()),
    "Six text columns more": Job(50_000, table(WORDS)),
    "1,000 columns": Job(3000, lambda rows: features(rows, 1000, 0.05)),
    "30% positives": Job(50_000, table(share=0.3)),
    "Random forest": Job(2000, table(share=0.05), "model: random_forest"),
    "Gradient boosting": Job(20_000, table(), "model: gradient_boosting"),
    "A factory": Job(50_000, table(), "model: {factory: train.py:build}"),
    "A saved model": Job(100_000, table(SIDE), "model: {file: model.joblib}\nsplit: {column: side}"),
    "LightGBM's file": Job(100_000, table(SIDE), "model: {file: model.txt}\nsplit: {column: side}"),
    "A function": Job(100_000, table(SIDE), "model: {predict: score.py:score}\nsplit: {column: side}"),
    "Free text": Job(20_000, messages),
    "Group split": Job(50_000, table(GROUP), "split: {group: patient}"),
    "Time split": Job(50_000, table(WHEN), "split: {time: seen}"),
    "Five folds": Job(50_000, table(), "split: {folds: 5}"),
    "Copied rows, for leakage": Job(20_000, copied, "model: gradient_boosting\nmethods: naive"),
    "SMOTE": Job(50_000, table(), "methods: smote"),
    "SMOTE with text": Job(10_000, table(WORDS), "methods: smote"),
    "A workbook": Job(5000, table(share=0.05), file="xlsx"),
    "Semicolons, decimal commas": Job(50_000, table(), file="txt"),
    "JSON Lines": Job(50_000, table(), file="jsonl"),
    "Predictions": Job(500_000, scores(), SCORES),
    "Predictions, 30% positives": Job(500_000, scores(share=0.3), SCORES),
    "Predictions, tied": Job(
        500_000, lambda n: f"SELECT label, round(score, 1) score FROM ({scores()(n)})", SCORES
    ),
    "Predictions, two slices": Job(
        500_000, scores(word("shop", 200, 1) + ", row % 70 AS age"), SCORES + "slices: [shop, age]"
    ),
    "Predictions, group split": Job(500_000, scores(GROUP), SCORES + "split: {group: patient}"),
    "Predictions, time split": Job(500_000, scores(WHEN), SCORES + "split: {time: seen}\nthreshold: f1"),
    "Predictions, `--base`": Job(500_000, scores(), SCORES, compared=True),
}


def save(query: str, path: Path) -> Path:
    if path.suffix == ".txt":
        commas = f"SELECT replace(COLUMNS(*)::VARCHAR, '.', ',') FROM ({query})"
        return write(commas, path, "(FORMAT csv, DELIMITER ';')")
    if path.suffix != ".xlsx":
        return write(query, path)
    if not path.exists():
        duckdb.sql(query).df().to_excel(path, index=False)
    return path


def measure(job: Job, data: Path) -> list[str]:
    path, out, base = spec(data, job.keys), data.parent / "out", None
    if job.compared:
        base = imbgate.run(path).write(data.parent / "base").parent
    (command,) = side_by_side([[IMBGATE, "run", path, "--out", out, *(["--base", base] if base else [])]], 1)
    times = []
    for _ in range(2):
        start = time.perf_counter()
        imbgate.run(path, base)
        times.append(time.perf_counter() - start)
    return [f"{command.seconds:.1f}", f"{min(times):.2f}", f"{command.megabytes:,.0f}"]


def main(folder: Path, words: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "train.py").write_text(FACTORY)
    (folder / "score.py").write_text(FUNCTION)
    rows = duckdb.sql(table()(20_000)).df()
    labels = rows.pop("label")
    joblib.dump(HistGradientBoostingClassifier(random_state=0).fit(rows, labels), folder / "model.joblib")
    lightgbm.LGBMClassifier(verbose=-1).fit(rows, labels).booster_.save_model(folder / "model.txt")
    print("| Job | Rows | Command, s | Python, s | Peak memory, MB |\n" + "|---" * 5 + "|")
    for number, (title, job) in enumerate(JOBS.items()):
        if not words or any(word in title for word in words):
            sizes = (job.rows, 10 * job.rows)
            files = [save(job.query(size), folder / f"feature{number}-{size}.{job.file}") for size in sizes]
            pairs = zip(*(measure(job, data) for data in files), strict=True)
            print(f"| {title} | {job.rows:,} | {' | '.join(map(' → '.join, pairs))} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch), sys.argv[2:])
