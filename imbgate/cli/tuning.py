"""Settings for a whole process, which the command may make and a library may not.

Each is here because benchmarks/tuning.py shows a gain. docs/speed.md has the figures.
"""

import atexit
import gc
import os


def rare_collections() -> None:
    """The libraries' modules are many objects and no garbage, so collections would only rescan them."""
    gc.set_threshold(200_000, 50, 100)


def no_last_collection() -> None:
    """A process that is ending has no use for one more scan of every module."""
    atexit.register(gc.freeze)


def no_spinning_blas() -> None:
    """OpenBLAS's idle threads would spin for a tenth of a second, on cores that have other work."""
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")


def tune_process() -> None:
    """Call it before NumPy loads."""
    rare_collections()
    no_last_collection()
    no_spinning_blas()
