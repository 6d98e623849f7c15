"""Features that hold the label, or a part of it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from imbgate.core.table import hashes
from imbgate.core.wording import count, listing, quoted
from imbgate.dataset.scored import ScoredData
from imbgate.gate.leaks.giveaways import Giveaways, find_giveaways
from imbgate.gate.leaks.label_means import is_label_mean
from imbgate.gate.leaks.suspicion import Suspicion, rescored, without_columns
from imbgate.gate.single_features import ClassSample, FeatureFindings

_MANY_VALUES = 30
_NOISE = 1  # standard errors. Both runs judge the same rows, so they share most of their luck


def suspect_columns(scored: ScoredData, features: FeatureFindings, accepted: list[str]) -> list[Suspicion]:
    """Accepted columns are looked at apart from the others, which they must neither hide nor accuse."""
    suspicions = []
    for names in ([name for name in features.used if (name in accepted) is own] for own in (False, True)):
        found = list(_signs(scored, features, names))
        # One leak would stand in for another, so the second look is without them all.
        columns = [name for each in found for name in each.columns]
        how = "without it" if len(columns) == 1 else "without them"
        if len(found) > 1:
            how = f"without {listing(map(quoted, columns))},"
        look = rescored(scored, how, partial(without_columns, scored, columns), _NOISE)
        suspicions += [replace(each, second_look=look) for each in found]
    return suspicions


def _signs(scored: ScoredData, features: FeatureFindings, names: list[str]) -> Iterator[Suspicion]:
    data, sample = scored.data, features.sample
    if sample is None:
        return
    reproducing = [name for name in names if name in features.reproducing]
    if reproducing:
        yield _reproducing(reproducing, features, scored)
    means = [name for name in names if name not in reproducing and is_label_mean(name, data, sample)]
    for name in means:
        sign = (
            f"the feature {quoted(name)} is the mean label of the rows that share its "
            "value, each row's own included"
        )
        yield Suspicion(
            "label_mean",
            sign,
            "Compute it from training rows alone, as TargetEncoder does in a pipeline",
            [name],
        )
    # An entity whose rows are all positive is a matter for the split.
    entities = [
        name for name in data.roles.hints.entities if name in names and _has_no_usual_value(name, sample)
    ]
    others = [name for name in names if name not in (*reproducing, *means, *entities)]
    if giveaways := find_giveaways(data, sample, others):
        yield _giving_away(giveaways, scored)


def _has_no_usual_value(name: str, sample: ClassSample) -> bool:
    """Unlike a code such as `reason_id`."""
    _, sizes = np.unique(hashes(sample.rows.table[name]), return_counts=True)
    return bool(len(sizes) > _MANY_VALUES and sizes.max() < 0.2 * sizes.sum())


def _reproducing(names: list[str], features: FeatureFindings, scored: ScoredData) -> Suspicion:
    name, *others = names
    found = features.reproducing[name]
    sign = (
        f"the feature {quoted(name)} reproduces the label: alone, it catches {found.tp:,} of "
        f"{count(found.positives, scored.noun)} with {count(found.fp, 'false alarm')}"
    )
    if others:
        sign += f", and so can {listing(map(quoted, others))}"
    return Suspicion("giveaway", sign, _remedy(names, scored), names, is_certain=True)


def _giving_away(giveaways: Giveaways, scored: ScoredData) -> Suspicion:
    names, found = giveaways.columns, giveaways.together
    subject = f"the features {listing(map(quoted, names))} give"
    if len(names) == 1:
        subject = f"the feature {quoted(names[0])} gives"
    marks = [f"the word {quoted(word)}" for word in giveaways.words]
    if len(marks) < len(names):
        marks.append("values or blanks")
    sign = (
        f"{subject} away {found.tp:,} of all {count(found.positives, scored.noun)}, "
        f"by {listing(marks)} that {count(found.fp, 'other row')} {'has' if found.fp == 1 else 'have'}"
    )
    return Suspicion("giveaway", sign, _remedy(names, scored), names, giveaways.are_the_label)


def _remedy(names: list[str], scored: ScoredData) -> str:
    subject, them = ("it is", "it") if len(names) == 1 else ("they are", "them")
    remedy = f"fit the model without {them}"
    if scored.model.fitted_here:
        remedy = f"list {them} under `ignore`"
        if scored.data.roles.features_are_named:
            remedy = f"take {them} out of `features`"
    return f"If {subject} known only after the outcome, {remedy}"
