"""imbgate beside the script it replaces: python benchmarks/speed.py [FOLDER]

Inputs are kept in FOLDER if one is given. They take about 2 GB.
"""

import compileall
import sys
import tempfile
from pathlib import Path

import inputs
from measure import IMBGATE, seconds, side_by_side

import imbgate

SCORES = "predictions: {score: score}"
JOBS = {
    "Predictions, 10,000 rows": (inputs.predictions(10_000), SCORES, 7),
    "Predictions, 10 million rows, CSV": (inputs.predictions(10_000_000), SCORES, 5),
    "Five methods, 2,000 x 2": (inputs.features(2000, 2, share=0.05), "", 7),
    "Five methods, 284,807 x 30": (inputs.features(284_807, 30), "", 5),
    "Five methods, 2 million x 30": (inputs.features(2_000_000, 30), "", 3),
}
PART_ROWS = 5_000_000


def main(folder: Path) -> None:
    compileall.compile_dir(Path(imbgate.__file__).parent, quiet=1)
    out, script = folder / "out", Path(__file__).with_name("baseline.py")
    print(
        "| Job | Baseline | imbgate | Times faster | Baseline's memory | imbgate's memory |\n"
        + "|---" * 6
        + "|"
    )
    for number, (title, (query, keys, repeats)) in enumerate(JOBS.items()):
        data = inputs.write(query, folder / f"job{number}.csv")
        commands = [
            [sys.executable, script, data, folder / "baseline.html"],
            [IMBGATE, "run", inputs.spec(data, keys), "--out", out],
        ]
        theirs, ours = side_by_side(commands, repeats)
        times = f"{theirs.seconds:.2f} s | {ours.seconds:.2f} s | {theirs.seconds / ours.seconds:.1f}"
        print(f"| {title} | {times} | {theirs.megabytes:,.0f} MB | {ours.megabytes:,.0f} MB |", flush=True)

    for parts in (2, 20):
        data = folder / f"parts{parts}"
        for part in range(parts):
            inputs.write(inputs.predictions(PART_ROWS, start=part * PART_ROWS), data / f"{part}.parquet")
        (ours,) = side_by_side([[IMBGATE, "run", inputs.spec(data, SCORES), "--out", out]], 3)
        print(
            f"| Predictions, {parts * PART_ROWS // 10**6} million rows, Parquet parts | | {ours.seconds:.2f} s | | | {ours.megabytes:,.0f} MB |",
            flush=True,
        )

    mistaken = inputs.spec(folder / "job0.csv", "flors: 1", "mistaken")
    for title, arguments, code in (
        ("`--help`", ["--help"], 0),
        ("A spec mistake", ["run", mistaken, "--out", out], 2),
    ):
        print(
            f"| {title} | | {sorted(seconds([IMBGATE, *arguments], (code,)) for _ in range(7))[3]:.2f} s | | | |"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
