"""A CI gate for classifiers of a rare class."""

from typing import TYPE_CHECKING

from imbgate.core.errors import InputError, ModelError
from imbgate.core.version import VERSION
from imbgate.runner.api import evaluate, run

if TYPE_CHECKING:
    from imbgate.runner.result import Result, Results

__all__ = ["InputError", "ModelError", "Result", "Results", "evaluate", "run"]
__version__ = VERSION


def __getattr__(name: str) -> object:
    # Building the result's classes takes longer than all of `imbgate --help`.
    if name in ("Result", "Results"):
        from imbgate.runner import result

        return getattr(result, name)
    raise AttributeError(f"module 'imbgate' has no attribute {name!r}")
