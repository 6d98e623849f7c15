"""The exit codes, and how whatever stops a command becomes one."""

from __future__ import annotations

import signal
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress

from imbgate.core import console
from imbgate.core.errors import InputError, ModelError, Problem, input_error
from imbgate.github import workflow

PASSED, FAILED, UNUSABLE, CRASHED = range(4)
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)

_received: list[signal.Signals] = []


class NoVerdict(Exception):
    """Why a command ended without a verdict, as plain data that can pass between processes."""

    def __init__(self, code: int, log: str, problems: Sequence[Problem]) -> None:
        super().__init__(code, log, problems)
        self.code, self.log, self.problems = code, log, problems

    @classmethod
    def of(cls, error: BaseException) -> NoVerdict:
        if isinstance(error, NoVerdict):
            return error
        if isinstance(error, OSError) and error.strerror:
            place = str(error.filename or "imbgate")
            error = input_error(place, error.strerror, "Check the path, the free space and TMPDIR.")
        if isinstance(error, InputError):
            return cls(UNUSABLE, str(error), error.problems)
        if isinstance(error, ModelError):
            return cls.crash(str(error).rstrip("."), error.__cause__ or error)
        return cls.crash("it crashed, with the traceback above", error)

    @classmethod
    def crash(cls, cause: str, error: BaseException | None = None) -> NoVerdict:
        lines = traceback.format_exception(error) if error else []
        log = "".join([*lines, f"imbgate: {cause}. There is no verdict."])
        return cls(CRASHED, log, [Problem("imbgate", cause, "See the log.")])


class _Stopped(BaseException):
    """A signal asked the command to stop."""


def raise_if_stopped() -> None:
    """For code that waits: a library may have swallowed what the signal's handler raised."""
    if _received:
        raise _Stopped


def exit_code(work: Callable[[], int], undo: Callable[[], None] = lambda: None) -> int:
    """Do the work. If anything stops it, undo it, say why, and give the code for that."""

    def stop(number: int, _: object) -> None:
        if not _received:  # a second signal must not cut the cleaning up short
            _received.append(signal.Signals(number))
            raise _Stopped

    handlers = {number: signal.signal(number, stop) for number in STOP_SIGNALS}
    try:
        code = work()
        raise_if_stopped()
        return code
    except BaseException as error:
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        with suppress(InputError):
            undo()
        if _received:  # the error may be a library's own, wrapped around ours
            console.say(f"imbgate: stopped by {_received[0].name}, with no verdict.", err=True)
            return 128 + _received[0]
        outcome = NoVerdict.of(error)
        console.say(outcome.log, err=True)
        workflow.report_problems(outcome.problems)
        return outcome.code
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
