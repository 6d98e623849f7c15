"""`baseline`: a model that is no real gain on always giving the commonest answer."""

from math import isnan

from imbgate.core.wording import figure, limit_figure, percent
from imbgate.gate.measurement import Measurement
from imbgate.result.estimate import Estimate
from imbgate.result.record import Check
from imbgate.stats.chance import ALPHA
from imbgate.stats.limits import as_balanced_accuracy, saves_money, trivial_cost, youden_index


def check(measured: Measurement) -> list[Check]:
    plan, counts = measured.plan, measured.tally.counts
    goal, margin = plan.goal, plan.goal.baseline_margin
    accuracy, baseline = figure(measured.estimates["accuracy"].value), figure(float(counts.baseline_accuracy))
    needed = round(as_balanced_accuracy(margin), 12)
    balanced = (
        f"Balanced accuracy is {figure(measured.estimates['balanced_accuracy'].value, needed)}. "
        f"Guessing scores 0.5, and the gate needs {f'{needed:.12g}' if margin else 'more'}"
    )

    if not goal.beats_baseline(counts):
        passed, key = False, "baseline_margin"
        message = f"the model's accuracy {accuracy} is no real gain on the baseline {baseline}. {balanced}"
    elif not goal.clears_accuracy_margin(counts):
        passed, key = False, "accuracy_margin"
        band = limit_figure(goal.accuracy_margin or 0)
        message = f"accuracy {accuracy} is within {band} of the baseline {baseline}"
    elif measured.chance_of_gain > ALPHA:
        passed, key = False, "baseline_margin"
        message = (
            "chance explains the model's gain on the baseline: on so few rows, flags placed at random "
            f"would do as well {percent(measured.chance_of_gain)} of the time"
        )
    elif not saves_money(counts):
        passed, key = False, "baseline_margin"
        cost, trivial = measured.estimates["cost"].value, float(trivial_cost(counts))
        flagged = "nothing" if counts.in_money.positives <= counts.in_money.negatives else "everything"
        message = (
            f"the model's mistakes cost {figure(cost, trivial)} a row, "
            f"which is more than the {figure(trivial, cost)} of flagging {flagged}"
        )
    else:
        passed, key = True, "baseline_margin"
        message = f"the model is clear of the baseline. {balanced}"

    gain = float(youden_index(counts))
    value = Estimate(0.0 if isnan(gain) else gain)
    line = plan.at("gate", key).line or plan.at("floors").line
    return [Check("baseline", passed, message, value=value, limit=margin, line=line)]
