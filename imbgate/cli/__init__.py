"""The command: arguments, exit codes, the supervising process, `init` and the action's steps."""

from imbgate.cli.commands import main

__all__ = ["main"]
