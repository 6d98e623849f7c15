"""Settings for a whole process, which the command may make and a library may not.

Each is here because benchmarks/tuning.py shows a gain. docs/speed.md has the figures.
"""

import atexit
import gc
import os
import sys


def rare_collections() -> None:
    """The libraries' modules are many objects and no garbage, so collections would only rescan them."""
    gc.set_threshold(200_000, 50, 100)


def no_last_collection() -> None:
    atexit.register(gc.freeze)


def quick_thread_switches() -> None:
    """Reading hands the interpreter's lock to a background import thousands of times, and wants it back."""
    sys.setswitchinterval(0.0002)


def no_spinning_blas() -> None:
    """OpenBLAS's idle threads would spin for a tenth of a second, on cores that have other work."""
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")


def low_priority() -> None:
    """The supervisor's imports are not needed until the end, so they take the time that is left over."""
    if hasattr(os, "nice"):
        os.nice(5)


def tune_worker() -> None:
    rare_collections()
    quick_thread_switches()
    no_spinning_blas()


def tune_supervisor() -> None:
    """Once the worker has started, so that it inherits none of these."""
    rare_collections()
    no_last_collection()
    no_spinning_blas()
    low_priority()
