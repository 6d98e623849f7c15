"""Recall and precision over the judged time."""

from collections.abc import Callable

import numpy as np

from imbgate.core.arrays import Floats, Ints
from imbgate.dataset.amounts import at_prevalence
from imbgate.dataset.rows import Rows
from imbgate.dataset.scored import ScoredData
from imbgate.result.plot_data import Timeline
from imbgate.spec.plan import Plan
from imbgate.stats.counts import Counts, outcome_of_each
from imbgate.stats.metrics import COUNT_METRICS
from imbgate.stats.periods import period_name, period_numbers

_POSITIVES_A_STEP = 8  # with fewer, the lines are mostly noise
_FEWEST_STEPS, _MOST_STEPS = 6, 60


def timeline_of(scored: ScoredData, plan: Plan) -> Timeline | None:
    data, batches = scored.data, scored.methods[plan.gated].rows
    column = data.roles.time
    if column is None:
        return None
    ends = batches.collect(lambda rows: (rows.times.min(initial=np.inf), rows.times.max(initial=-np.inf)))
    span = np.array([min(first for first, _ in ends), max(last for _, last in ends)])
    positives = sum(sizes.positives for sizes in data.fold_sizes.judged)
    most = int(np.clip(positives // _POSITIVES_A_STEP, _FEWEST_STEPS, _MOST_STEPS))
    step, names, index_of = (_periods if column in data.date_columns else _ranges)(span, most)
    if len(names) < 2:
        return None

    def count(rows: Rows) -> Floats:
        cells = 4 * index_of(rows.times) + outcome_of_each(rows.positive, rows.flagged)
        return np.bincount(cells, rows.weight, 4 * len(names)).astype(np.float64)

    tp, fp, fn, tn = at_prevalence(batches, plan).total(count).reshape(-1, 4).T
    recall, precision = (COUNT_METRICS[name].of(Counts(tp, fp, fn, tn)) for name in ("recall", "precision"))
    return Timeline(column, step, names, recall, precision)


_Steps = tuple[str, list[str], Callable[[Floats], Ints]]  # what a step is, their names, and each time's step


def _periods(span: Floats, most: int) -> _Steps:
    """The finest that are few enough. A coarser one must still leave a line to draw."""
    chosen = "hour"
    for coarser in ("day", "week", "month", "year"):
        steps, fewer = (np.ptp(period_numbers(span, period)) + 1 for period in (chosen, coarser))
        if steps > most and (fewer >= 3 or steps > _MOST_STEPS):
            chosen = coarser
    first, last = period_numbers(span, chosen).tolist()
    names = [period_name(number, chosen) for number in range(first, last + 1)]
    return chosen, names, lambda times: period_numbers(times, chosen) - first


def _ranges(span: Floats, most: int) -> _Steps:
    """Equal ones, with a round width."""
    first, last = span.tolist()
    if not 0 < last - first < np.inf:
        return "", [], lambda times: np.zeros(len(times), dtype=np.intp)
    power = 10 ** np.floor(np.log10((last - first) / most))
    width = next(power * size for size in (1, 2, 5, 10) if power * size * most >= last - first)
    start = np.floor(first / width)
    names = [f"{width * step:.12g}" for step in np.arange(start, np.floor(last / width) + 1)]
    return f"range of {width:.12g}", names, lambda times: (np.floor(times / width) - start).astype(np.intp)
