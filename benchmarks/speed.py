"""imbgate beside the script it replaces: python benchmarks/speed.py [FOLDER]

Inputs are kept in FOLDER if one is given. They take about 2 GB.
"""

import compileall
import sys
import tempfile
from pathlib import Path

import inputs
from inputs import SCORES
from measure import IMBGATE, Cost, side_by_side

import imbgate

JOBS = {
    "Predictions, 10,000 rows": (inputs.predictions(10_000), SCORES, 7),
    "Predictions, 10 million rows, CSV": (inputs.predictions(10_000_000), SCORES, 5),
    "Five methods, 2,000 x 2": (inputs.features(2000, 2, share=0.05), "", 7),
    "Five methods, 284,807 x 30": (inputs.features(284_807, 30), "", 5),
    "Five methods, 2 million x 30": (inputs.features(2_000_000, 30), "", 3),
}
PART_ROWS = 5_000_000


def row(title: str, ours: Cost, theirs: Cost | None = None) -> None:
    beside = ["", "", ""]
    if theirs:
        beside = [
            f"{theirs.seconds:.2f} s",
            f"{theirs.megabytes:,.0f} MB",
            f"{theirs.seconds / ours.seconds:.1f}",
        ]
    print(
        "|",
        " | ".join([title, f"{ours.seconds:.2f} s", f"{ours.megabytes:,.0f} MB", *beside]),
        "|",
        flush=True,
    )


def main(folder: Path) -> None:
    compileall.compile_dir(Path(imbgate.__file__).parent, quiet=1)
    script = Path(__file__).with_name("baseline.py")

    def gate(spec: Path) -> list[object]:
        return [IMBGATE, "run", spec, "--out", folder / "out"]

    print("| Job | imbgate | Peak memory | Baseline | Its memory | Times faster |\n" + "|---" * 6 + "|")
    for number, (title, (query, keys, repeats)) in enumerate(JOBS.items()):
        data = inputs.write(query, folder / f"job{number}.csv")
        baseline = [sys.executable, script, data, folder / "baseline.html"]
        row(title, *side_by_side([gate(inputs.spec(data, keys)), baseline], repeats))

    for parts in (2, 20):
        data = folder / f"parts{parts}"
        for part in range(parts):
            inputs.write(inputs.predictions(PART_ROWS, start=part * PART_ROWS), data / f"{part}.parquet")
        title = f"Predictions, {parts * PART_ROWS // 10**6} million rows, Parquet parts"
        row(title, *side_by_side([gate(inputs.spec(data, SCORES))], 3))

    clustered = inputs.spec(data, f"{SCORES}engine: dask", "clustered")
    row("The same, with `engine: dask`", *side_by_side([gate(clustered)], 3))

    row("`--help`", *side_by_side([[IMBGATE, "--help"]], 7))
    mistaken = inputs.spec(folder / "job0.csv", "flors: 1", "mistaken")
    row("A spec mistake", *side_by_side([gate(mistaken)], 7, codes=(2,)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
