"""The contents of each file of a run, by its path within the output folder."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from imbgate.report import errors_csv, html, junit, markdown
from imbgate.result.file_names import ERRORS, IDS, JUNIT, REPORT, RESULTS, SUMMARY
from imbgate.result.id_data import IdData
from imbgate.result.overview import Overview
from imbgate.result.record import Record

Contents = dict[Path, str | bytes]


class Gate(NamedTuple):
    drawn: html.Drawn
    id_data: IdData | None


def of_gate(gate: Gate) -> Contents:
    record, contents = gate.drawn.record, Contents()
    if gate.id_data:
        contents[Path(ERRORS)] = errors_csv.render(gate.id_data.errors)
        contents[Path(IDS)] = gate.id_data.judged.to_bytes()
    return contents | _outputs(record, html.render(gate.drawn))


def of_overview(overview: Overview, gates: Mapping[str, Gate]) -> Contents:
    contents = {
        name / path: content for name, gate in gates.items() for path, content in of_gate(gate).items()
    }
    page = html.render_overview(overview, {name: gate.drawn for name, gate in gates.items()})
    return contents | _outputs(overview, page)


def _outputs(result: Record | Overview, page: str) -> Contents:
    return {
        Path(REPORT): page,
        Path(SUMMARY): markdown.render(result),
        Path(JUNIT): junit.render(result),
        Path(RESULTS): json.dumps(result.to_dict(), indent=2, ensure_ascii=False, allow_nan=False) + "\n",
    }
