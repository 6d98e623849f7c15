"""Running the user's own code: from the right folder, and with its crashes told from ours."""

import importlib
import importlib.util
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from imbgate.core.errors import InputError, Mistake, ModelError, Place, input_error
from imbgate.core.stamps import Stamp
from imbgate.core.wording import quoted, suggest
from imbgate.spec.plan import Plan


@contextmanager
def users_code(doing: str) -> Iterator[None]:
    """A `sys.exit(0)` in the user's code is a crash too, or it would read as a pass."""
    try:
        yield
    except (InputError, ModelError, Mistake):
        raise
    except (Exception, SystemExit) as error:
        raise ModelError(f"the model's code crashed while {doing}") from error


def code_folders(plan: Plan, file: Path | None) -> list[Path]:
    """Where a model's imports are looked for first: beside its file, beside the spec, and here."""
    folders = [file.parent] if file else []
    return [folder.resolve() for folder in (*folders, plan.file.folder, Path.cwd())]


def libraries_of(estimator: Any) -> dict[str, str]:
    """The versions of the packages that it and its parts come from."""
    parts = [estimator]
    with suppress(ModelError), users_code("listing its parts"):
        parts += estimator.get_params().values()
    packages = {
        type(part).__module__.partition(".")[0] for part in parts if hasattr(part, "fit") or part is estimator
    }
    versions = {name: getattr(sys.modules.get(name), "__version__", None) for name in sorted(packages)}
    return {name: version for name, version in versions.items() if isinstance(version, str)}


def require_file(path: Path, written: str, place: Place) -> None:
    if not path.is_file():
        raise input_error(place, f"there is no file {quoted(written)}", "Paths start at the spec's folder.")


def modules_in(folders: list[Path]) -> list[ModuleType]:
    """The loaded modules that were found directly in these folders, or in a package there."""
    # As text, since joining a Path for each of thousands of modules is slow.
    prefixes = {str(folder).removesuffix(os.sep) + os.sep for folder in folders}
    found = []
    for name, module in list(sys.modules.items()):
        attributes = getattr(module, "__dict__", {})  # asking a lazy module would load it
        package = name.partition(".")[0]
        if package in ("imbgate", "__main__"):
            continue
        file = attributes.get("__file__")
        # A folder with no __init__.py is a package with no file.
        places = [file] if isinstance(file, str) else [place + os.sep for place in _search_path(attributes)]
        roots = [prefix + package for prefix in prefixes]
        if any(
            place == f"{root}.py" or place.startswith(root + os.sep) for place in places for root in roots
        ):
            found.append(module)
    return found


def _search_path(attributes: dict[str, Any]) -> list[str]:
    spec = attributes.get("__spec__")
    with suppress(KeyError):  # a namespace package asks for its parent, which may be unloaded
        return list(spec.submodule_search_locations or ()) if isinstance(spec, ModuleSpec) else []
    return []


class Imports:
    """Lets a model import its neighbours, and hides them in between: the next gate may have its own."""

    def __init__(self, folders: list[Path]) -> None:
        self._path = list(map(str, folders))  # and whatever the model's code adds
        self._modules: dict[str, ModuleType] = {}

    @contextmanager
    def allowed(self) -> Iterator[None]:
        if not self._path:
            yield
            return
        path, loaded, no_bytecode = list(sys.path), set(sys.modules), sys.dont_write_bytecode
        sys.path[:0] = self._path
        sys.dont_write_bytecode = True
        sys.modules.update(self._modules)
        importlib.invalidate_caches()
        try:
            yield
        finally:
            added = (
                entry for entry in map(os.fspath, sys.path) if entry not in path and not _is_installed(entry)
            )
            self._path = list(dict.fromkeys([*added, *self._path]))
            own = modules_in([*map(Path, self._path), *(Path(entry).absolute() for entry in self._path)])
            sys.path[:], sys.dont_write_bytecode = path, no_bytecode
            for module in own:
                if module.__name__ not in loaded:
                    sys.modules.pop(module.__name__, None)
                    self._modules[module.__name__] = module


def _is_installed(entry: str) -> bool:
    """Some libraries put a folder of their own on the path."""
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(entry).parts)


class Function:
    """One that the spec names as `train.py:build` or `pkg.mod:build`."""

    def __init__(self, written: str, plan: Plan, place: Place) -> None:
        self.place, self.name = place, plan.file.path(written).name
        self._module, _, self._attribute = written.rpartition(":")
        self.path = plan.file.path(self._module) if self._module.endswith(".py") else None
        self.sha256: str | None = None

    def require_file(self) -> None:
        if self.path:
            require_file(self.path, self._module, self.place)

    def load(self) -> Callable[..., Any]:
        """Sets `sha256`, of the module's source."""
        stamp = Stamp.of(self.path) if self.path else None
        with users_code(f"importing {self._module}"):
            module = _run_file(self.path.resolve()) if self.path else _import(self._module, self.place)
        if stamp is None and os.path.isfile(file := getattr(module, "__file__", None) or ""):  # noqa: PTH113
            stamp = Stamp.of(Path(file))
        if stamp:
            self.sha256 = stamp.sha256()
        function: object = getattr(module, self._attribute, None)
        if not callable(function):
            own = [
                key
                for key, value in vars(module).items()
                if getattr(value, "__module__", "") == module.__name__
            ]
            remedy = suggest(self._attribute, own) if own else "Add it."
            raise input_error(self.place, f"{self._module} has no function {quoted(self._attribute)}", remedy)
        return function


def _run_file(path: Path) -> ModuleType:
    found = importlib.util.spec_from_file_location(path.stem, path)
    assert found and found.loader
    module = importlib.util.module_from_spec(found)
    sys.modules.setdefault(path.stem, module)
    found.loader.exec_module(module)
    return module


def _import(name: str, place: Place) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise  # the module is there, but one of its own imports is not
        remedy = "Install its package, or name its file, as in `model.py:function`."
        raise input_error(place, f"there is no module {quoted(name)}", remedy) from None
