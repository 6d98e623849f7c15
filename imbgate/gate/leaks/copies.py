"""Judged rows that the model saw in training: with the same features, or with the same long text."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from imbgate.core.wording import count, quoted
from imbgate.dataset.scored import MethodScores, ScoredData
from imbgate.gate.leaks.duplicates import FEWEST_DUPLICATES, Duplicates, without_identifiers
from imbgate.gate.leaks.resampling import RESAMPLE_LATER
from imbgate.gate.leaks.suspicion import SecondLook, Suspicion, rescored, without_rows
from imbgate.gate.single_features import FeatureFindings
from imbgate.spec.plan import Plan

_LONG_TEXT = 30  # characters, on average
_MANY_TEXTS = 0.1  # of the rows. With fewer, they are categories with long names


class Copies(NamedTuple):
    suspicions: list[Suspicion]
    otherwise: str  # what was found of duplicates, for when there is no suspicion


def suspect_copies(scored: ScoredData, features: FeatureFindings) -> Copies:
    data, noun = scored.data, scored.noun
    for name in _long_texts(features):
        duplicates = Duplicates(data, [name])
        if duplicates.count >= FEWEST_DUPLICATES and duplicates.share_their_label():
            sign = f"{_some(duplicates, noun)} have the same {quoted(name)} as a training row"
            return Copies([_suspicion(sign, duplicates, scored)], "")

    duplicates = Duplicates(data, without_identifiers(features.used, data))
    seen = f"{_some(duplicates, noun)} {'has' if duplicates.count == 1 else 'have'} a duplicate in training"
    if not duplicates.count:
        return Copies([], f"no {noun} judged has a duplicate among the data's training rows")
    if duplicates.count < FEWEST_DUPLICATES:
        return Copies([], f"only {seen}")
    if not duplicates.look_like_copies(scored.methods[data.plan.gated]):
        return Copies([], f"although {seen}, they behave like chance matches and not like copies")
    return Copies([_suspicion(seen, duplicates, scored)], "")


def _long_texts(features: FeatureFindings) -> list[str]:
    assert features.sample
    table, names = features.sample.rows.table, []
    for name in filter(table.is_text, features.used):
        texts = table.text(name).counts()
        is_long = sum(len(text) * rows for text, rows in texts.items()) >= _LONG_TEXT * len(table)
        if is_long and len(texts) >= _MANY_TEXTS * len(table) and any(" " in text for text in texts):
            names.append(name)
    return names


def _some(duplicates: Duplicates, noun: str) -> str:
    return f"{duplicates.count:,} of {count(duplicates.judged_positives, noun)} judged"


def _suspicion(sign: str, duplicates: Duplicates, scored: ScoredData) -> Suspicion:
    plan = scored.data.plan

    def unseen() -> tuple[MethodScores, Plan]:
        scores = scored.methods[plan.gated]
        return replace(scores, rows=duplicates.removed_from(scores.rows).cache()), plan

    again = None
    if scored.model.fitted_here:
        one_of_each = partial(without_rows, scored.data, duplicates.repeated_positives())
        again = rescored(scored, f"with one copy of each {scored.noun},", one_of_each)
    remedy = f"{RESAMPLE_LATER}, remove the copies, or keep related rows together with `split.group`"
    return Suspicion(
        "copies", sign, remedy, second_look=again, unseen_rows=SecondLook("without them", unseen)
    )
