"""What can go wrong, told apart by whose fault it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple


class Place(NamedTuple):
    """A position in a spec."""

    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.line else self.file


class Problem(NamedTuple):
    place: Place | str
    cause: str
    remedy: str = ""

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}. {self.remedy}".rstrip()


class InputError(Exception):
    """The spec, the data or the arguments are unusable. The command exits with 2."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class Mistake(ValueError):
    """A cause and a remedy, raised where a value is parsed. Whoever knows its place makes it a `Problem`."""


class ModelError(Exception):
    """The user's model code crashed; `__cause__` holds its exception. The command exits with 3."""


def input_error(place: Place | str, cause: str, remedy: str = "") -> InputError:
    return InputError(Problem(place, cause, remedy))


class Problems(list[Problem]):
    """Collects mistakes, so that one run reports them all."""

    @contextmanager
    def collecting(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.extend(error.problems)

    def raise_any(self) -> None:
        if self:
            raise InputError(*dict.fromkeys(self))
