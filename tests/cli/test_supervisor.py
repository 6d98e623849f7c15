"""One process owns the exit code, whatever the model's code does to the other."""

import gzip
import os
import pty
import signal
import subprocess
import sys
import time

import psutil
import pytest
from support import COMMAND, table

RUN = ("run", "spec.yaml", "--out", "out")
SPAWNING = [
    sys.executable,
    "-P",
    "-c",
    "from imbgate.cli import main, supervisor; supervisor.START_METHOD = 'spawn'; main()",
]
MODEL = """
import os, pathlib, signal, subprocess, sys, tempfile, time
from sklearn.linear_model import LogisticRegression

class build(LogisticRegression):
    def fit(self, X, y):
        {}
        return super().fit(X, y)
"""
# It starts a child, and then is in one native call that would take years.
ENDLESS = (
    "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)']); "
    "signal.signal(signal.SIGINT, signal.SIG_IGN); signal.signal(signal.SIGTERM, signal.SIG_IGN); "
    "pathlib.Path('started').touch(); {}"
)
NATIVE_FIT = (
    "import numpy; from sklearn.svm import SVC; "
    "SVC(kernel='linear', C=1e15, tol=1e-15).fit(X * 1e6, numpy.arange(len(y)) % 2)"
)
NATIVE_LOOP = "sum(range(10**18))"  # unlike SVC, it holds the interpreter's lock


def with_fit(project, line):
    project.write("train.py", MODEL.format(line))
    project.spec(table(), model={"factory": "train.py:build"}, methods=["naive"], split={"test_size": 0.3})
    project.write("out/results.json", "earlier")


@pytest.mark.parametrize("command", [COMMAND, SPAWNING], ids=["default", "spawn"])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("os._exit(0)", "ended early with exit code 0"),
        ("os._exit(1)", "ended early with exit code 1"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "as when memory runs out"),
        ("os.kill(os.getpid(), signal.SIGSEGV)", "signal 11"),
    ],
)
def test_a_worker_that_ends_without_a_verdict_is_a_crash(project, command, line, cause):
    with_fit(project, line)
    done = subprocess.run([*command, *RUN], cwd=project.folder, capture_output=True, text=True)
    assert (done.returncode, list(project.out.iterdir())) == (3, [])
    assert cause in done.stderr


def test_a_child_that_holds_the_pipe_open_does_not_hide_the_workers_end(project):
    with_fit(project, "os.fork() or (os.close(1), os.close(2), time.sleep(20)); os._exit(0)")
    assert project.command(*RUN, timeout=18).returncode == 3


@pytest.mark.parametrize(("floor", "code", "hook"), [(1, 1, "os._exit, 0"), (0.3, 0, "os._exit, 1")])
def test_an_exit_hook_does_not_change_the_verdict(project, floor, code, hook):
    with_fit(
        project, f"import atexit; atexit.register({hook}); atexit.register(pathlib.Path('hooked').touch)"
    )
    project.spec(model={"factory": "train.py:build"}, methods=["naive"], floors={"recall": floor})
    assert project.command(*RUN).returncode == code
    assert (project.folder / "hooked").exists()


@pytest.mark.parametrize("command", [COMMAND, SPAWNING], ids=["default", "spawn"])
def test_a_model_can_use_processes_of_its_own(project, command):
    with_fit(
        project,
        "import joblib; assert os.getpid() not in joblib.Parallel(2)([joblib.delayed(os.getpid)()] * 2)",
    )
    done = subprocess.run([*command, *RUN], cwd=project.folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert "leaked" not in done.stderr


def test_a_forked_child_does_not_answer_for_the_worker(project):
    with_fit(project, "os.fork() or sys.exit(0); os.wait()")
    assert project.command(*RUN).returncode == 0


def test_a_model_keeps_its_output_and_the_systems_temporary_folder(project):
    with_fit(project, "import ctypes; ctypes.CDLL(None).puts(b'native'); print('in', tempfile.gettempdir())")
    done = project.command(*RUN, env=os.environ | {"PYTHONUNBUFFERED": "", "TMPDIR": str(project.folder)})
    assert {"native", f"in {project.folder}"} <= set(done.stdout.splitlines())


def test_a_model_can_choose_a_start_method_and_a_working_folder(project):
    source = "import multiprocessing, os\nmultiprocessing.set_start_method('spawn')\nos.chdir('..')\n"
    with_fit(project, "pass")
    project.write("train.py", source + MODEL.format("pass"))
    assert project.command(*RUN).returncode == 0
    assert (project.out / "report.html").exists()


@pytest.fixture
def endless(project):
    """Starts a run whose fit never ends. Gives the command's process, and all that it has started."""
    processes = []

    def start(call):
        with_fit(project, ENDLESS.format(call))
        (project.folder / "temp").mkdir()
        process = subprocess.Popen(
            [*COMMAND, *RUN],
            cwd=project.folder,
            env=os.environ | {"TMPDIR": str(project.folder / "temp")},
            stderr=subprocess.PIPE,
            text=True,
        )
        while process.poll() is None and not (project.folder / "started").exists():
            time.sleep(0.05)
        time.sleep(1)  # for the fit to be well inside its native call
        descendants = psutil.Process(process.pid).children(recursive=True)
        processes.extend([process, *descendants])
        return process, descendants

    yield start
    for process in processes:
        if isinstance(process, subprocess.Popen) or process.is_running():
            process.kill()


@pytest.mark.parametrize("call", [NATIVE_FIT, NATIVE_LOOP], ids=["svc", "locked"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_native_call_and_leaves_nothing(project, endless, number, call):
    process, descendants = endless(call)
    assert len(descendants) >= 2
    process.send_signal(number)
    _, errors = process.communicate(timeout=30)  # the pipe ends only when every process that has it does
    assert (process.returncode, list(project.out.iterdir())) == (128 + number, [])
    assert f"stopped by {number.name}" in errors and "Traceback" not in errors
    assert list((project.folder / "temp").iterdir()) == []


def test_a_signal_while_reading_leaves_no_unpacked_copy(project):
    project.spec(
        gzip.compress(b"label,score\n" + b"0,0.1\n1,0.9\n" * 5_000_000, 1), predictions={"score": "score"}
    )
    temp = project.write("temp/mine", "").parent
    with subprocess.Popen(
        [*COMMAND, *RUN], cwd=project.folder, env=os.environ | {"TMPDIR": str(temp)}
    ) as process:
        while process.poll() is None and not list(temp.glob("*/*/*.tmp")):
            time.sleep(0.01)
        process.terminate()
    assert (process.returncode, [path.name for path in temp.iterdir()]) == (143, ["mine"])


def test_the_worker_does_not_outlive_a_supervisor_that_is_killed(project, endless):
    process, _ = endless(NATIVE_FIT)
    process.kill()
    process.communicate(timeout=30)
    assert list((project.folder / "temp").iterdir()) == []


def test_progress_is_plain_in_a_log_and_live_on_a_terminal(project):
    with_fit(project, "time.sleep(2.5)")
    assert project.command(*RUN).stderr.count("imbgate: fitting naive (1 of 1)") == 1
    ours, theirs = pty.openpty()
    subprocess.run([*COMMAND, *RUN], cwd=project.folder, stderr=theirs, stdout=subprocess.DEVNULL, check=True)
    shown = os.read(ours, 2**16).decode()
    assert shown.count("\rimbgate: fitting naive") > 1 and "\n" not in shown
