"""From a file or keyword arguments to a `Plan`, with all of its mistakes reported together."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from imbgate.core.errors import InputError, Mistake, Place, Problem, Problems, input_error
from imbgate.core.wording import quoted, suggest
from imbgate.spec import document, gates, rules
from imbgate.spec.gates import Suite
from imbgate.spec.keys import Spec
from imbgate.spec.plan import Plan
from imbgate.spec.spec_file import Key, SpecFile
from imbgate.spec.values import Section, section_of

_EXAMPLE = "A spec needs `dataset`, `label` and `floors`; `imbgate init DATA` writes one."
_STAND_INS: dict[str, object] = {"dataset": "", "label": 1, "floors": {"recall": 0}}
_EXPECTED = {
    "float": "a number",
    "finite": "a number",
    "int": "a whole number",
    "bool": "`true` or `false`",
    "dict": "keys and values, as in `{key: value}`",
    "model": "keys and values, as in `{key: value}`",
}
_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}


def load(path: Path) -> Plan | Suite:
    problems = Problems()
    keys, places = document.read(path, problems)
    if not isinstance(keys, dict):
        raise input_error(Place(str(path), 1, 1), "the spec is empty or has no keys", _EXAMPLE)
    file = SpecFile(str(path), path.absolute().parent, places)
    return build_suite(keys, file, problems) if "gates" in keys else build(keys, file, problems)


def build_suite(keys: dict[Any, Any], file: SpecFile, problems: Problems | None = None) -> Suite:
    problems = problems or Problems()
    own_specs = gates.laid_over(keys, file, problems)
    outcomes = gates.each_gate(own_specs, lambda name: build(*own_specs[name]))
    with problems.collecting():
        gates.refuse_any(outcomes)
    problems.raise_any()
    plans = {name: plan for name, plan in outcomes.items() if isinstance(plan, Plan)}
    return Suite(str(keys.get("name") or Path(file.name).stem), plans)


def build(keys: dict[Any, Any], file: SpecFile, problems: Problems | None = None) -> Plan:
    problems = problems or Problems()
    broken: set[str] = set()
    for key in _blanks(keys, ()):
        problems.append(
            Problem(file.at(*key), f"`{_dotted(key)}` has no value", "Give one, or remove the key.")
        )
        broken.add(str(key[0]))
    try:
        spec = Spec.model_validate({key: value for key, value in keys.items() if key not in broken})
    except ValidationError as error:
        errors = [found for found in error.errors() if found["loc"][0] not in broken]
        # Of a union's complaints about one value, the last is enough.
        problems.extend({_key(found): _problem(found, file) for found in errors}.values())
        broken |= {str(found["loc"][0]) for found in errors}
        # The keys that are sound can still contradict each other.
        spec = Spec.model_validate(_STAND_INS | {key: keys[key] for key in keys if str(key) not in broken})
    plan = Plan.of(spec, file)
    problems.extend(rules.contradictions(plan, broken))
    if problems:
        raise InputError(*sorted(problems, key=lambda problem: getattr(problem.place, "line", 0)))
    return plan


def _blanks(value: object, key: Key) -> Iterator[Key]:
    """Keys without a value. A blank `confidence:` must not quietly mean that there is none."""
    if value is None and not (key[0] == "slices" and len(key) == 2):
        yield key
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _blanks(item, (*key, name))


def _key(error: ErrorDetails) -> Key:
    location = error["loc"]
    return location[:-1] if location[-2:-1] == ("header",) else location  # without the union's member


def _dotted(key: Key) -> str:
    return ".".join(part for part in key if isinstance(part, str) and part != "[key]")


def _problem(error: ErrorDetails, file: SpecFile) -> Problem:
    key, kind, context = _key(error), error["type"], error.get("ctx", {})
    place, name, given = file.at(*key), _dotted(key), quoted(error["input"])
    if isinstance(context.get("error"), Mistake):
        return Problem(place, *context["error"].args)
    if kind in ("extra_forbidden", "invalid_key"):
        remedy = suggest(key[-1], _keys_of(key[:-1]))
        if ":" in str(key[-1]):
            remedy = "Put a space after the colon."
        return Problem(place, f"unknown key {quoted(key[-1])}", remedy)
    if kind == "missing":
        return Problem(place, f"`{name}` is missing", "Add it." if len(key) > 1 else _EXAMPLE)
    if kind == "too_short":
        return Problem(place, f"`{name}` is empty", "Give at least one.")
    for bound, words in _BOUNDS.items():
        if bound in context:
            return Problem(place, f"`{name}` cannot be {given}", f"It must be {words} {context[bound]:.10g}.")
    expected = _EXPECTED.get(kind.split("_")[0])
    remedy = f"Write {expected}." if expected else f"{error['msg']}."
    return Problem(place, f"`{name}` cannot be {given}", remedy)


def _keys_of(parent: Key) -> list[str]:
    section: type[Section] | None = Spec
    for key in parent:
        if section and key in section.model_fields:  # else it is a slice's column
            section = section_of(section.model_fields[str(key)].annotation)
    return [field.alias or name for name, field in section.model_fields.items()] if section else []
