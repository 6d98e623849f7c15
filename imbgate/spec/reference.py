"""The spec's JSON Schema, and the same facts as a table for the docs."""

import json
from collections.abc import Iterator
from typing import Any

from imbgate.core.names import GATE_NAME
from imbgate.spec.keys import DatasetSection, Spec
from imbgate.spec.values import Section, section_of
from imbgate.stats.conditions import PATTERN
from imbgate.stats.metrics import METRICS, POINT_METRICS


def json_schema() -> dict[str, Any]:
    schema = Spec.model_json_schema()
    _name_metrics(schema)
    _allow_gates(schema)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "imbgate spec"}


def _allow_gates(schema: dict[str, Any]) -> None:
    """An entry takes the spec's own keys. With `gates`, a required key may be in either place."""
    entry = {name: {"$ref": f"#/properties/{name}"} for name in schema["properties"] if name != "gates"}
    schema["properties"]["gates"] |= {
        "propertyNames": {"pattern": f"^{GATE_NAME.pattern}$"},
        "additionalProperties": {"type": "object", "properties": entry, "additionalProperties": False},
    }
    schema["if"] = {"required": ["gates"]}
    costs = {"required": schema["$defs"]["CostsSection"].pop("required")}
    schema["else"] = {"required": schema.pop("required"), "properties": {"costs": costs}}


def _name_metrics(node: object) -> None:
    """Editors complete the keys under `properties`, so spell out the tables of limits."""
    if not isinstance(node, dict):
        return
    for child in list(node.values()):
        _name_metrics(child)
    limit = node.get("additionalProperties")
    if isinstance(limit, dict) and limit.get("type") == "number":
        node.pop("propertyNames", None)
        node["additionalProperties"] = False
        node["patternProperties"] = {f"^(recall|precision)@{PATTERN}$": limit | {"maximum": 1}}
        node["properties"] = {}
        for name, metric in METRICS.items():
            node["properties"][name] = limit | {"description": metric.meaning}
            if not metric.in_money:
                node["properties"][name]["maximum"] = 1


def reference() -> str:
    """The tables of docs/spec.md."""
    metrics = [f"| `{name}` | {metric.meaning} |" for name, metric in METRICS.items()]
    metrics += [f"| `{example}` | {meaning} |" for example, meaning in POINT_METRICS.items()]
    keys = ["## Keys", "", "| Key | Default | Meaning |", "|---|---|---|", *_rows(Spec, "")]
    return "\n".join([*keys, "", "## Metrics", "", "| Metric | Meaning |", "|---|---|", *metrics, ""])


def _rows(section: type[Section], prefix: str) -> Iterator[str]:
    for name, field in section.model_fields.items():
        inner, default = section_of(field.annotation), ""
        if field.is_required():
            default = "required"
        elif not inner and field.default not in (None, [], {}):
            default = "`" + json.dumps(field.default).replace('"', "") + "`"
        yield f"| `{prefix}{field.alias or name}` | {default} | {field.description} |"
        if inner and not (prefix and inner is DatasetSection):  # whose keys are listed once
            yield from _rows(inner, f"{name}.COLUMN." if name == "slices" else f"{name}.")


if __name__ == "__main__":
    print(reference(), end="")
