"""What it takes to repeat a run. Nothing here names a folder or a host of the machine that ran it."""

import hashlib
import platform
import subprocess
import sys
from pathlib import Path, PurePath
from typing import Any

from imbgate.core.version import VERSION
from imbgate.result.record import Provenance
from imbgate.spec.keys import Spec
from imbgate.spec.model_kinds import MODEL_KINDS
from imbgate.spec.plan import Plan

_PACKAGES = {"numpy": "numpy", "duckdb": "duckdb", "sklearn": "scikit-learn", "imblearn": "imbalanced-learn"}
_PATHS = [("dataset", "path"), ("split", "test")]
_PATHS += [("model", kind.key) for kind in MODEL_KINDS if kind.key and kind.runs_users_code]
_SHORT_FORMS = (("dataset", "path"), ("model", "builtin"), ("threshold", "value"))


def identify(files: list[Path], spec_folder: Path) -> tuple[str, str | None]:
    """The data's digest, and the commit that the spec is in."""
    return _digest(files), _commit(spec_folder)


def _digest(files: list[Path]) -> str:
    """A file's SHA-256 or, for several, that of their digests in order."""
    digests = []
    for path in files:
        with path.open("rb") as stream:
            digests.append(hashlib.file_digest(stream, "sha256").hexdigest())
    return digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()


def _commit(folder: Path) -> str | None:
    try:
        return subprocess.run(
            ["git", "rev-parse", "HEAD"], cwd=folder, capture_output=True, text=True, check=True
        ).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None


def describe(plan: Plan, data_sha256: str, commit: str | None) -> Provenance:
    used = [module for module in _PACKAGES if module in sys.modules]
    versions = {"imbgate": VERSION, "python": platform.python_version()}
    versions |= {_PACKAGES[module]: sys.modules[module].__version__ for module in used}
    return Provenance(_as_written(plan.spec), data_sha256, versions, commit)


def _as_written(spec: Spec) -> dict[str, Any]:
    """The keys that the user gave, in their short forms, and the seed."""
    keys = spec.model_dump(mode="json", exclude_unset=True, exclude={"engine"})
    if second_file := keys.get("predictions", {}).get("file"):
        second_file["path"] = _without_machine(second_file["path"])
        if list(second_file) == ["path"]:
            keys["predictions"]["file"] = second_file["path"]
    for section, key in _PATHS:
        if written := (keys.get(section) or {}).get(key):
            keys[section][key] = _without_machine(written)
    for section, key in _SHORT_FORMS:
        if list(keys.get(section, ())) == [key]:
            keys[section] = keys[section][key]
    if spec.split is None:
        keys["split"] = "none"
    if spec.plot == []:
        keys["plot"] = False
    return keys | {"seed": spec.seed}


def _without_machine(path: str) -> str:
    return PurePath(path).name if PurePath(path).is_absolute() else path
