"""Measure how often imbgate's intervals hold the true value: python benchmarks/intervals.py [TRIALS]

Negatives score N(0, 1) and positives N(separation, 1), so every true value follows from the normal
distribution and owes nothing to the code under test.
"""

import sys
from dataclasses import replace
from itertools import product

import numpy as np
from scipy.stats import norm

from imbgate.stats.groups import design_effects
from imbgate.stats.metrics import METRICS
from imbgate.stats.tally import Tally, TallyBuilder

MEASURED = ("recall", "precision", "f1", "roc_auc", "average_precision")
POSITIVES = (15, 30, 100, 300, 1000)
PREVALENCES = (0.002, 0.02, 0.1)
SEPARATIONS = (0.75, 1.5, 2.5, 3.5)  # ROC AUC 0.70, 0.86, 0.96 and 0.993


def threshold_for(separation: float) -> float:
    return separation / 2 + 0.8


def truth(prevalence: float, separation: float) -> dict[str, float]:
    def precision(cut: np.ndarray | float) -> np.ndarray:
        caught = prevalence * norm.sf(cut - separation)
        return caught / (caught + (1 - prevalence) * norm.sf(cut))

    cut = threshold_for(separation)
    recall = norm.sf(cut - separation)
    return {
        "recall": recall,
        "precision": float(precision(cut)),
        "f1": float(2 / (1 / recall + 1 / precision(cut))),
        "roc_auc": norm.cdf(separation / np.sqrt(2)),
        "average_precision": precision(norm.ppf(np.arange(0.5, 20_000) / 20_000) + separation).mean(),
    }


def sample(
    rng: np.random.Generator, positives: int, prevalence: float, separation: float, size: int
) -> Tally:
    """One test set. With `size` above 1, rows come in groups that share 60% of their variance."""
    groups = round(positives / prevalence / size)
    positive = np.repeat(np.arange(groups) < max(rng.binomial(groups, prevalence), 2), size)
    noise = np.repeat(rng.standard_normal(groups), size)
    if size > 1:
        noise = np.sqrt(0.6) * noise + np.sqrt(0.4) * rng.standard_normal(len(noise))
    scores = noise + separation * positive
    flagged = scores >= threshold_for(separation)
    builder = TallyBuilder(np.unique(scores[positive]), probabilities=False)
    builder.add(positive, scores, flagged)
    tally = builder.total()
    if size == 1:
        return tally
    group = np.repeat(np.arange(groups), size)
    return replace(
        tally,
        design_effects=design_effects(
            [METRICS[name] for name in MEASURED], tally, positive, scores, flagged, group
        ),
    )


def coverage(positives: int, prevalence: float, separation: float, trials: int, size: int = 1) -> list[float]:
    rng = np.random.default_rng([positives, round(1000 * prevalence), round(100 * separation)])
    true, held = truth(prevalence, separation), []
    for trial in range(trials):
        tally = sample(rng, positives, prevalence, separation, size)
        found = {name: METRICS[name].estimate(tally, trial) for name in MEASURED}
        held.append(
            [np.nan if e.value is None else e.low <= true[name] <= e.high for name, e in found.items()]
        )
    return list(np.nanmean(held, axis=0))


def wrong_passes(positives: int, floor: float, trials: int) -> float:
    """How often a model with recall just under the floor passes at gate.confidence 0.95."""
    passed = 0
    for caught in np.random.default_rng(positives).binomial(positives, floor - 0.001, trials):
        tally = Tally(np.array([caught, 50, positives - caught, 5000]), None, None)
        passed += METRICS["recall"].bounds(tally, 0.95, seed=0)[0] >= floor
    return passed / trials


def show(title: str, cells: dict[tuple[int, float, float], list[float]]) -> None:
    print(f"\n{title}, {len(cells)} cells\n\n| Metric | Mean | Lowest cell | At |\n|---|---|---|---|")
    for metric, shares in zip(MEASURED, np.array(list(cells.values())).T, strict=True):
        print(f"| {metric} | {shares.mean():.3f} | {shares.min():.3f} | {list(cells)[shares.argmin()]} |")


def main(trials: int) -> None:
    grid = product(POSITIVES, PREVALENCES, SEPARATIONS)
    show("Independent rows", {cell: coverage(*cell, trials) for cell in grid})
    grid = product((75, 250, 1000), (0.1,), SEPARATIONS)
    show("Groups of five rows", {cell: coverage(*cell, trials, size=5) for cell in grid})
    worst = max(wrong_passes(n, floor, 10 * trials) for n in POSITIVES for floor in (0.5, 0.7, 0.8, 0.9))
    print(f"\nWith gate.confidence 0.95, recall just under its floor passes at most {worst:.1%} of runs.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
