"""`imbgate run`: a worker judges, and this process writes the outputs and decides the exit code."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from imbgate.cli import tasks
from imbgate.cli.exits import FAILED, PASSED, exit_code
from imbgate.cli.overwrite import refuse_overwrite
from imbgate.core import console
from imbgate.core.errors import input_error
from imbgate.github import workflow
from imbgate.report import folder
from imbgate.runner.base import BaseRun

_USAGE = "Usage: imbgate run SPEC [--out DIR] [--base DIR]"


def run_gate(spec: Path | None, out: Path, base: BaseRun, mistakes: Sequence[str] = ()) -> int:
    """`mistakes` are those of the arguments."""
    is_cleared = False

    def work() -> int:
        nonlocal is_cleared
        refuse_overwrite(spec, out, base.folder)
        folder.clear(out)
        is_cleared = True
        if mistakes or spec is None:
            raise input_error("imbgate run", "; ".join(mistakes) or "the spec is missing", _USAGE)
        return _judge_and_report(spec, out, base)

    def undo() -> None:
        if is_cleared:  # and so known to hold no input
            folder.clear(out)

    return exit_code(work, undo)


def _judge_and_report(spec: Path, out: Path, base: BaseRun) -> int:
    from imbgate.spec.gates import Suite, plans_of
    from imbgate.spec.load import load

    plan = load(spec)
    if isinstance(plan, Suite):
        refuse_overwrite(spec, out, base.folder, plan.gates)
        folder.clear(out, plan.gates)
    from imbgate.cli.progress import ProgressLine
    from imbgate.cli.supervisor import start_worker

    models_output = (
        workflow.commands_stopped()
        if any(each.model.runs_users_code for each in plans_of(plan).values())
        else nullcontext()
    )
    with models_output, start_worker(partial(tasks.run, plan, base)) as worker, ProgressLine() as progress:
        from imbgate.report import html  # matplotlib loads while the worker reads and fits

        html.warm_up()
        result = worker.answer(progress)
        report = result.write(out)
    workflow.report_result(result, spec)
    console.say(f"{result!r}\nReport: {report}")
    return PASSED if result.passed else FAILED
