"""What each process-wide setting of the command is worth: python benchmarks/tuning.py [FOLDER]

Each is turned off in turn. That relies on the worker being forked, so this runs on Linux only.
"""

import sys
import tempfile
from pathlib import Path

import inputs
from measure import side_by_side
from speed import JOBS

from imbgate.cli import tuning

SETTINGS = [name for name, value in vars(tuning).items() if callable(value) and not name.startswith("tune_")]
TIMED = ("Predictions, 10,000 rows", "Five methods, 2,000 x 2", "Five methods, 284,807 x 30")
REPEATS = 9


def without(setting: str, spec: Path) -> list[object]:
    script = f"from imbgate.cli import main, tuning; tuning.{setting} = lambda: None; main()"
    return [sys.executable, "-P", "-c", script, "run", spec, "--out", spec.parent / "out"]


def main(folder: Path) -> None:
    print(f"| Job | With all | Without: {' | '.join(SETTINGS)} |\n" + "|---" * (2 + len(SETTINGS)) + "|")
    for number, (title, (query, keys, _)) in enumerate(JOBS.items()):
        if title in TIMED:
            spec = inputs.spec(inputs.write(query, folder / f"job{number}.csv"), keys)
            tuned, *others = side_by_side([without(name, spec) for name in ("nothing", *SETTINGS)], REPEATS)
            changes = " | ".join(f"{cost.seconds / tuned.seconds - 1:+.0%}" for cost in others)
            print(f"| {title} | {tuned.seconds:.2f} s | {changes} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
