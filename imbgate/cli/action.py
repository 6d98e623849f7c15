"""action.yml runs `python -m imbgate.cli.action gate`, then `comment`. Inputs are in the environment."""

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

from imbgate.cli.exits import FAILED, PASSED, UNUSABLE
from imbgate.cli.run import run_gate
from imbgate.cli.tuning import tune_process
from imbgate.core import console
from imbgate.github import base_run, comment, workflow
from imbgate.report import markdown
from imbgate.result.file_names import REPORT, RESULTS, SUMMARY
from imbgate.runner.base import BaseRun, absence_note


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


def _base(spec: Path, scratch: Path) -> BaseRun:
    if _setting("IMBGATE_COMPARE").lower() != "true":
        return BaseRun()
    try:
        return BaseRun(base_run.run(spec, _event(), scratch), is_optional=True)
    except base_run.Absent as error:
        reason, *log = error.args
    console.say("\n".join([*log, absence_note(reason)]), err=True)
    workflow.annotate("warning", absence_note(reason))
    return BaseRun(why_absent=reason)


def gate() -> None:
    """The exit code becomes an output, so that the upload and the comment still run."""
    spec, out = Path(_setting("IMBGATE_SPEC")), _folder()
    # Not a TemporaryDirectory, which the forked worker would remove when it ends.
    scratch = Path(tempfile.mkdtemp(dir=_setting("RUNNER_TEMP"))).resolve()
    try:
        code = run_gate(spec, out, _base(spec, scratch))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    outputs = {"exit-code": str(code), "passed": str(code == PASSED).lower()}
    if code in (PASSED, FAILED):
        # An unzipped artifact is named after its file, and names must differ across a workflow run.
        report = Path(shutil.copy(out / REPORT, out.parent / f"imbgate-{_key()}.html"))
        outputs |= {"report": str(report), "artifact": report.name, "results": str(out / RESULTS)}
    workflow.set_outputs(outputs)


def _summary() -> str:
    code = _setting("IMBGATE_EXIT_CODE")
    if code in (str(PASSED), str(FAILED)):
        return (_folder() / SUMMARY).read_text(encoding="utf-8")
    cause = "Its spec or data is unusable" if code == str(UNUSABLE) else "It crashed or was stopped"
    heading = f"## ⚠️ The gate could not run: {markdown.text(_setting('IMBGATE_SPEC'))}"
    return f"{heading}\n\n{cause}, so there is no verdict. The log says why.\n"


def _links() -> str:
    """To the report and the log, with what tells this gate from the job's others."""
    parts = []
    if report := _setting("IMBGATE_REPORT_URL"):
        parts.append(f"**[Open the report]({report})**")
    repository = f"{_setting('GITHUB_SERVER_URL')}/{_setting('GITHUB_REPOSITORY')}"
    parts.append(f"[log]({repository}/actions/runs/{_setting('GITHUB_RUN_ID')})")
    if step := _setting("IMBGATE_ID"):
        parts.append(markdown.text(step))
    if matrix := json.loads(_setting("IMBGATE_MATRIX") or "null"):
        parts.append(markdown.text(", ".join(f"{key} {value}" for key, value in matrix.items())[:200]))
    return " · ".join(parts)


def post_comment() -> None:
    number = (_event().get("pull_request") or {}).get("number")
    if not number:
        return
    summary, links = _summary(), _links()
    try:
        api = comment.Api(_setting("GITHUB_API_URL"), _setting("IMBGATE_TOKEN"))
        comment.post(api, _setting("GITHUB_REPOSITORY"), number, _key(), summary, links)
    except (OSError, ValueError, HTTPException) as error:
        remedy = "The job needs `pull-requests: write`, which a fork's pull request does not get."
        workflow.annotate("warning", f"The comment was not posted ({error}). {remedy} The verdict stands.")


if __name__ == "__main__":
    console.replace_closed_streams()
    tune_process()
    steps = {"gate": gate, "comment": post_comment}
    steps[sys.argv[1]]()
