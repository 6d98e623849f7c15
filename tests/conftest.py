import gc
import os

import pytest
from support import Project

# Test processes run side by side, and more threads than cores make OpenMP crawl.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# The libraries' modules are many objects and no garbage. Not the command's numbers, which a test looks for.
gc.set_threshold(150_000, 40, 100)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(autouse=True)
def outside_github(monkeypatch):
    for name in [name for name in os.environ if name.startswith("GITHUB_")]:
        monkeypatch.delenv(name)
