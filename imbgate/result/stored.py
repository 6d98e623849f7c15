"""Reading a results.json that this release or an earlier one wrote."""

import base64
import json
from math import ceil
from pathlib import Path
from typing import Any, NoReturn

from imbgate.core.errors import input_error
from imbgate.core.wording import short
from imbgate.result.record import FORMAT, Record

BASE_REMEDY = "Give `--base` the output folder of an earlier run of this gate."

_DAMAGED = "this is damaged, or is not imbgate's results.json"


def read_base(folder: Path) -> Record:
    from pydantic import ValidationError

    path = folder / "results.json"
    try:
        contents = json.loads(path.read_bytes(), parse_constant=_refuse_constant)
        if contents["format"] > FORMAT:
            cause = f"a later imbgate wrote this, in format {contents['format']}"
            raise input_error(str(path), cause, "Upgrade imbgate.")
        return parse(contents)
    except OSError as error:
        raise input_error(str(path), f"cannot read the base run: {error.strerror}", BASE_REMEDY) from None
    except ValidationError as error:
        key = short(".".join(map(str, error.errors()[0]["loc"][:2])))
        raise input_error(str(path), f"{_DAMAGED}: `{key}` has no usable value", BASE_REMEDY) from None
    except (ValueError, LookupError, TypeError, RecursionError):
        raise input_error(str(path), _DAMAGED, BASE_REMEDY) from None


def parse(contents: dict[str, Any]) -> Record:
    """The inverse of `Record.to_dict`."""
    from pydantic import TypeAdapter

    checks = [_with_kind(check, contents.get("slices", {})) for check in contents["checks"]]
    record = TypeAdapter(Record).validate_python(contents | {"checks": checks})
    if record.gated not in record.methods:
        raise ValueError("the gated method has no results")
    if record.trace and len(base64.b64decode(record.trace.caught)) != ceil(record.test.positives / 8):
        raise ValueError("the trace does not fit the counts")
    return record


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not strict JSON")


def _with_kind(check: dict[str, Any], slices: dict[str, Any]) -> dict[str, Any]:
    """Release 0.1.0 stored a check's id, but not the fields that the id is made from."""
    if "kind" in check:
        return check
    kind, _, rest = str(check["id"]).partition(".")
    if kind != "slice":
        return check | {"kind": kind, "metric": rest or None}
    if rest in slices:
        return check | {"kind": kind, "slice": {"column": rest}}
    # A column's name and a value can hold "=" and "." too, so the stored slices say where each ends.
    named, _, metric = rest.rpartition(".")
    for column in slices:
        for found in slices[column]:
            if named == f"{column}={found['value']}":
                key = {"column": column, "value": found["value"]}
                return check | {"kind": kind, "metric": metric, "slice": key}
    raise ValueError("a check is about a slice that has no results")
