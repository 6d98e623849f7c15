"""One run of the gate as a process: its outputs, its signals and its exit code."""

import gc
import glob
import os
import re
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from fnmatch import fnmatch
from pathlib import Path, PurePath

from imbgate.core import console
from imbgate.core.errors import InputError, ModelError, Problem, unusable
from imbgate.github import workflow
from imbgate.report import folder

PASSED, FAILED, UNUSABLE, CRASHED = range(4)


class _Interrupted(BaseException):
    """Not a KeyboardInterrupt, which some estimators swallow, to return half fitted."""


def exit_code(work: Callable[[], int], undo: Callable[[], None] = lambda: None) -> int:
    """Do the work, and turn whatever stops it into a message and an exit code."""
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        raise _Interrupted

    handlers = {number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        code = work()
        if received:
            raise _Interrupted
        return code
    except BaseException as error:
        for number in handlers:
            signal.signal(number, signal.SIG_IGN)
        with suppress(InputError):
            undo()
        if received:  # a library may have wrapped the interrupt in an error of its own
            console.say(f"imbgate: stopped by {signal.Signals(received[0]).name}, with no verdict.", err=True)
            return 128 + received[0]
        return _explain(error)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _explain(error: BaseException) -> int:
    if isinstance(error, OSError) and error.strerror:
        error = unusable(
            str(error.filename or "imbgate"), error.strerror, "Check the path, the free space and TMPDIR."
        )
    if isinstance(error, InputError):
        console.say(str(error), err=True)
        workflow.report_problems(error.problems)
        return UNUSABLE
    ours = not isinstance(error, ModelError)
    console.say(
        "".join(traceback.format_exception(error if ours else error.__cause__ or error)).rstrip(), err=True
    )
    cause = "it crashed, with the traceback above" if ours else str(error).rstrip(".")
    console.say(f"imbgate: {cause}. There is no verdict.", err=True)
    workflow.report_problems([Problem("imbgate", cause, "See the log.")])
    return CRASHED


def run(
    spec: Path | None,
    out: Path,
    base: Path | None,
    mistakes: Sequence[str] = (),
    base_absence: str | None = None,
    base_optional: bool = False,
) -> int:
    target, cleared = out.absolute(), False  # the model's code may change the working folder

    def work() -> int:
        nonlocal cleared
        _refuse_overwrite(spec, target, base)
        folder.clear(out)
        cleared = True
        if mistakes or spec is None:
            cause = "; ".join(mistakes) or "the spec is missing"
            raise unusable("imbgate run", cause, "Usage: imbgate run SPEC [--out DIR] [--base DIR]")

        from imbgate.spec.load import load

        loaded = load(spec)
        from imbgate.report.painter import painter

        _tune_process()
        foreign = workflow.commands_stopped() if loaded.model.factory or loaded.model.file else nullcontext()
        with painter() as render_page, foreign, console.progress() as progress:
            from imbgate.runner import pipeline

            result = pipeline.run(loaded, base and base.absolute(), progress, base_optional)
            result.notes.extend(filter(None, [base_absence]))
            progress("writing the report")
            folder.write(result, target, render_page)
        workflow.report_result(result, loaded.folder / spec.name)
        console.say(f"{result!r}\nReport: {out / folder.REPORT}")
        return PASSED if result.passed else FAILED

    return exit_code(work, undo=lambda: folder.clear(target) if cleared else None)


def _tune_process() -> None:
    """Settings that a library must not make for its caller, but the command can."""
    # The libraries' modules are many objects and no garbage, so collections would only rescan them.
    gc.set_threshold(200_000, 50, 100)
    # Reading hands the interpreter's lock to a background import thousands of times, and wants it back.
    sys.setswitchinterval(0.0002)
    # OpenBLAS's idle threads would spin for a tenth of a second, on cores that have other work.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")


def _refuse_overwrite(spec: Path | None, out: Path, base: Path | None) -> None:
    """No output may replace an input. The spec may be broken, so its text is searched for their names."""
    if base is not None and os.path.realpath(base) == os.path.realpath(out):
        raise unusable(
            "--out", "this is also the `--base` folder, which must stay as it is", "Write to another folder."
        )
    if spec is None:
        return
    text = ""
    with suppress(OSError):
        if spec.is_file():
            with spec.open(encoding="utf-8", errors="replace") as stream:
                text = stream.read(2**18)
    values = re.split(r"""[\n"',{}\0]|: | #""", re.sub(r"(?m)(^|\s)#.*", "", text))
    inputs = [spec]
    for value in map(str.strip, values):
        # A long run of brackets is slow to match, and is no file's name.
        if any(fnmatch(name, PurePath(value).name[:100]) for name in folder.OUTPUTS):
            matches = glob.glob(value, root_dir=spec.parent, recursive=True)  # noqa: PTH207
            inputs += [spec.parent / path for path in (value, *matches)]
    for name in folder.OUTPUTS:
        if any(os.path.realpath(path) == os.path.realpath(out / name) for path in inputs):
            raise unusable(
                "--out", f"writing {name} there would replace an input", "Write to another folder."
            )
