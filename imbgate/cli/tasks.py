"""What the worker does for each command. The libraries load there, and never in the supervisor."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from imbgate.core.progress import Progress
    from imbgate.runner.base import BaseRun
    from imbgate.runner.result import Result, Results
    from imbgate.spec.gates import Suite
    from imbgate.spec.plan import Plan


def run(plan: Plan | Suite, base: BaseRun, progress: Progress) -> Result | Results:
    from imbgate.runner import pipeline

    return pipeline.run(plan, base, progress)


def validate(plan: Plan | Suite, progress: Progress) -> str:
    from imbgate.runner import pipeline

    progress("reading the data")
    return f"The spec is valid:{pipeline.validate(plan)}."


def init(data: str, label: str | None, progress: Progress) -> str:
    from imbgate.cli.init import spec_for

    progress("reading the data")
    return spec_for(data, label)
