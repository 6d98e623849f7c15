"""Measure how often imbgate's intervals hold the true value: python benchmarks/intervals.py [TRIALS]

Negatives score N(0, 1) and positives N(separation, 1), so every true value follows from the normal
distribution and owes nothing to the code under test.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.stats import binom, norm

from imbgate.stats.groups import design_effects
from imbgate.stats.metrics import metric_named
from imbgate.stats.observations import Observations
from imbgate.stats.periods import PeriodCurve
from imbgate.stats.sums import Sums
from imbgate.stats.tally import Layout, Tally, TallyBuilder

PLAIN = ("recall", "precision", "f1", "roc_auc", "average_precision")
WEIGHTED = (*PLAIN, "false_positive_rate", "f2", "balanced_accuracy")
MONEY = ("recall_by_cost", "cost")
AT_POINTS = (
    "recall@fpr=0.01",
    "precision@recall=0.8",
    "precision@top=N",
    "recall@top=1%",
    "precision@top=N/day",
)

POSITIVES = (15, 30, 100, 300, 1000)
PREVALENCES = (0.002, 0.02, 0.1)
SEPARATIONS = (0.75, 1.5, 2.5, 3.5)  # ROC AUC 0.70, 0.86, 0.96 and 0.993
DAYS = 3
FALSE_ALARM_COST = 0.05


class Cell(NamedTuple):
    positives: int
    prevalence: float
    separation: float

    @property
    def threshold(self) -> float:
        return self.separation / 2 + 0.8

    @property
    def rows(self) -> int:
        return round(self.positives / self.prevalence)


class Design(NamedTuple):
    """How a test set is made from the world's rows."""

    metrics: tuple[str, ...] = PLAIN
    group_size: int = 1  # above 1, rows come in groups that share 60% of their variance
    # Each row's chance of being kept. Its weight is the inverse.
    kept: Callable[[np.random.Generator, np.ndarray, np.ndarray], np.ndarray] | None = None
    # A miss costs a log-normal amount with this spread, whose logarithm has this correlation with the score.
    amounts: tuple[float, float] | None = None


