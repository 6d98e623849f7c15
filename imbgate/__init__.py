"""A CI gate for classifiers of a rare class."""

from imbgate.api import evaluate, run
from imbgate.errors import InputError, ModelError
from imbgate.result import Result

__all__ = ["InputError", "ModelError", "Result", "evaluate", "run"]
__version__ = "0.1.0"
