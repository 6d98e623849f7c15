"""The leakage check: a feature that is the label, or a verdict that rests on rows seen in training."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from imbgate.core.arrays import Bools, Hashes, Ints
from imbgate.core.table import hashes
from imbgate.core.wording import count, listing, quoted
from imbgate.dataset.roles import useless
from imbgate.dataset.scored import Rows, Scored, Trial, gather, tally
from imbgate.dataset.splits import TRAINING
from imbgate.gate.checks import Checker
from imbgate.gate.single_features import Findings
from imbgate.result.record import Check
from imbgate.stats.curve import Curve
from imbgate.stats.tally import Tally

# Coarse features give honest rows twins too. Copies are told from those by these signs.
_FEWEST_TWINS = 10
_PURE_SHARE = 0.9
_DISTINCT_SHARE = 0.99
_CLEARLY_BETTER = 0.65  # how often a positive with a twin outscores one without

_MIX = np.uint64(0xD6E8FEB86659FD93)


Rejudge = Callable[[Scored, Tally], bool]  # whether the gate's verdict would turn to a failure on these rows


def check(trial: Trial, findings: Findings | None, checker: Checker, would_fail: Rejudge) -> Check:
    spec = checker.spec
    line = spec.at("split").line or spec.at("dataset").line
    if findings is None or (findings.all_judged and not findings.reproducing):
        return Check("leakage", None, "leakage was not judged: the model's training rows are not in the data")
    if findings.reproducing:
        name, found = next(iter(findings.reproducing.items()))
        others = listing(map(quoted, list(findings.reproducing)[1:]))
        message = (
            f"the feature {quoted(name)} reproduces the label: alone, it catches {found.tp:,} of "
            f"{count(found.positives, checker.noun)} with {count(found.fp, 'false alarm')}"
            f"{f', and so can {others}' if others else ''}. If it is known only after the outcome, "
            f"{'fit the model without it' if spec.finished else 'list it under `ignore`'}"
        )
        return Check("leakage", False, message, line=line)
    return replace(_twins(trial, findings.used, checker, would_fail), line=line)


def _fingerprints(rows: Rows, features: list[str]) -> Hashes:
    prints = np.zeros(len(rows), dtype=np.uint64)
    for name in features:
        prints += hashes(rows.table[name])
        prints *= _MIX
        prints ^= prints >> np.uint64(29)
    return prints


def _elsewhere(prints: Hashes, folds: Ints, known: Hashes, known_folds: Ints) -> Bools:
    """Whether each row has a twin among the known rows of another fold, which its model was fitted on."""
    if not len(known):
        return np.zeros(len(prints), dtype=bool)
    order = np.lexsort((known_folds, known))
    known, known_folds = known[order], known_folds[order]
    first, end = np.searchsorted(known, prints, "left"), np.searchsorted(known, prints, "right")
    lowest, highest = known_folds[np.minimum(first, len(known) - 1)], known_folds[end - 1]
    return np.asarray((end > first) & ((lowest != folds) | (highest != folds)))


def _twins(trial: Trial, features: list[str], checker: Checker, would_fail: Rejudge) -> Check:
    spec = checker.spec
    if spec.features or spec.model.file:
        # An identifier among the features would make every copy look new.
        table = trial.everything.map(lambda rows: rows.table).first()
        features = [name for name in features if not useless(name, table[name], unnamed=False)] or features
    clean = "no feature reproduces the label, and "

    def prints_of(side: bool) -> tuple[Hashes, Ints]:
        def pack(batch: Rows) -> tuple[Hashes, Ints]:
            rows = batch.where(batch.positive == side)
            return _fingerprints(rows, features), rows.folds

        prints, folds = zip(*trial.everything.collect(pack), strict=True)
        return np.concatenate(prints), np.concatenate(folds)

    rare, rare_folds = prints_of(True)
    prints, folds = rare[rare_folds != TRAINING], rare_folds[rare_folds != TRAINING]
    twinned = _elsewhere(prints, folds, rare, rare_folds)
    seen = f"{twinned.sum():,} of {count(len(prints), checker.noun)} judged have a twin in training"
    if twinned.sum() < _FEWEST_TWINS:
        return Check(
            "leakage",
            True,
            clean + (f"only {seen}" if twinned.any() else f"no {checker.noun} judged was seen in training"),
        )

    others, other_folds = prints_of(False)
    mixed = _elsewhere(prints, folds, others, other_folds)
    scored = trial.methods[spec.gated]
    judged = gather(scored.rows.map(Rows.rare))[0]
    pure = (twinned & ~mixed).sum() >= _PURE_SHARE * (twinned | mixed).sum()
    if not (
        pure and (_tells_rows_apart(others[other_folds != 0]) or _clearly_better(twinned | mixed, judged))
    ):
        return Check(
            "leakage", True, f"{clean}although {seen}, they behave like chance matches and not like copies"
        )

    known, known_folds = np.concatenate([rare, others]), np.concatenate([rare_folds, other_folds])
    unseen = scored.rows.map(
        lambda rows: rows.where(~_elsewhere(_fingerprints(rows, features), rows.folds, known, known_folds))
    )
    scored = replace(scored, rows=unseen.keep())
    left = tally(scored, spec, trial.roles.group)
    if left.confusion.positives < spec.gate.min_positives:
        outcome = f"without them there would be {count(left.confusion.positives, checker.noun)} to judge"
    elif would_fail(scored, left):
        c = left.confusion
        outcome = f"without them the gate fails, with {c.tp:,} of {c.positives:,} caught"
    else:
        return Check("leakage", True, f"{clean}although {seen}, the verdict is the same without them")
    remedy = (
        "Remove the copies, resample only after the split, or keep related rows together with `split.group`"
    )
    return Check("leakage", False, f"{seen}, and {outcome}. {remedy}")


def _tells_rows_apart(training: Hashes) -> bool:
    """If the other class's training rows all differ, the features are too fine to match by chance."""
    ordered = np.sort(training)
    return len(ordered) >= 100 and (ordered[1:] != ordered[:-1]).mean() >= _DISTINCT_SHARE


def _clearly_better(twinned: Bools, rare: Rows) -> bool:
    if twinned.all():
        return True
    with_twin, without = int(twinned.sum()), int((~twinned).sum())
    wins = Curve.of(twinned, rare.scores).roc_auc.value
    # In standard errors: Mann and Whitney's test of the scores, and that of two shares of the catches.
    ranks = (wins - 0.5) / np.sqrt((with_twin + without + 1) / (12 * with_twin * without))
    catches = np.corrcoef(twinned, rare.flagged)[0, 1] * np.sqrt(len(rare)) if np.ptp(1 * rare.flagged) else 0
    return bool(
        max(ranks, catches) >= 3 or (wins >= _CLEARLY_BETTER and (ranks >= 2 or without < _FEWEST_TWINS))
    )
