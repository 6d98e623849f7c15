"""`prevalence`: a pass that rests on a test set with far more positives than the model will meet."""

import sys
from dataclasses import replace

from imbgate.core.wording import count, percent
from imbgate.dataset.scored import MethodScores, ScoredData
from imbgate.dataset.splits import FIRST_FOLD
from imbgate.gate.acceptance import failed_unless_accepted
from imbgate.gate.retrial import Retrial
from imbgate.result.findings import Finding
from imbgate.result.record import Check, Record
from imbgate.stats.chance import ALPHA, chance_of_overlap

_TIMES = 2


def check(scored: ScoredData, base: Record | None, retrial: Retrial) -> list[Check]:
    plan, judged = scored.data.plan, retrial.first.confusion
    elsewhere = _shares_elsewhere(scored, base)
    share = judged.positives / judged.rows
    if plan.is_weighted or not elsewhere or share <= _TIMES * min(elsewhere.values()):
        return []
    where = min(elsewhere, key=elsewhere.__getitem__)
    weighted = replace(plan, spec=plan.spec.model_copy(update={"prevalence": elsewhere[where]}))
    scores, how = scored.methods[plan.gated], "Weighted to that share"
    outcome = retrial.judge(scores, weighted)
    if outcome.verdict != "fails" and not judged.fp:  # no weight moves a count of 0, which may be luck
        outcome = retrial.judge(_with_one_false_alarm(scores), weighted)
        how += f", and had just one of the {count(judged.negatives, 'other row')} been flagged"
    found = (
        f"{percent(share)} of the judged rows are positive, against {percent(elsewhere[where])} of {where}. "
        f"{how}, {outcome.words}"
    )
    finding = Finding("prevalence", [], "cleared", found)
    if outcome.verdict == "fails":
        remedy = (
            "State the share that the model will meet, as in `prevalence: "
            f"{elsewhere[where]:.3g}`, or give a `weight`"
        )
        finding = failed_unless_accepted("prevalence", [], found, remedy, scored.data)
    line = plan.at("split").line or plan.at("dataset").line
    return [Check("prevalence", finding.status != "failed", finding.message, line=line, findings=[finding])]


def _with_one_false_alarm(scores: MethodScores) -> MethodScores:
    first = min(scores.rows.collect(lambda rows: rows.positions[~rows.positive].min(initial=sys.maxsize)))
    return scores.map(lambda rows: replace(rows, flagged=rows.flagged | (rows.positions == first)))


def _shares_elsewhere(scored: ScoredData, base: Record | None) -> dict[str, float]:
    shares, training = {}, scored.data.fold_sizes.training(FIRST_FOLD)
    judged = scored.data.fold_sizes.all_judged
    # A handful of training positives can be half their share by luck.
    chance = chance_of_overlap(judged.positives, judged.negatives, training.positives, training.negatives)
    if training.has_both and chance <= ALPHA:
        shares["the training rows"] = training.positives / training.rows
    if base and (then := base.gated_method.in_the_world).positives:
        shares["the base run's"] = then.positives / then.rows
    return shares
