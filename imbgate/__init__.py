"""A CI gate for classifiers of a rare class."""

from typing import TYPE_CHECKING

from imbgate.api import evaluate, run
from imbgate.errors import InputError, ModelError

if TYPE_CHECKING:
    from imbgate.result import Result

__all__ = ["InputError", "ModelError", "Result", "evaluate", "run"]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    # Building the result's classes takes longer than all of `imbgate --help`.
    if name == "Result":
        from imbgate.result import Result

        return Result
    raise AttributeError(f"module 'imbgate' has no attribute {name!r}")
