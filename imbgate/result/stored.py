"""Reading a results.json that this release or an earlier one wrote."""

from __future__ import annotations

import base64
import json
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from imbgate.core.errors import input_error
from imbgate.core.names import GATE_NAME
from imbgate.core.wording import short
from imbgate.result.file_names import RESULTS
from imbgate.result.overview import Overview
from imbgate.result.record import FORMAT, Record

if TYPE_CHECKING:
    from imbgate.core.arrays import Bools
    from imbgate.result.id_data import JudgedIds

BASE_REMEDY = "Give `--base` the output folder of an earlier run of this gate."

_DAMAGED = "this is damaged, or is not imbgate's results.json"


class StoredGate(NamedTuple):
    record: Record
    ids: JudgedIds | None = None  # if their file was kept
    has_same_data: bool = False  # as the run that it is compared with, byte for byte

    @classmethod
    def of(cls, record: Record, ids_file: Path) -> StoredGate:
        from imbgate.result.id_data import JudgedIds

        stored, digest = cls(record), record.trace.positive_ids if record.trace else None
        ids = JudgedIds.read(ids_file) if digest else None
        is_this_runs = ids and ids.digest == digest and ids.caught.tolist() == stored.caught.tolist()
        return cls(record, ids) if is_this_runs else stored

    def beside(self, data_sha256: str) -> StoredGate:
        provenance = self.record.provenance
        return self._replace(has_same_data=provenance is not None and provenance.data_sha256 == data_sha256)

    @property
    def caught(self) -> Bools:
        """For each positive row."""
        import numpy as np

        assert self.record.trace
        packed = np.frombuffer(base64.b64decode(self.record.trace.caught), dtype=np.uint8)
        return np.unpackbits(packed, count=self.record.test.positives).astype(bool)


def read_base(folder: Path) -> Record | Overview:
    from pydantic import ValidationError

    path = folder / RESULTS
    try:
        contents = json.loads(path.read_bytes(), parse_constant=_refuse_constant)
        if contents["format"] > FORMAT:
            cause = f"a later imbgate wrote this, in format {contents['format']}"
            raise input_error(str(path), cause, "Upgrade imbgate.")
        return _parse_overview(contents) if "gates" in contents else parse(contents)
    except OSError as error:
        raise input_error(str(path), f"cannot read the base run: {error.strerror}", BASE_REMEDY) from None
    except ValidationError as error:
        key = short(".".join(map(str, error.errors()[0]["loc"][:2])))
        raise input_error(str(path), f"{_DAMAGED}: `{key}` has no usable value", BASE_REMEDY) from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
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


def _parse_overview(contents: dict[str, Any]) -> Overview:
    gates = {name: parse(gate) for name, gate in contents["gates"].items()}
    if not gates or not all(map(GATE_NAME.fullmatch, gates)):
        raise ValueError("these are no gates")
    return Overview(contents["format"], contents["passed"], contents["name"], gates, contents["weakened"])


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
