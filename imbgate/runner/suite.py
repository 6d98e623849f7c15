"""Matching gates with a base run's, and putting their results together."""

from collections.abc import Mapping
from typing import NamedTuple

from imbgate.core.errors import InputError, input_error
from imbgate.core.wording import listing, quoted
from imbgate.result.file_names import IDS
from imbgate.result.overview import Overview
from imbgate.result.record import FORMAT, Check
from imbgate.result.stored import StoredGate, read_base
from imbgate.runner.base import BaseRun
from imbgate.runner.result import Result, Results
from imbgate.spec.gates import Suite, plans_of, refuse_any
from imbgate.spec.plan import Plan


class GateBase(NamedTuple):
    stored: StoredGate | None
    is_optional: bool = False  # so one about another label is noted, and is no error
    why_absent: str | None = None


class Gates:
    """The gates of one run, each with its base."""

    def __init__(self, spec: Plan | Suite, base: BaseRun) -> None:
        self._spec, self._base = spec, base
        self.plans = plans_of(spec)
        self._stored = read_base(base.folder) if base.folder else None
        self.bases = {name: self._base_of(name) for name in self.plans}

    def result(self, outcomes: Mapping[str, Result | InputError]) -> Result | Results:
        """A gate with no verdict leaves the run with none."""
        refuse_any(outcomes)
        results = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, Result)}
        if not isinstance(self._spec, Suite):
            return results[self._spec.title]
        worst_first = dict(sorted(results.items(), key=lambda item: _rank(item[1])))
        weakened = self._removed(results)
        for name, result in worst_first.items():
            weakened += [f"{name}: {line}" for line in (result.base.weakened if result.base else ())]
        passed = all(result.passed for result in results.values())
        return Results(FORMAT, passed, self._spec.title, worst_first, weakened)

    def _base_of(self, name: str) -> GateBase:
        base, stored = self._base, self._stored
        if stored is None or base.folder is None:
            return GateBase(None, why_absent=base.why_absent)
        if not isinstance(stored, Overview):
            # A spec that has just been given `gates`: those about the same class carry on its one gate.
            return GateBase(
                StoredGate.of(stored, base.folder / IDS), base.is_optional or isinstance(self._spec, Suite)
            )
        if isinstance(self._spec, Suite):
            for known, record in stored.gates.items():
                if known.lower() == name.lower():
                    return GateBase(StoredGate.of(record, base.folder / known / IDS), base.is_optional)
            return GateBase(None, why_absent="it has no gate of this name")
        cause = f"it has the gates {listing(map(quoted, stored.gates))}, which this spec has removed"
        if base.is_optional:
            return GateBase(None, why_absent=cause)
        raise input_error("--base", cause, "Give the folder of one of them, which is inside it.")

    def _removed(self, results: Mapping[str, Result]) -> list[str]:
        stored, compared = self._stored, {name.lower() for name, result in results.items() if result.base}
        if not isinstance(stored, Overview):
            return [f"the gate {quoted(stored.name)} was removed"] if stored and not compared else []
        kept = {name.lower() for name in results}
        lines = []
        for name in stored.gates:
            if name.lower() not in kept:
                lines.append(f"the gate {quoted(name)} was removed")
            elif name.lower() not in compared:
                lines.append(f"the gate {quoted(name)} is now about another label")
        return lines


def _rank(result: Result) -> tuple[bool, float]:
    """Failures first, and then by how far the worst value is from its limit."""
    return result.passed, min(map(_margin, result.checks))


def _margin(check: Check) -> float:
    """As a share of the limit."""
    value = check.value.value if check.value else None
    if value is None or not check.limit:
        return -1 if check.failed else float("inf")
    held = value if check.bound is None else check.bound
    return (check.limit - held if check.kind == "ceiling" else held - check.limit) / check.limit
