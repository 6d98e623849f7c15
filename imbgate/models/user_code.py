"""Running the user's own code: from the right folder, and with its crashes told from ours."""

import importlib
import importlib.util
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from imbgate.core.errors import InputError, ModelError, unusable
from imbgate.core.wording import quoted, suggest
from imbgate.spec.keys import Spec


@contextmanager
def guarded(doing: str) -> Iterator[None]:
    """A `sys.exit(0)` in the user's code is a crash too, or it would read as a pass."""
    try:
        yield
    except (InputError, ModelError):
        raise
    except (Exception, SystemExit) as error:
        raise ModelError(f"the model's code crashed while {doing}") from error


def code_folders(spec: Spec) -> list[Path]:
    """Where the model's imports are looked for first."""
    source = spec.model.file or (spec.model.factory or "").rpartition(":")[0]
    if not source:
        return []
    beside = [spec.path(source).parent] if spec.model.file or source.endswith(".py") else []
    return [folder.resolve() for folder in (*beside, spec.folder, Path.cwd())]


def modules_in(folders: list[Path]) -> list[ModuleType]:
    """The loaded modules that were found directly in these folders, or in a package there."""
    found = []
    for name, module in list(sys.modules.items()):
        file, top = getattr(module, "__dict__", {}).get("__file__"), name.partition(".")[0]
        if isinstance(file, str) and top not in ("imbgate", "__main__"):
            roots = [str(folder / top) for folder in folders]
            if any(
                file == f"{root}.py" or Path(file).is_relative_to(root)
                for root in roots
                if file.startswith(root)
            ):
                found.append(module)
    return found


@contextmanager
def importable(spec: Spec) -> Iterator[None]:
    """Let the model import its neighbours, and forget them after: the next spec may have its own."""
    folders = code_folders(spec)
    path, loaded, no_bytecode = list(sys.path), set(sys.modules), sys.dont_write_bytecode
    sys.path[:0] = map(str, folders)
    sys.dont_write_bytecode = no_bytecode or bool(folders)
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path[:], sys.dont_write_bytecode = path, no_bytecode
        for module in modules_in(folders) if folders else ():
            if module.__name__ not in loaded:
                sys.modules.pop(module.__name__, None)


def require_file(spec: Spec) -> Path | None:
    """The model's file, if the spec names one. Nothing is loaded."""
    key, source = (
        ("file", spec.model.file)
        if spec.model.file
        else ("factory", (spec.model.factory or "").rpartition(":")[0])
    )
    if key == "factory" and not source.endswith(".py"):
        return None
    path = spec.path(source)
    if not path.is_file():
        raise unusable(
            spec.at("model", key), f"there is no file {quoted(source)}", "Paths start at the spec's folder."
        )
    return path


def load_factory(spec: Spec) -> Callable[[], Any]:
    source, _, name = (spec.model.factory or "").rpartition(":")
    place, path = spec.at("model", "factory"), require_file(spec)
    with guarded(f"importing {source}"):
        module = _run_file(path.resolve()) if path else _import(source, spec)
    if not callable(function := getattr(module, name, None)):
        known = [
            key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__
        ]
        raise unusable(
            place, f"{source} has no function {quoted(name)}", suggest(name, known) if known else "Add it."
        )
    return function  # type: ignore[no-any-return]


def _run_file(path: Path) -> ModuleType:
    found = importlib.util.spec_from_file_location(path.stem, path)
    assert found and found.loader
    module = importlib.util.module_from_spec(found)
    sys.modules.setdefault(path.stem, module)
    found.loader.exec_module(module)
    return module


def _import(name: str, spec: Spec) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise  # the module is there, but one of its own imports is not
        remedy = "Install its package, or name its file, as in `train.py:build`."
        raise unusable(spec.at("model", "factory"), f"there is no module {quoted(name)}", remedy) from None
