"""`gates`: several gates in one spec, each its own keys laid over the top-level ones."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from imbgate.core.errors import InputError, Mistake, Problem, Problems
from imbgate.core.names import GATE_NAME, normalise
from imbgate.core.wording import listing, quoted
from imbgate.spec.plan import Plan
from imbgate.spec.spec_file import SpecFile
from imbgate.spec.values import expand_slices

T = TypeVar("T")

MAX_GATES = 100

_MERGED = ("floors", "ceilings", "costs", "slices", "gate", "predictions")
# What a gate's key takes away from the top level, as the two cannot stand together.
_DISPLACED = {
    "model": ("predictions",),
    "predictions": ("model", "features", "methods", "plot"),
    "file": ("file",),
    "score": ("decision",),
    "decision": ("score", "scale"),
}


class Suite(NamedTuple):
    title: str
    gates: dict[str, Plan]


def plans_of(spec: Plan | Suite) -> dict[str, Plan]:
    """A spec without `gates` is one gate, named by its title."""
    return spec.gates if isinstance(spec, Suite) else {spec.title: spec}


def laid_over(
    keys: dict[Any, Any], file: SpecFile, problems: Problems
) -> dict[str, tuple[dict[Any, Any], SpecFile]]:
    """For each gate, the keys of a whole spec, and where each of them was written."""
    entries = keys["gates"]
    if not isinstance(entries, dict) or not 0 < len(entries) <= MAX_GATES:
        remedy = "Write them as in `gates: {heat: {positive: HDF}}`."
        problems.append(Problem(file.at("gates"), f"`gates` takes 1 to {MAX_GATES} named gates", remedy))
        return {}
    shared = {key: value for key, value in keys.items() if key != "gates"}
    gates: dict[str, tuple[dict[Any, Any], SpecFile]] = {}
    for written, entry in entries.items():
        name, place = str(written), file.at("gates", written)
        if not GATE_NAME.fullmatch(name) or name.lower() in map(str.lower, gates):
            remedy = "Give each gate its own name, of at most 60 letters, digits, `-` and `_`."
            problems.append(Problem(place, f"a gate cannot be named {quoted(name)}", remedy))
        elif not isinstance(entry, dict) or "gates" in entry:
            remedy = "Write `{}` for one that changes nothing. Gates do not nest."
            problems.append(Problem(place, f"the gate {quoted(name)} takes the keys of a spec", remedy))
        else:
            own = {key[2:]: at for key, at in file.places.items() if key[:2] == ("gates", written)}
            own_file = file._replace(places=file.places | own, gate=name)
            gates[name] = (_whole_spec(shared | {"name": name}, entry), own_file)
    return gates


def _whole_spec(shared: dict[Any, Any], entry: dict[Any, Any]) -> dict[Any, Any]:
    keys = _without_displaced(shared, entry) | entry
    for key in _MERGED:
        if shared.get(key) is None or entry.get(key) is None:
            continue
        under, over = shared[key], entry[key]
        if key == "slices":
            under, over = _slices(under), _slices(over)
        elif key == "predictions" and isinstance(under, dict) and isinstance(over, dict):
            under = _without_displaced(under, over)
        keys[key] = _merged(under, over)
    return keys


def _without_displaced(under: dict[Any, Any], over: dict[Any, Any]) -> dict[Any, Any]:
    displaced = {other for key in over for other in _DISPLACED.get(key, ())}
    return {key: value for key, value in under.items() if key not in displaced}


def _slices(written: object) -> object:
    try:
        return expand_slices(written)
    except Mistake:
        return written


def _merged(under: object, over: object) -> object:
    """A malformed section of the top level is kept, for `build` to report."""
    if not isinstance(over, dict):
        return over
    if not isinstance(under, dict):
        return under
    merged = dict(under)
    for key, value in over.items():
        same = next((other for other in under if normalise(str(other)) == normalise(str(key))), key)
        merged[same] = _merged(under[same], value) if same in under else value
    return merged


def each_gate(names: Iterable[str], step: Callable[[str], T]) -> dict[str, T | InputError]:
    """One gate's mistake does not hide another's. A crash, which is worse, ends the run at once."""
    outcomes: dict[str, T | InputError] = {}
    for name in names:
        try:
            outcomes[name] = step(name)
        except InputError as error:
            outcomes[name] = error
    return outcomes


def refuse_any(outcomes: Mapping[str, object]) -> None:
    """Raise each problem once, with the gates that have it unless all of them do."""
    gates_with: dict[Problem, list[str]] = {}
    for name, outcome in outcomes.items():
        if isinstance(outcome, InputError):
            for problem in outcome.problems:
                gates_with.setdefault(problem, []).append(quoted(name))
    problems = Problems()
    for problem, names in gates_with.items():
        if len(names) == len(outcomes):
            problems.append(problem)
        else:
            problems.append(problem._replace(cause=f"for {listing(names)}, {problem.cause}"))
    problems.raise_any()
