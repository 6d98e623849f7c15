"""The action's own steps, run against a stand-in for GitHub's API on loopback."""

import json
import os
import re
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml
from support import ROOT, scores, table

from imbgate.github import comment

ACTION = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))
BOT = "github-actions[bot]"
SCORED = {"predictions": {"score": "score"}}


class Api(BaseHTTPRequestHandler):
    def answer(self, status, body, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        address = urlsplit(self.path)
        if (
            address.path != "/repos/team/models/issues/7/comments"
            or self.headers["Authorization"] != "Bearer token"
        ):
            return self.answer(403, {"message": "Resource not accessible by integration"})
        size, page = (int(parse_qs(address.query)[name][0]) for name in ("per_page", "page"))
        more = {"Link": '<next>; rel="next"'} if len(self.server.comments) > size * page else {}
        return self.answer(200, self.server.comments[size * (page - 1) : size * page], **more)

    def do_POST(self):
        body, comments = (
            json.loads(self.rfile.read(int(self.headers["Content-Length"])))["body"],
            self.server.comments,
        )
        if self.server.refusals:
            status, headers = self.server.refusals.pop()
            return self.answer(status, {}, **headers)
        if len(body) > 65_536:
            return self.answer(422, {})
        if self.command == "PATCH":
            comments[int(self.path.removeprefix("/repos/team/models/issues/comments/")) - 1]["body"] = body
        else:
            comments.append({"id": len(comments) + 1, "user": {"login": BOT}, "body": body})
        return self.answer(200, {})

    do_PATCH = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def github():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Api)
    server.comments, server.refusals, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
    Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


class Runner:
    """Runs action.yml's steps as a runner would. imbgate is installed already; uploads are only recorded."""

    def __init__(self, project, github, temp):
        self.project, self.github, self.temp = project, github, temp
        self.event, self.uploads = {"pull_request": {"number": 7}}, []

    def __call__(self, matrix=None, env=None, **inputs):
        inputs = (
            {name: given.get("default") for name, given in ACTION["inputs"].items()}
            | {"spec": "spec.yaml", "python": sys.executable, "token": "token"}
            | inputs
        )
        values = {f"inputs.{name}": given for name, given in inputs.items()} | {
            "toJSON(matrix)": json.dumps(matrix),
            "!cancelled()": True,
        }

        def evaluate(expression):
            if " && " in expression:
                return all(map(evaluate, expression.split(" && ")))
            name, equals, literal = expression.partition(" == ")
            return values.get(name, "") == literal.strip("'") if equals else values.get(name, "")

        def fill(text):
            return re.sub(r"\$\{\{ (.*?) \}\}", lambda found: str(evaluate(found[1])), str(text))

        (self.temp / "event.json").write_text(json.dumps(self.event))
        files = {f"GITHUB_{name}": self.temp / name for name in ("OUTPUT", "STEP_SUMMARY")}
        job = (
            os.environ
            | (env or {})
            | files
            | {
                "GITHUB_ACTIONS": "true",
                "GITHUB_API_URL": self.github.url,
                "GITHUB_EVENT_PATH": self.temp / "event.json",
                "GITHUB_REPOSITORY": "team/models",
                "GITHUB_WORKSPACE": self.project.folder,
                "RUNNER_TEMP": self.temp,
                "no_proxy": "127.0.0.1",
            }
        )
        self.log, code = "", 0
        for step in ACTION["runs"]["steps"][1:]:
            if fill(step.get("if", True)) != "True":
                continue
            if "uses" in step:
                upload = Path(fill(step["with"]["path"]))
                assert upload.name == fill(step["with"]["name"]) and upload.read_text(
                    encoding="utf-8"
                ).startswith("<!doctype")
                self.uploads.append(upload.name)
                values["steps.upload.outputs.artifact-url"] = "https://example.com/report"
                continue
            files["GITHUB_OUTPUT"].write_text("")
            settings = job | {name: fill(text) for name, text in step["env"].items()}
            done = subprocess.run(
                ["bash", "-e", "-c", step["run"]],
                cwd=self.project.folder,
                env=settings,
                capture_output=True,
                encoding="utf-8",
            )
            self.log += done.stdout + done.stderr
            code = code or done.returncode
            for name, _, text in re.findall(r"(.+)<<(\w+)\n(.*)\n\2\n", files["GITHUB_OUTPUT"].read_text()):
                values[f"steps.{step['id']}.outputs.{name}"] = text
        self.outputs = {name: fill(output["value"]) for name, output in ACTION["outputs"].items()}
        return code

    @property
    def results(self):
        return json.loads(Path(self.outputs["results"]).read_bytes())

    def commit(self):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        for arguments in (
            ["init", "-q"],
            ["add", "-A"],
            [*identity, "commit", "-q", "--allow-empty", "-m", "change"],
            ["rev-parse", "HEAD"],
        ):
            done = subprocess.run(
                ["git", *arguments], cwd=self.project.folder, capture_output=True, text=True, check=True
            )
        return done.stdout.strip()

    def open_pull_request(self, change):
        base = self.commit()
        change()
        self.event["pull_request"] |= {"base": {"sha": base}, "head": {"sha": self.commit()}}


