"""Work is done in a second process, so that this one alone decides the exit code.

A model's code can end its process with any code, or spend minutes in a native call where no signal
handler runs. Here neither matters: only an answer from the worker counts, and the worker can be killed.
"""

from __future__ import annotations

import atexit
import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Generic, NamedTuple, TypeVar

from imbgate.cli.exits import STOP_SIGNALS, NoVerdict, raise_if_stopped
from imbgate.cli.progress import ProgressLine
from imbgate.cli.tuning import tune_process
from imbgate.core import scratch
from imbgate.core.progress import Progress

T = TypeVar("T")

# Forking is quicker, but safe only on Linux, and only before NumPy and DuckDB have started their threads.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"

_POLL_SECONDS = 0.2


class _Step(NamedTuple):
    name: str


@dataclass(frozen=True)
class Worker(Generic[T]):
    _process: BaseProcess
    _connection: Connection

    def answer(self, progress: ProgressLine) -> T:
        """Wait for what the task returns. Raises `NoVerdict` if it raised, or if its process ended first."""
        while True:
            raise_if_stopped()
            progress.show()
            message = self._next_message()
            if isinstance(message, NoVerdict):
                raise message
            if isinstance(message, _Step):
                progress.step = message.name
            elif message is not None:
                answer: T = message
                return answer

    def _next_message(self) -> Any:
        # The worker's own children may hold the pipe open, so its silence alone says nothing.
        was_alive = self._process.is_alive()
        with suppress(EOFError, OSError):
            if self._connection.poll(_POLL_SECONDS):
                return self._connection.recv()
            if was_alive:
                return None
        self._process.join()
        raise NoVerdict.crash(_how_it_ended(self._process.exitcode))


@contextmanager
def start_worker(task: Callable[[Progress], T]) -> Iterator[Worker[T]]:
    """When the block ends, so has the worker, and its temporary files are gone. The task must pickle."""
    context: Any = multiprocessing.get_context(START_METHOD)
    ours, theirs = context.Pipe(duplex=False)
    folder = tempfile.mkdtemp(prefix="imbgate-")
    process = context.Process(target=_work, args=(task, theirs, folder))
    try:
        process.start()
        theirs.close()
        try:
            yield Worker(process, ours)
        except Exception:
            process.join()
            raise
        process.join()  # its exit hooks may have work to finish, and a signal can still stop it
    finally:
        if process.is_alive():
            _kill_with_descendants(process.pid)
            process.join()
        ours.close()
        shutil.rmtree(folder, ignore_errors=True)


def supervised(task: Callable[[Progress], T]) -> T:
    with start_worker(task) as worker, ProgressLine() as progress:
        return worker.answer(progress)


def _how_it_ended(code: int | None) -> str:
    subject = "the process that ran the gate"
    if code is None or code >= 0:
        return f"{subject} ended early with exit code {code}, as when a model's code calls os._exit"
    if -code == signal.SIGKILL:  # only Unix has codes below 0
        return f"{subject} was killed, as when memory runs out"
    return f"{subject} was ended by signal {-code} ({signal.strsignal(-code)})"


def _kill_with_descendants(pid: int) -> None:
    """Such as a local cluster's workers, or joblib's."""
    import psutil

    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in (*root.children(recursive=True), root):
            with suppress(psutil.Error):
                process.kill()


def _work(task: Callable[[Progress], object], connection: Connection, folder: str) -> None:
    """The worker's whole life."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    threading.Thread(target=_end_with_supervisor, args=(folder,), daemon=True).start()
    multiprocessing.set_start_method(None, force=True)  # the model's code may want to choose its own
    scratch.parent = folder
    tune_process()  # a spawned process inherits none of it
    own_pid = os.getpid()

    def send(message: object) -> None:
        if os.getpid() == own_pid:  # a child that the model's code forked may come back this way too
            connection.send(message)

    try:
        send(task(lambda step: send(_Step(step))))
    except BaseException as error:
        send(NoVerdict.of(error))
    _shut_down()


def _shut_down() -> None:
    """What an interpreter does at its exit, and multiprocessing skips.

    Without it, the worker would wait minutes for joblib's idle processes, and lose what native code printed.
    """
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    if START_METHOD == "fork":
        import ctypes

        ctypes.CDLL(None).fflush(None)


def _end_with_supervisor(folder: str) -> None:
    """A supervisor that is killed outright cannot clean up, so the worker does."""
    supervisor = multiprocessing.parent_process()
    assert supervisor
    supervisor.join()
    shutil.rmtree(folder, ignore_errors=True)
    _kill_with_descendants(os.getpid())
