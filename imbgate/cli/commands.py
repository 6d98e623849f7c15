"""The command's arguments. Each command imports what it needs, so that `--help` answers at once."""

import gc
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import click

import imbgate

_OUT = "imbgate-report"
_FOLDER: dict[str, Any] = {"metavar": "DIR", "is_flag": False, "flag_value": ""}


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(imbgate.__version__, prog_name="imbgate")
def main() -> None:
    """A CI gate for classifiers of a rare class.

    \b
    Exit codes:
      0  every check passed
      1  the gate failed
      2  the spec, the data or the arguments are unusable
      3  imbgate or the model's code crashed
    """


# Mistaken arguments are let through, so that an earlier verdict is cleared before they are refused.
@main.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, metavar="SPEC")
@click.option("--out", default=_OUT, show_default=True, help="Where to write the outputs.", **_FOLDER)
@click.option("--base", help="An earlier run's output folder, to compare with.", **_FOLDER)
def run(arguments: tuple[str, ...], out: str, base: str | None) -> None:
    """Judge a model, and write the report."""
    from imbgate.cli import run as command

    spec = next((word for word in arguments if not word.startswith("-")), None)
    mistakes = [f"unexpected argument {word}" for word in arguments if word is not spec]
    mistakes += [
        f"{name} needs a folder" for name, value in (("--out", out), ("--base", base)) if value == ""
    ]
    _finish(
        command.run(Path(spec) if spec else None, Path(out or _OUT), Path(base) if base else None, mistakes)
    )


@main.command()
@click.argument("data")
@click.option("--label", metavar="COLUMN", help="The column of true classes, by name or position.")
def init(data: str, label: str | None) -> None:
    """Print a commented spec for a data file."""
    from imbgate.cli import init as starter

    _print(lambda: starter.spec_for(data, label))


@main.command()
@click.argument("spec", type=click.Path(path_type=Path, readable=False))
def validate(spec: Path) -> None:
    """Check a spec and its data, without fitting or loading the model."""

    def check() -> str:
        from imbgate.spec.load import load

        loaded = load(spec)
        from imbgate.runner import pipeline

        return f"The spec is valid: {pipeline.validate(loaded)}."

    _print(check)


@main.command()
def schema() -> None:
    """Print the spec's JSON Schema, for editors."""
    import json

    from imbgate.spec.reference import json_schema

    _print(lambda: json.dumps(json_schema(), indent=2))


def _print(produce: Callable[[], str]) -> NoReturn:
    from imbgate.cli import run as command
    from imbgate.core import console

    def work() -> int:
        console.say(produce())
        return command.PASSED

    _finish(command.exit_code(work))


def _finish(code: int) -> NoReturn:
    gc.freeze()  # the process is ending, so spare it a last collection of every module
    sys.exit(code)
