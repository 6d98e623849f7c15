"""The command's arguments. Each command imports what it needs, so that `--help` answers at once."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import click

from imbgate.cli.tuning import tune_process
from imbgate.core.console import replace_closed_streams
from imbgate.core.version import VERSION

_OUT = "imbgate-report"
_FOLDER: dict[str, Any] = {"metavar": "DIR", "is_flag": False, "flag_value": ""}


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="imbgate")
def main() -> None:
    """A CI gate for classifiers of a rare class.

    \b
    Exit codes:
      0  every check passed
      1  the gate failed
      2  the spec, the data or the arguments are unusable
      3  imbgate or the model's code crashed
    """
    replace_closed_streams()
    tune_process()


# Mistaken arguments are let through, so that an earlier verdict is cleared before they are refused.
@main.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, metavar="SPEC")
@click.option("--out", default=_OUT, show_default=True, help="Where to write the outputs.", **_FOLDER)
@click.option("--base", help="An earlier run's output folder, to compare with.", **_FOLDER)
def run(arguments: tuple[str, ...], out: str, base: str | None) -> None:
    """Judge a model, and write the report."""
    from imbgate.cli.run import run_gate
    from imbgate.runner.base import BaseRun

    spec = next((word for word in arguments if not word.startswith("-")), None)
    mistakes = [f"unexpected argument {word}" for word in arguments if word is not spec]
    for option, folder in (("--out", out), ("--base", base)):
        if folder == "":
            mistakes.append(f"{option} needs a folder")
    base_run = BaseRun(Path(base).absolute() if base else None)
    sys.exit(run_gate(Path(spec) if spec else None, Path(out or _OUT), base_run, mistakes))


@main.command()
@click.argument("data")
@click.option("--label", metavar="COLUMN", help="The column of true classes, by name or position.")
def init(data: str, label: str | None) -> None:
    """Print a commented spec for a data file."""
    from imbgate.cli import tasks
    from imbgate.cli.supervisor import supervised

    _print(lambda: supervised(partial(tasks.init, data, label)))


@main.command()
@click.argument("spec", type=click.Path(path_type=Path, readable=False))
def validate(spec: Path) -> None:
    """Check a spec and its data, without fitting or loading the model."""
    from imbgate.cli import tasks
    from imbgate.cli.supervisor import supervised
    from imbgate.spec.load import load

    _print(lambda: supervised(partial(tasks.validate, load(spec))))


@main.command()
def schema() -> None:
    """Print the spec's JSON Schema, for editors."""
    import json

    from imbgate.spec.reference import json_schema

    _print(lambda: json.dumps(json_schema(), indent=2))


def _print(produce: Callable[[], str]) -> NoReturn:
    from imbgate.cli.exits import PASSED, exit_code
    from imbgate.core.console import say

    def work() -> int:
        error = say(produce())
        # Here the text is the product, so a full disk matters. A reader that has had enough does not.
        if error and not isinstance(error, BrokenPipeError):
            raise error
        return PASSED

    sys.exit(exit_code(work))
