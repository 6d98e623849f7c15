"""Run the gate as it stands on the base branch, with that branch's own model code."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

# imbgate is loaded before the base checkout goes on the path, which then comes ahead of any installed copy.
_LAUNCH = """
import os, sys
from imbgate.cli import main
os.environ["PYTHONPATH"] = sys.argv.pop(1)
sys.path[:0] = os.environ["PYTHONPATH"].split(os.pathsep)
main()
"""


class Absent(Exception):
    """There is no base run. Holds the reason."""


def _git(folder: Path, *arguments: str) -> str:
    return subprocess.run(
        ["git", *arguments], cwd=folder, capture_output=True, text=True, check=True
    ).stdout.strip()


def run(spec: Path, event: dict[str, Any], scratch: Path) -> Path:
    """The base run's output folder."""
    checkout, out = scratch / "checkout", scratch / "base"
    try:
        root = Path(_git(spec.absolute().parent, "rev-parse", "--show-toplevel")).resolve()
        _git(root, "worktree", "add", "--force", "--detach", str(checkout), _base_commit(root, event))
    except (OSError, subprocess.CalledProcessError):
        raise Absent("its commit could not be checked out; give actions/checkout `fetch-depth: 2`") from None

    def in_base(path: Path) -> Path:
        return checkout / path.resolve().relative_to(root) if path.resolve().is_relative_to(root) else path

    try:
        if not in_base(spec).is_file():
            raise Absent("the base branch has no such spec yet")
        on_path = [in_base(Path(entry)) for entry in sys.path if entry]
        import_path = _import_path(checkout, on_path)
        quiet = {name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")}
        arguments = ["run", str(in_base(spec)), "--out", str(out)]
        command = [sys.executable, "-P", "-c", _LAUNCH, import_path, *arguments]
        folder = in_base(Path.cwd())
        done = subprocess.run(
            command,
            cwd=folder if folder.is_dir() else checkout,
            env=quiet | {"GITHUB_WORKSPACE": str(checkout)},
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        if done.returncode not in (0, 1) or not (out / "results.json").is_file():
            raise Absent(f"it could not run (exit {done.returncode})", done.stderr)
        return out
    finally:
        subprocess.run(
            ["git", "worktree", "remove", "--force", str(checkout)],
            cwd=root,
            capture_output=True,
            check=False,
        )


def _import_path(checkout: Path, on_path: list[Path]) -> str:
    """A package installed from the pull request's checkout must not stand in for the base's own."""
    init_files = _git(checkout, "ls-files", "-z", "*/__init__.py").split("\0")
    packages = {Path(name).parent for name in init_files if name}
    package_roots = sorted(
        {checkout / package.parent for package in packages if package.parent not in packages}
    )
    folders = [*on_path, checkout, checkout / "src", *package_roots]
    own = (str(folder) for folder in folders if folder.is_relative_to(checkout) and folder.is_dir())
    return os.pathsep.join(dict.fromkeys(own))


def _base_commit(root: Path, event: dict[str, Any]) -> str:
    pull = event.get("pull_request")
    header = _git(root, "cat-file", "-p", "HEAD").partition("\n\n")[0]
    parents = [line.split()[1] for line in header.splitlines() if line.startswith("parent ")]
    if pull:
        # A pull request is checked out merged into its base, which is then the first parent.
        commit = parents[0] if parents[1:] == [pull["head"]["sha"]] else pull["base"]["sha"]
    else:
        commit = (event.get("merge_group") or {}).get("base_sha") or event.get("before") or ""
    if not commit.strip("0"):
        raise Absent("this event has no base commit")
    try:
        _git(root, "cat-file", "-e", f"{commit}^{{commit}}")
    except subprocess.CalledProcessError:
        _git(root, "fetch", "--no-tags", "--depth=1", "origin", commit)
    return str(commit)
