"""What it takes to repeat a run. Nothing here names a folder or a host of the machine that ran it."""

import hashlib
import os
import platform
import subprocess
import sys
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from imbgate.core.stamps import Stamp
from imbgate.core.version import VERSION
from imbgate.dataset.scored import ModelCode
from imbgate.result.record import Provenance
from imbgate.spec.keys import Spec
from imbgate.spec.model_kinds import MODEL_KINDS
from imbgate.spec.plan import Plan

_PACKAGES = {"numpy": "numpy", "duckdb": "duckdb", "sklearn": "scikit-learn", "imblearn": "imbalanced-learn"}
_PATHS = [("dataset", "path"), ("split", "test")]
_PATHS += [("model", kind.key) for kind in MODEL_KINDS if kind.key and kind.runs_users_code]
_SHORT_FORMS = (("dataset", "path"), ("model", "builtin"), ("threshold", "value"))


class Checkout(NamedTuple):
    commit: str
    has_changes: bool


def digest(files: list[Stamp]) -> str:
    """A file's SHA-256 or, for several, that of their digests in order."""
    digests = [stamp.sha256() for stamp in files]
    return digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()


def checkout(plan: Plan, model_file: Path | None) -> Checkout | None:
    """Of untracked files, only the spec and the model count: the rest may be outputs."""

    def git(*arguments: str) -> bytes:
        command = ["git", "--no-optional-locks", "--literal-pathspecs", *arguments]
        return subprocess.run(command, cwd=plan.file.folder, capture_output=True, check=True).stdout

    try:
        root, commit = os.fsdecode(git("rev-parse", "--show-toplevel", "HEAD")).splitlines()
        own = [path.resolve() for path in (Path(plan.file.name), model_file) if path]
        inside = [str(path) for path in own if path.is_relative_to(root)]
        untracked = git("ls-files", "--others", "--exclude-standard", "--", *inside) if inside else b""
        return Checkout(commit, bool(untracked or git("status", "--porcelain", "--untracked-files=no")))
    except (OSError, ValueError, subprocess.CalledProcessError):
        return None


def describe(
    plan: Plan, data_sha256: str, checkout: Checkout | None = None, code: ModelCode | None = None
) -> Provenance:
    used = {module: sys.modules[module].__version__ for module in _PACKAGES if module in sys.modules}
    versions = {"imbgate": VERSION, "python": platform.python_version()}
    for module, version in (used | (code.libraries if code else {})).items():
        versions[_PACKAGES.get(module, module)] = version
    return Provenance(
        _as_written(plan.spec),
        data_sha256,
        versions,
        commit=checkout.commit if checkout else None,
        model_sha256=code.sha256 if code else None,
        uncommitted_changes=checkout.has_changes if checkout else None,
    )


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
