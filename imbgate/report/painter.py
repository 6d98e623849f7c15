"""Renders the page in a second process, which loads matplotlib while the first reads and fits."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING

from imbgate.core.threads import cores
from imbgate.report.folder import render_page

if TYPE_CHECKING:
    from imbgate.result.record import Result


@contextmanager
def painter() -> Iterator[Callable[[Result], str]]:
    # Forking is safe only on Linux, and only before NumPy and DuckDB have started their threads.
    if sys.platform != "linux" or cores() == 1 or "numpy" in sys.modules:
        yield render_page
        return
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=_serve, args=(theirs, ours), daemon=True)
    process.start()
    theirs.close()

    def render(result: Result) -> str:
        with suppress(EOFError, OSError):
            ours.send(result)
            return str(ours.recv())
        return render_page(result)  # whatever stopped the other process now shows here, with its traceback

    try:
        yield render
    finally:
        process.kill()
        process.join()
        ours.close()


def _serve(connection: Connection, parents_end: Connection) -> None:
    parents_end.close()  # so that the parent's death ends the wait below
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    os.nice(5)  # its work is not needed until the end, so it takes the time that reading leaves over
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with suppress(Exception):
        from imbgate.report import html

        html.warm_up()
        connection.send(html.render(connection.recv()))
