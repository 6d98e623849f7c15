"""The steps of action.yml: `python -m imbgate.cli.action gate` and `comment`. Inputs are in the environment."""

import json
import os
import re
import shutil
import sys
import tempfile
from hashlib import sha256
from http.client import HTTPException
from pathlib import Path
from typing import Any

from imbgate.cli import run as command
from imbgate.core import console
from imbgate.github import base_run, comment, workflow
from imbgate.report import folder, markdown
from imbgate.result.record import NO_BASE


def _setting(name: str) -> str:
    return os.environ.get(name, "")


def _event() -> dict[str, Any]:
    path = _setting("GITHUB_EVENT_PATH")
    return dict(json.loads(Path(path).read_bytes())) if path else {}


def _key() -> str:
    """Tells this gate from every other, and is the same on each push even if the spec is broken."""
    identity = [
        _setting(name)
        for name in ("GITHUB_WORKFLOW", "GITHUB_JOB", "IMBGATE_MATRIX", "IMBGATE_SPEC", "IMBGATE_ID")
    ]
    stem = re.sub(r"[^A-Za-z0-9]+", "-", Path(_setting("IMBGATE_SPEC")).stem)[:40].strip("-")
    return f"{stem or 'gate'}-{sha256(json.dumps(identity).encode()).hexdigest()[:10]}"


def _folder() -> Path:
    return Path(_setting("RUNNER_TEMP"), "imbgate", _key())


def gate() -> None:
    """The exit code becomes an output, so that the upload and the comment still run."""
    spec, out = Path(_setting("IMBGATE_SPEC")), _folder()
    base = absence = None
    with tempfile.TemporaryDirectory(dir=_setting("RUNNER_TEMP")) as scratch:
        if _setting("IMBGATE_COMPARE").lower() == "true":
            try:
                base = base_run.run(spec, _event(), Path(scratch).resolve())
            except base_run.Absent as error:
                reason, *log = error.args
                absence = f"{NO_BASE}: {reason}."
                console.say("\n".join([*log, absence]), err=True)
                workflow.annotate("warning", absence)
        code = command.run(spec, out, base, base_absence=absence, base_optional=True)
    outputs = {"exit-code": str(code), "passed": str(code == command.PASSED).lower()}
    if code in (command.PASSED, command.FAILED):
        # An unzipped artifact is named after its file, and names must differ across a workflow run.
        report = Path(shutil.copy(out / folder.REPORT, out.parent / f"imbgate-{_key()}.html"))
        outputs |= {"report": str(report), "artifact": report.name, "results": str(out / folder.RESULTS)}
    workflow.set_outputs(outputs)


def post_comment() -> None:
    number = (_event().get("pull_request") or {}).get("number")
    if not number:
        return
    repository, report = _setting("GITHUB_REPOSITORY"), _setting("IMBGATE_REPORT_URL")
    log = f"{_setting('GITHUB_SERVER_URL')}/{repository}/actions/runs/{_setting('GITHUB_RUN_ID')}"
    if _setting("IMBGATE_EXIT_CODE") in ("0", "1"):
        summary = (_folder() / folder.SUMMARY).read_text(encoding="utf-8")
    else:
        cause = (
            "Its spec or data is unusable"
            if _setting("IMBGATE_EXIT_CODE") == "2"
            else "It crashed or was stopped"
        )
        heading = f"## ⚠️ The gate could not run: {markdown.text(_setting('IMBGATE_SPEC'))}"
        summary = f"{heading}\n\n{cause}, so there is no verdict. The log says why.\n"
    links = [f"**[Open the report]({report})**"] * bool(report) + [f"[log]({log})"]
    matrix = json.loads(_setting("IMBGATE_MATRIX") or "null") or {}
    links += map(
        markdown.text,
        filter(
            None, [_setting("IMBGATE_ID"), ", ".join(f"{key} {value}" for key, value in matrix.items())[:200]]
        ),
    )
    try:
        api = comment.Api(_setting("GITHUB_API_URL"), _setting("IMBGATE_TOKEN"))
        comment.post(api, repository, number, _key(), summary, " · ".join(links))
    except (OSError, ValueError, HTTPException) as error:
        remedy = "The job needs `pull-requests: write`, which a fork's pull request does not get."
        workflow.annotate("warning", f"The comment was not posted ({error}). {remedy} The verdict stands.")


if __name__ == "__main__":
    {"gate": gate, "comment": post_comment}[sys.argv[1]]()
