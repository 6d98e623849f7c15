"""`leakage`: a verdict that rests on what the model could not know of new rows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from imbgate.core.errors import InputError, ModelError
from imbgate.core.wording import capitalised
from imbgate.dataset.scored import ScoredData
from imbgate.gate.acceptance import failed_unless_accepted
from imbgate.gate.leaks.columns import suspect_columns
from imbgate.gate.leaks.copies import Copies, suspect_copies
from imbgate.gate.leaks.label_from_score import suspect_labels
from imbgate.gate.leaks.random_split import suspect_split
from imbgate.gate.leaks.resampling import suspect_resampling
from imbgate.gate.leaks.suspicion import SecondLook, Suspicion, without_columns
from imbgate.gate.retrial import Outcome, Retrial
from imbgate.gate.single_features import FeatureFindings
from imbgate.result.findings import Finding
from imbgate.result.record import Check

_ORDER = ("failed", "accepted", "open", "cleared")


def check(scored: ScoredData, features: FeatureFindings, retrial: Retrial) -> list[Check]:
    plan = scored.data.plan
    if not plan.spec.gate.leakage:
        return []
    copies = suspect_copies(scored, features) if features.has_training_rows else Copies([], "")
    inquiry = _Inquiry(scored, retrial)
    for suspicion in sorted(
        _suspicions(scored, features, copies, retrial), key=lambda each: not each.is_certain
    ):
        inquiry.look_into(suspicion)

    findings = sorted(inquiry.findings, key=lambda finding: _ORDER.index(finding.status))
    if inquiry.has_failed:
        findings = [finding for finding in findings if finding.status in ("failed", "accepted")]
    sentences = [finding.message for finding in findings]
    passed: bool | None = not inquiry.has_failed
    if passed and any(finding.status == "open" for finding in findings):
        passed = None
    elif passed and not features.has_training_rows:
        passed = None
        sentences.append("leakage was not judged in full: the model's training rows are not in the data")
    elif not findings:
        sentences.append(f"no sign of a leak was found, and {copies.otherwise}")
    message = ". ".join([sentences[0], *map(capitalised, sentences[1:])])
    return [
        Check(
            "leakage",
            passed,
            message,
            line=plan.at("split").line or plan.at("dataset").line,
            findings=findings,
        )
    ]


def _suspicions(
    scored: ScoredData, features: FeatureFindings, copies: Copies, retrial: Retrial
) -> Iterator[Suspicion]:
    if sign := scored.model.seen_judged_rows:
        remedy = "Return it unfitted" if scored.model.fitted_here else "Fit it on the training rows alone"
        yield Suspicion("fitted_model", sign, remedy, is_certain=True)
    yield from suspect_labels(scored, retrial.first)
    if not features.used:
        return
    accepted = scored.data.roles.accepted
    columns = suspect_columns(scored, features, accepted)
    yield from columns
    # A leaking column would carry the model through any other second look.
    leaking = [name for each in columns for name in each.columns if name not in accepted]
    yield from suspect_split(replace(scored, data=without_columns(scored, leaking)))
    yield from suspect_resampling(scored, features.used)
    yield from copies.suspicions


class _Inquiry:
    """A gate that has failed already pays for no second fit."""

    def __init__(self, scored: ScoredData, retrial: Retrial) -> None:
        self.findings: list[Finding] = []
        self._scored, self._retrial = scored, retrial
        self._outcome = cache(self._take)  # suspicions may share a look

    @property
    def has_failed(self) -> bool:
        return any(finding.status == "failed" for finding in self.findings)

    def look_into(self, suspicion: Suspicion) -> None:
        kind, columns = suspicion.kind, suspicion.columns
        look, unseen = self._best_look(suspicion), suspicion.unseen_rows
        leaves_too_few = unseen is not None and self._outcome(unseen).verdict == "too few"
        is_certain = suspicion.is_certain or leaves_too_few
        if look is None:
            found = suspicion.sign
        elif is_certain:  # the verdict does not depend on the outcome, so only its score is told
            outcome = self._outcome(look)
            found = f"{suspicion.sign}. {capitalised(look.how)} {outcome.change or outcome.effect}"
        else:
            found = f"{suspicion.sign}. {capitalised(look.how)} {self._outcome(look).words}"

        verdict = self._outcome(look).verdict if look else None
        if is_certain or verdict == "fails":
            finding = failed_unless_accepted(kind, columns, found, suspicion.remedy, self._scored.data)
        elif verdict is None:
            finding = Finding(
                kind, columns, "open", f"{found}. The gate fails anyway, so it was not judged again for that"
            )
        else:
            finding = Finding(kind, columns, "cleared" if verdict == "holds" else "open", found)
        self.findings.append(finding)

    def _best_look(self, suspicion: Suspicion) -> SecondLook | None:
        may_fit = self._retrial.has_passed and (suspicion.is_certain or not self.has_failed)
        refit, unseen = suspicion.second_look if may_fit else None, suspicion.unseen_rows
        if refit is None or unseen is None:
            return refit or unseen
        return refit if suspicion.is_certain or self._outcome(unseen).verdict == "too few" else unseen

    def _take(self, look: SecondLook) -> Outcome:
        try:
            return self._retrial.judge(*look.scores(), look.noise)
        except InputError:
            return Outcome("too few", f"too few {self._scored.noun}s are left to judge")
        except ModelError:  # a check that could not run never passes
            return Outcome("fails", "the model's code crashes, so the pass could not be confirmed")
