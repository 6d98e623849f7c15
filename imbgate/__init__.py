"""A CI gate for classifiers of a rare class."""

from typing import TYPE_CHECKING

from imbgate.core.errors import InputError, ModelError
from imbgate.runner.api import evaluate, run

if TYPE_CHECKING:
    from imbgate.result.record import Result

__all__ = ["InputError", "ModelError", "Result", "evaluate", "run"]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    # Building the result's classes takes longer than all of `imbgate --help`.
    if name == "Result":
        from imbgate.result.record import Result

        return Result
    raise AttributeError(f"module 'imbgate' has no attribute {name!r}")
