"""`leakage`: a feature that is the label, or a verdict that rests on rows seen in training."""

from collections.abc import Callable
from dataclasses import replace

from imbgate.core.wording import count, listing, quoted
from imbgate.dataset.counting import tally_for_intervals
from imbgate.dataset.scored import MethodScores, ScoredData
from imbgate.gate.duplicates import FEWEST_DUPLICATES, Duplicates
from imbgate.gate.measurement import Measurement
from imbgate.gate.single_features import FeatureFindings
from imbgate.result.record import Check, Confusion
from imbgate.spec.plan import Plan

# Judges the gate again on the rows that remain without the suspect ones,
# and says whether a pass would turn into a failure.
FailsWithout = Callable[[MethodScores, Measurement], bool]


def check(
    scored: ScoredData, features: FeatureFindings, plan: Plan, fails_without: FailsWithout
) -> list[Check]:
    if not plan.spec.gate.leakage:
        return []
    if features.reproducing:
        passed, message = False, _reproducing(features.reproducing, scored)
    elif features.has_training_rows:
        passed, message = _duplicated(scored, features.used, plan, fails_without)
    else:
        return [
            Check("leakage", None, "leakage was not judged: the model's training rows are not in the data")
        ]
    return [Check("leakage", passed, message, line=plan.at("split").line or plan.at("dataset").line)]


def _reproducing(features: dict[str, Confusion], scored: ScoredData) -> str:
    name, *others = features
    found = features[name]
    message = (
        f"the feature {quoted(name)} reproduces the label: alone, it catches {found.tp:,} of "
        f"{count(found.positives, scored.noun)} with {count(found.fp, 'false alarm')}"
    )
    if others:
        message += f", and so can {listing(map(quoted, others))}"
    remedy = "list it under `ignore`" if scored.model.fitted_here else "fit the model without it"
    return f"{message}. If it is known only after the outcome, {remedy}"


def _duplicated(
    scored: ScoredData, features: list[str], plan: Plan, fails_without: FailsWithout
) -> tuple[bool, str]:
    noun, scores = scored.noun, scored.methods[plan.gated]
    duplicates = Duplicates(scored.data, features)
    clean = "no feature reproduces the label, and"
    if not duplicates.count:
        return True, f"{clean} no {noun} judged was seen in training"
    judged = count(duplicates.judged_positives, noun)
    seen = f"{duplicates.count:,} of {judged} judged have a duplicate in training"
    if duplicates.count < FEWEST_DUPLICATES:
        return True, f"{clean} only {seen}"
    if not duplicates.look_like_copies(scores):
        return True, f"{clean} although {seen}, they behave like chance matches and not like copies"

    unseen = replace(scores, rows=duplicates.removed_from(scores.rows).cache())
    (tally,) = tally_for_intervals(unseen, plan)
    measured, left = Measurement(tally, plan, noun), tally.confusion
    if not measured.has_enough_positives:
        outcome = f"without them there would be {measured.evidence} to judge"
    elif fails_without(unseen, measured):
        outcome = f"without them the gate fails, with {left.tp:,} of {left.positives:,} caught"
    else:
        return True, f"{clean} although {seen}, the verdict is the same without them"
    remedy = (
        "Remove the copies, resample only after the split, or keep related rows together with `split.group`"
    )
    return False, f"{seen}, and {outcome}. {remedy}"
