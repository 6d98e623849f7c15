"""What weights, money, ids and gates add to 10 million plain predictions: python benchmarks/keys.py [FOLDER]

Inputs are kept in FOLDER if one is given. They take about 3 GB.
"""

import compileall
import sys
import tempfile
from pathlib import Path

import inputs
from inputs import SCORES, uniform
from measure import IMBGATE, side_by_side

import imbgate

ROWS = 10_000_000
JOIN = "id: id\npredictions: {{file: {}, score: score}}"


def specs(folder: Path) -> dict[str, Path]:
    def data(name: str, extra: str = "") -> Path:
        return inputs.write(inputs.predictions(ROWS, extra=extra), folder / f"{name}.csv")

    def joined(name: str, id_sql: str) -> Path:
        """The scores are in another order than the labels."""
        rows = f"({inputs.predictions(ROWS, extra=f', {id_sql} AS id')})"
        scores = inputs.write(
            f"SELECT id, score FROM {rows} ORDER BY hash(id)", folder / f"{name}-scores.csv"
        )
        labels = inputs.write(f"SELECT id, label FROM {rows}", folder / f"{name}.csv")
        return inputs.spec(labels, JOIN.format(scores.name))

    plain = data("plain")
    weighted = data("weighted", f", round(1 + 30 * {uniform(7)}, 2) AS amount")
    dated = data("dated", ", TIMESTAMP '2026-01-01' + to_seconds(row * 3) AS paid")
    gates = "gates: {a: {threshold: 0.2}, b: {threshold: 0.4}, c: {threshold: 0.6}}"
    return {
        "Plain": inputs.spec(plain, SCORES),
        "`weight`": inputs.spec(weighted, f"{SCORES}weight: amount"),
        "`prevalence`": inputs.spec(plain, f"{SCORES}prevalence: 0.001", "prevalence"),
        "A cost column": inputs.spec(weighted, SCORES + "costs: {miss: amount, false_alarm: 1}", "costs"),
        "Joined by a whole number": joined("numbers", "row"),
        "Joined by 16 letters and digits": joined("letters", "'tx' || md5(row::VARCHAR)[:14]"),
        "Joined by a UUID": joined("uuids", "md5(row::VARCHAR)::UUID::VARCHAR"),
        "`precision@top=100/day`": inputs.spec(
            dated, SCORES + "time: paid\nceilings: {precision@top=100/day: 1}"
        ),
        "Three gates": inputs.spec(plain, SCORES + gates, "gates"),
    }


def main(folder: Path) -> None:
    compileall.compile_dir(Path(imbgate.__file__).parent, quiet=1)
    jobs = specs(folder)
    costs = side_by_side(
        [[IMBGATE, "run", spec, "--out", folder / "out"] for spec in jobs.values()], repeats=5
    )
    print("| With | Time | Peak memory | Times the plain run |\n" + "|---" * 4 + "|")
    for title, cost in zip(jobs, costs, strict=True):
        print(
            f"| {title} | {cost.seconds:.2f} s | {cost.megabytes:,.0f} MB | "
            f"{cost.seconds / costs[0].seconds:.1f} |"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
