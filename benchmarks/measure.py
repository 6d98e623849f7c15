"""Time and peak memory of a whole process, its children included."""

import statistics
import subprocess
import sys
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import psutil

IMBGATE = str(Path(sys.executable).with_name("imbgate"))


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def seconds(command: list[object], codes: tuple[int, ...]) -> float:
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode not in codes or "Traceback" in done.stderr:
        sys.exit(f"{command} ended with {done.returncode}:\n{done.stderr}")
    return time.perf_counter() - start


def megabytes(command: list[object]) -> float:
    """Shared pages count once. It is sampled in a run of its own, as sampling takes time from the cores."""
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    samples = [0, 0]
    while process.poll() is None:
        with suppress(psutil.Error):
            samples.append(
                sum(each.memory_full_info().pss for each in (process, *process.children(recursive=True)))
            )
        time.sleep(0.005)
    # For an instant a child that is starting shows its parent's pages, so a peak must last two samples.
    return max(map(min, pairwise(samples))) / 1e6


def side_by_side(commands: list[list[object]], repeats: int, codes: tuple[int, ...] = (0, 1)) -> list[Cost]:
    """Medians of runs that take turns. The memory runs come first, and warm the file cache."""
    memory = [megabytes(command) for command in commands]
    rounds = [[seconds(command, codes) for command in commands] for _ in range(repeats)]
    return [
        Cost(statistics.median(times), peak)
        for times, peak in zip(zip(*rounds, strict=True), memory, strict=True)
    ]
