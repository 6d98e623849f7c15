"""Columns that the spec gives no role, but whose names or first cells hint at one.

They are read along with the rest, so that a run can ask about them or judge again by them.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from itertools import islice, pairwise

from imbgate.core.names import normalise
from imbgate.dataset.roles import Hints, Roles
from imbgate.dataset.sides import may_mark_sides
from imbgate.formats import dates
from imbgate.spec.plan import Plan

FirstCells = Mapping[str, Sequence[str]]

FIRST_ROWS = 100  # stored runs hold digests of this many

_DIGESTED_COLUMNS = 12
_FEWEST_VALUES = 3

_SAMPLING_WEIGHT = re.compile(
    r"\b((sampl\w*|survey|design|case|row|instance|example|importance|prob\w*|ipw?|p)"
    r" ?(weights?|wts?|wgts?)|ipw)\b"
)
_WEIGHT = re.compile(r"weight|wgt|\bwts?\b|^w$")
_ID = r"(id|uid|uuid|guid|key|no|nr|num|number|code|name|hash|ref)"
_NOUN = (
    r"(patient|pat|subject|subj|respondent|player|person|participant|individual|member|child|student"
    r"|employee|speaker|author|household|family|customer|cust|client|user|account|acct|card|policy"
    r"|borrower|driver|company|firm|session|device|machine|sensor|engine|vehicle|turbine|host|serial"
    r"|email|animal)"
)
# "years_at_company" ends in a noun too, and is a measurement.
_ENTITY = re.compile(
    rf"^{_NOUN}$|({_NOUN}|unit) ?{_ID}$|(^| )(id|uid|uuid|guid|pid|mrn|vin|imei|msisdn)$|^(nr|rid)$|^id "
)
# These recur in new data, so a model may rightly learn them.
_CATEGORY = re.compile(
    r"\b(type|category|class|status|kind|channel|region|country|state|city|zip"
    r"|product|item|sku|diagnosis|error)\b"
)
_CODE = re.compile(r"([A-Za-z]+[-_ ]?)[0-9]{3,}|[0-9a-f-]{16,}")
_TIME = re.compile(r"(date|time|timestamp|\bts|\bdt|\bday|\bat|created|epoch)\b")
_DATE = re.compile(r"(\w+ )?(date|datetime|timestamp)")
_UNIX_TIME = re.compile(r"1[0-9]{9}([0-9]{3}){0,3}(\.[0-9]*)?")
_NOT_THE_ROWS_TIME = re.compile(r"birth|\bdob\b|\bborn\b|\bbday|geburt|nacim|naissance|nascita|expir")


def with_hints(roles: Roles, plan: Plan, first_cells: FirstCells) -> Roles:
    cells = {
        name: [cell.strip() for cell in own[:FIRST_ROWS]]
        for name, own in first_cells.items()
        if name != roles.label
    }
    if plan.model.finished:
        return replace(roles, hints=_for_finished_model(roles, plan, cells))
    if plan.split.kind not in ("random", "folds", "column") or not plan.spec.gate.leakage:
        return roles
    # imbgate's own split keeps the spec's entity on one side.
    kept_apart = roles.split_group if roles.split_column else roles.entity
    free = [name for name in cells if name not in (roles.id, kept_apart, *roles.for_split, *roles.amounts)]
    times = [name for name in free if name == roles.time or _is_rows_time(name, cells[name])]
    entities = [
        name
        for name in free
        if name not in times and (name == roles.entity or _names_entities(name, cells[name]))
    ]
    return replace(roles, hints=Hints(entities=tuple(entities), times=tuple(times)))


def is_sampling_weight(name: str) -> bool:
    """By its name alone. A plain "weight" may be a body's."""
    return bool(_SAMPLING_WEIGHT.search(_words(name)))


def _for_finished_model(roles: Roles, plan: Plan, cells: FirstCells) -> Hints:
    taken = {roles.id, roles.score, roles.decision, *roles.amounts, *roles.for_split, *roles.ignored}
    unused = [name for name in cells if name not in taken]
    sides = [name for name in unused if may_mark_sides(name, cells[name])]
    if not plan.spec.predictions:
        return Hints(sides=tuple(sides))
    weights = [name for name in unused if is_sampling_weight(name) or _WEIGHT.search(_words(name))]
    telling = (name for name in cells if _tells_rows_apart(cells[name]))
    digests = {
        normalise(name): sha256("\n".join(map(normalise, cells[name])).encode(errors="replace")).hexdigest()[
            :16
        ]
        for name in islice(telling, _DIGESTED_COLUMNS)
    }
    return Hints(sides=tuple(sides), weights=() if plan.is_weighted else tuple(weights), digests=digests)


def _words(name: str) -> str:
    """patientID and patient_id are both "patient id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def _names_entities(name: str, cells: Sequence[str]) -> bool:
    if _CATEGORY.search(_words(name)):
        return False
    is_text = any(cell[:1].isalpha() for cell in cells)
    if _ENTITY.search(_words(name)) or (is_text and re.search(f"{_NOUN}$", _words(name))):
        return True
    # Whatever its name: hashes, or numbers behind one prefix, such as P0017.
    codes = [_CODE.fullmatch(cell) for cell in cells if cell]
    return all(codes) and len({code[1] for code in codes if code}) == 1 and not cells[0].isdigit()


def _is_rows_time(name: str, cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell]
    if not filled or _NOT_THE_ROWS_TIME.search(_words(name)):
        return False
    if re.fullmatch(r"[-+]?[0-9]*[.,]?[0-9]*", filled[0]):  # a number is a date only under a date's name
        if _DATE.fullmatch(_words(name)):
            return True
        spellings = (dates.SORTED_DIGITS, _UNIX_TIME)
        return bool(_TIME.search(_words(name))) and any(
            all(map(each.fullmatch, filled)) for each in spellings
        )
    return 2 * sum(map(dates.is_date, filled[:20])) > len(filled[:20])


def _tells_rows_apart(cells: Sequence[str]) -> bool:
    """Any two files can have the same row numbers."""
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]
    counts_rows = len(numbers) == len(cells) and all(low + 1 == high for low, high in pairwise(numbers))
    return len(set(cells)) >= _FEWEST_VALUES and not counts_rows
