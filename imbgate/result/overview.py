"""What results.json holds for a spec with `gates`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from imbgate.result.record import Record


@dataclass(frozen=True, repr=False)
class Overview:
    format: int
    passed: bool
    name: str
    gates: Mapping[str, Record]  # worst first
    weakened: list[str] = field(default_factory=list)  # how the gates changed since the base run

    def to_dict(self) -> dict[str, Any]:
        """The contents of results.json."""
        gates = {name: gate.to_dict() for name, gate in self.gates.items()}
        return {
            "format": self.format,
            "passed": self.passed,
            "name": self.name,
            "weakened": self.weakened,
            "gates": gates,
        }
