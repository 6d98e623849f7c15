"""Which plots a run gets, and their numbers."""

from __future__ import annotations

from dataclasses import dataclass

from imbgate.core.arrays import Floats
from imbgate.core.errors import ModelError
from imbgate.dataset.scored import ScoredData
from imbgate.explain.boundary import boundary_of
from imbgate.explain.curves import curves_of
from imbgate.explain.distribution import ScoreAxis, distribution_of
from imbgate.explain.timeline import timeline_of
from imbgate.gate.judge import Verdict
from imbgate.result.plot_data import Boundary, PlotData
from imbgate.spec.plan import Plan


@dataclass(frozen=True)
class Plots:
    """They are chosen before the rows are counted, so that their counts take no pass of their own."""

    boundary: Boundary | None
    axes: dict[str, ScoreAxis]  # for the methods that are shown by their scores
    notes: list[str]

    @classmethod
    def choose(cls, scored: ScoredData, strength: dict[str, float], plan: Plan) -> Plots:
        boundary, notes = None, []
        try:
            boundary = boundary_of(scored, strength, plan)
        except ModelError:
            notes.append("No boundary is drawn, as the model refused the made-up rows of the plot's grid.")
        # With no boundary to show the other methods, each is shown by its scores.
        shown = {plan.gated: scored.methods[plan.gated]} if boundary else scored.methods
        axes = {
            method: ScoreAxis.of(scores) for method, scores in shown.items() if scores.scale != "decision"
        }
        return cls(boundary, axes, notes)

    @property
    def cuts(self) -> dict[str, Floats]:
        """By method, the scores at which counts are needed."""
        return {method: axis.cuts for method, axis in self.axes.items()}

    def data(self, scored: ScoredData, verdict: Verdict, plan: Plan) -> PlotData:
        tallies = {method: measured.tally for method, measured in verdict.measurements.items()}
        return PlotData(
            curves={method: curves_of(tally) for method, tally in tallies.items() if tally.curve},
            distributions={
                method: distribution_of(axis, tallies[method], scored.methods[method].thresholds, plan)
                for method, axis in self.axes.items()
            },
            boundary=self.boundary,
            timeline=timeline_of(scored, plan),
        )
