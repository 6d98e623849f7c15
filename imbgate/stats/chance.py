"""Fisher's exact test, without SciPy, which takes longer to load than a small gate takes to run."""

from math import exp, lgamma

ALPHA = 0.05


def chance_of_overlap(tp: float, fp: float, fn: float, tn: float) -> float:
    """That flags placed at random would catch at least as many. Effective counts need not be whole."""
    if tp * tn <= fp * fn:
        return 1.0  # or at least about a half
    margins = (tp + fp, fn + tn, tp + fn, fp + tn)
    term = exp(
        sum(lgamma(n + 1) for n in margins) - sum(lgamma(n + 1) for n in (tp, fp, fn, tn, sum(margins) / 2))
    )
    total = term
    while min(fp, fn) >= 1 and term > 1e-12 * total:
        term *= fp * fn / ((tp + 1) * (tn + 1))
        tp, fp, fn, tn = tp + 1, fp - 1, fn - 1, tn + 1
        total += term
    return min(total, 1.0)