@pytest.fixture
def action(project, github, tmp_path_factory):
    return Runner(project, github, tmp_path_factory.mktemp("runner"))


def test_one_comment_is_edited_on_each_push(action, project, github):
    project.spec(scores(), **SCORED)
    assert action() == 0
    assert (action.outputs["passed"], action.outputs["report-url"]) == ("True", "https://example.com/report")
    assert (
        "PASS" in github.comments[0]["body"] and "(https://example.com/report)" in github.comments[0]["body"]
    )

    project.spec(floors={"recall": 0.99}, **SCORED)
    assert action() == 1
    assert (action.outputs["passed"], action.results["passed"], len(action.uploads)) == ("False", False, 2)
    assert "FAIL" in github.comments[0]["body"]

    project.write("spec.yaml", "flors: 1")
    assert action() == 2
    assert len(github.comments) == 1 and len(action.uploads) == 2
    assert "could not run" in github.comments[0]["body"] and "FAIL" not in github.comments[0]["body"]


def test_gates_give_one_upload_and_one_comment_with_no_id(action, project, github):
    data = scores().assign(ref=[f"zq{row}x" for row in range(1000)])
    project.spec(data, id="ref", gates={"easy": {}, "hard": {"floors": {"recall": 0.99}}}, **SCORED)
    assert action() == 1
    (comment,), (upload,) = github.comments, action.uploads
    assert "1 of 2 gates failed: hard" in comment["body"]
    assert upload.endswith(".html")
    assert "zq" not in comment["body"] + json.dumps(action.results)


def test_the_comment_is_found_on_a_later_page_and_not_in_a_copy(action, project, github):
    project.spec(scores(), **SCORED)
    action()
    ours = github.comments.pop()
    github.comments += [
        {"id": n + 1, "user": {"login": "reviewer"}, "body": ours["body"]} for n in range(120)
    ]
    github.comments.append(ours | {"id": 121})
    project.spec(floors={"recall": 0.99}, **SCORED)
    action()
    assert ["FAIL" in each["body"] for each in github.comments] == [False] * 120 + [True]


@pytest.mark.parametrize(("floor", "code"), [(0.3, 0), (0.99, 1)])
def test_a_read_only_token_warns_and_keeps_the_verdict(action, project, github, floor, code):
    project.spec(scores(), floors={"recall": floor}, **SCORED)
    github.refusals.append((403, {}))
    assert action() == code
    assert "::warning title=imbgate::The comment was not posted" in action.log


def test_a_rate_limit_is_waited_out_and_a_long_comment_is_cut(github, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    github.refusals.append((429, {"retry_after": "0"}))
    comment.post(
        comment.Api(github.url, "token"),
        "team/models",
        7,
        "key",
        "## FAIL\n" + "a line\n" * 20_000,
        "[report](link)",
    )
    assert "[report](link)" in github.comments[0]["body"]


def test_specs_and_matrix_jobs_do_not_collide(action, project, github):
    project.write(
        "other/spec.yaml",
        project.spec(scores(), dataset=str(project.folder / "data.csv"), **SCORED).read_text(),
    )
    assert [action(), action(spec="other/spec.yaml"), action(matrix={"python": "3.13"})] == [0, 0, 0]
    assert len(github.comments) == len(set(action.uploads)) == 3


def test_a_process_that_ends_without_a_verdict_does_not_pass(action, project, github):
    project.write("train.py", "import os\nos._exit(0)")
    project.spec(table(), model={"factory": "train.py:build"})
    assert (action(), action.outputs["passed"]) == (3, "False")
    assert "could not run" in github.comments[0]["body"]


@pytest.mark.parametrize("factory", ["train.py:build", "risk.model:build"])
def test_the_base_run_imports_the_base_branchs_code(action, project, factory):
    model = "from sklearn.linear_model import LogisticRegression\nbuild = lambda: LogisticRegression(C={})"
    project.write("lib/risk/__init__.py", "")
    project.write("lib/risk/model.py", model.format(1))
    project.write("train.py", "from risk.model import build")
    project.spec(table(), model={"factory": factory}, methods=["naive"], gate={"max_drop": {"recall": 0.1}})
    action.open_pull_request(lambda: project.write("lib/risk/model.py", model.format(1e-9)))
    # The pull request's package is importable from anywhere, as after `pip install`.
    installed = subprocess.run(["cp", "-r", project.folder / "lib", action.temp / "site"], check=True).args[
        -1
    ]
    assert action(compare="true", env={"PYTHONPATH": installed}) == 1
    change = action.results["base"]["changes"]["recall"]
    assert change["before"] > 0.4 and change["after"] == 0


@pytest.mark.parametrize(
    ("base_spec", "reason"),
    [(None, "no such spec yet"), ({"label": "gone"}, "could not run"), ({"label": "other"}, "another label")],
)
def test_an_absent_base_is_reported_and_the_gate_still_runs(action, project, github, base_spec, reason):
    project.write("data.csv", scores().assign(other=lambda frame: frame.label))
    if base_spec:
        project.spec(**SCORED | base_spec)
    action.open_pull_request(lambda: project.spec(**SCORED))
    assert action(compare="true") == 0
    assert re.search(f"The base run is absent: .*{reason}", github.comments[0]["body"])