def one_in_twenty(rng: np.random.Generator, positive: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return np.where(positive, 1, 1 / 20)


def by_score(rng: np.random.Generator, positive: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """High scores are all reviewed, and the rest are sampled whatever their class."""
    return np.select([scores > 2, scores > 1], [1, 1 / 3], 1 / 10)


def unevenly(rng: np.random.Generator, positive: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """As in a survey: weights from 1 to 4 for the positives, and from 5 to 20 for the others."""
    return np.where(positive, 1, 1 / 5) / rng.uniform(1, 4, len(scores))


def truth(cell: Cell, design: Design) -> dict[str, float]:
    _, prevalence, separation = cell

    def recall_at(cut):
        return norm.sf(cut - separation)

    def alert_rate(cut):
        return prevalence * recall_at(cut) + (1 - prevalence) * norm.sf(cut)

    def precision_at(cut):
        return prevalence * recall_at(cut) / alert_rate(cut)

    def top(share: float) -> float:
        return brentq(lambda cut: alert_rate(cut) - share, -10, 20)

    positives = norm.ppf(np.arange(0.5, 20_000) / 20_000) + separation
    # A day's positive is in its top if fewer rows than that outscore it.
    top_of_day = cell.positives // DAYS
    in_top_of_day = binom.cdf(top_of_day - 1, cell.rows - 1, alert_rate(positives) / DAYS).mean()
    recall, precision, rate = recall_at(cell.threshold), precision_at(cell.threshold), norm.sf(cell.threshold)
    spread, correlation = design.amounts or (0, 0)
    recall_by_cost = recall_at(cell.threshold - spread * correlation)  # the amounts have a mean of 1
    return {
        "recall": recall,
        "precision": precision,
        "f1": 2 / (1 / recall + 1 / precision),
        "f2": 5 / (4 / recall + 1 / precision),
        "false_positive_rate": rate,
        "balanced_accuracy": (recall + 1 - rate) / 2,
        "roc_auc": norm.cdf(separation / np.sqrt(2)),
        "average_precision": precision_at(positives).mean(),
        "recall_by_cost": recall_by_cost,
        "cost": prevalence * (1 - recall_by_cost) + (1 - prevalence) * rate * FALSE_ALARM_COST,
        "recall@fpr=0.01": recall_at(norm.isf(0.01)),
        "precision@recall=0.8": precision_at(separation + norm.isf(0.8)),
        "precision@top=N": precision_at(top(prevalence)),
        "recall@top=1%": recall_at(top(0.01)),
        "precision@top=N/day": in_top_of_day * cell.positives / (DAYS * top_of_day),
    }


def sample(rng: np.random.Generator, cell: Cell, design: Design) -> Observations:
    """One test set."""
    size = design.group_size
    groups = round(cell.rows / size)
    positive = np.repeat(np.arange(groups) < max(rng.binomial(groups, cell.prevalence), 2), size)
    noise = np.repeat(rng.standard_normal(groups), size)
    if size > 1:
        noise = np.sqrt(0.6) * noise + np.sqrt(0.4) * rng.standard_normal(len(noise))
    scores = noise + cell.separation * positive
    rows = Observations(positive, scores, flagged=scores >= cell.threshold)
    if size > 1:
        rows = rows._replace(entity=np.repeat(np.arange(groups), size))
    if design.kept:
        chance = design.kept(rng, positive, scores)
        rows = rows._replace(weight=1 / chance).where(rng.random(len(scores)) < chance)
    if design.amounts:
        (spread, correlation), noise = design.amounts, rows.scores - cell.separation
        mixed = correlation * noise + np.sqrt(1 - correlation**2) * rng.standard_normal(len(noise))
        rows = rows._replace(
            cost=np.where(rows.positive, np.exp(spread * mixed - spread**2 / 2), FALSE_ALARM_COST)
        )
    if design.metrics == AT_POINTS:
        rows = rows._replace(time=86_400.0 * rng.integers(DAYS, size=len(rows.scores)))
    return rows


def coverage(cell: Cell, design: Design, trials: int) -> list[float]:
    rng = np.random.default_rng([cell.positives, round(1000 * cell.prevalence), round(100 * cell.separation)])
    # There is room to review as many rows as there are positives.
    metrics = {
        name: metric_named(name.replace("N/", f"{cell.positives // DAYS}/").replace("N", str(cell.positives)))
        for name in design.metrics
    }
    true, held = truth(cell, design), []
    for trial in range(trials):
        rows = sample(rng, cell, design)
        positives = rows.where(rows.positive)
        by_period = () if rows.time is None else (PeriodCurve.empty("day", np.arange(DAYS), positives),)
        builder = TallyBuilder(Layout(np.unique(positives.scores), by_period=by_period))
        builder.add(rows)
        tally = builder.total()
        if rows.entity is not None:
            tally = replace(tally, design_effects=design_effects(metrics.values(), tally, rows))
        found = {name: metric.estimate(tally, trial) for name, metric in metrics.items()}
        held.append(
            [np.nan if e.value is None else e.low <= true[name] <= e.high for name, e in found.items()]
        )
    return list(np.nanmean(held, axis=0))


def wrong_passes(positives: int, floor: float, trials: int) -> float:
    """How often a model with recall just under the floor passes at gate.confidence 0.95."""
    passed = 0
    for caught in np.random.default_rng(positives).binomial(positives, floor - 0.001, trials):
        outcomes = np.array([caught, 50, positives - caught, 5000])
        tally = Tally(outcomes, Sums.unweighted(outcomes))
        passed += metric_named("recall").bounds(tally, 0.95, seed=0)[0] >= floor
    return passed / trials


def cells(positives=POSITIVES, prevalences=PREVALENCES) -> list[Cell]:
    return [Cell(*each) for each in product(positives, prevalences, SEPARATIONS)]


SAMPLED = cells((30, 100, 300), (0.005, 0.02))
STUDIES = {
    "Independent rows": (Design(), cells()),
    "Groups of five rows": (Design(group_size=5), cells((75, 250, 1000), (0.1,))),
    "Negatives sampled 1 in 20": (Design(WEIGHTED, kept=one_in_twenty), SAMPLED),
    "Rows sampled by score": (Design(WEIGHTED, kept=by_score), SAMPLED),
    "Uneven weights": (Design(WEIGHTED, kept=unevenly), SAMPLED),
    "Money": (Design(MONEY, amounts=(1, 0)), cells(prevalences=(0.02,))),
    "Money, with large amounts often missed": (
        Design(MONEY, amounts=(1.25, -0.3)),
        cells(prevalences=(0.02,)),
    ),
    "Money, with negatives sampled": (Design(MONEY, kept=one_in_twenty, amounts=(1, 0.3)), SAMPLED),
    "Parameters": (Design(AT_POINTS), cells(prevalences=(0.02, 0.1))),
    "Parameters, with negatives sampled": (Design(AT_POINTS, kept=one_in_twenty), SAMPLED),
    "Parameters, in groups of five": (Design(AT_POINTS, group_size=5), cells((75, 250, 1000), (0.1,))),
}


def show(title: str, trials: int) -> None:
    design, grid = STUDIES[title]
    held = np.array([coverage(cell, design, trials) for cell in grid])
    print(f"\n{title}, {len(grid)} cells\n\n| Metric | Mean | Lowest cell | At |\n|---|---|---|---|")
    for metric, shares in zip(design.metrics, held.T, strict=True):
        lowest = tuple(grid[shares.argmin()])
        print(f"| {metric} | {shares.mean():.3f} | {shares.min():.3f} | {lowest} |", flush=True)


def main(trials: int) -> None:
    for title in STUDIES:
        show(title, trials)
    worst = max(wrong_passes(n, floor, 10 * trials) for n in POSITIVES for floor in (0.5, 0.7, 0.8, 0.9))
    print(f"\nWith gate.confidence 0.95, recall just under its floor passes at most {worst:.1%} of runs.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
