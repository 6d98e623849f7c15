"""`gate.accept`: the findings that a team has looked at, and lets stand."""

from imbgate.core.names import normalise
from imbgate.core.wording import as_yaml
from imbgate.dataset.labelled import LabelledData
from imbgate.result.findings import Finding, FindingKind


def failed_unless_accepted(
    kind: FindingKind, columns: list[str], found: str, remedy: str, data: LabelledData
) -> Finding:
    written = data.plan.spec.gate.accept
    # A column may be named like a kind. The word then means the column, unless the finding is about none.
    is_kind_accepted = kind in written and not (columns and kind in map(normalise, data.roles.accepted))
    if is_kind_accepted or (columns and set(columns) <= set(data.roles.accepted)):
        return Finding(kind, columns, "accepted", f"accepted by `gate.accept`: {found}")
    kept = (name if isinstance(name, int) else as_yaml(name) for name in written)
    line = f"accept: [{', '.join([*map(str, kept), *map(as_yaml, columns or [kind])])}]"
    return Finding(
        kind, columns, "failed", f"{found}. {remedy}. If this is no mistake, write `{line}` under `gate`"
    )
