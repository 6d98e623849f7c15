"""A spec's files as one table: the names of its columns, and their cells as text."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from copy import copy
from pathlib import Path
from typing import Any

from imbgate.core.errors import Place, input_error
from imbgate.core.names import at_position
from imbgate.core.stamps import Stamp
from imbgate.core.wording import did_you_mean, listing, quoted, suggest
from imbgate.formats import sql
from imbgate.formats.files import DataFile, find_files
from imbgate.formats.part import Part
from imbgate.formats.registry import open_part
from imbgate.formats.workspace import Workspace
from imbgate.spec.keys import DatasetSection
from imbgate.spec.plan import Plan

_SAMPLE_CELLS = 30_000


class Parts:
    """Files that are each opened once, when first needed. The test file's come last."""

    def __init__(self, files: list[DataFile], training_parts: int) -> None:
        self.files, self.training_parts = files, training_parts
        self.stamps = [Stamp.of(path) for path in self.paths]
        self._opened: dict[int, Part] = {}
        self._workspace: Workspace | None = None

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, number: int) -> Part:
        if number not in self._opened:
            self._workspace = self._workspace or Workspace()
            self._opened[number] = open_part(self.files[number], self._workspace)
        return self._opened[number]

    @property
    def paths(self) -> list[Path]:
        return [file.path.resolve() for file in self.files]

    def __reduce__(self) -> tuple[Any, ...]:
        return Parts, (self.files, self.training_parts)  # a cluster's worker opens its own

    def close(self) -> None:
        self._opened.clear()
        if self._workspace:
            self._workspace.close()


class Dataset:
    """It holds the files open until `close`."""

    def __init__(self, plan: Plan, parts: Parts) -> None:
        self.plan, self.parts = plan, parts
        with ExitStack() as on_error:
            on_error.callback(self.close)
            self.first = self.parts[0]
            for number in range(parts.training_parts):  # a part may have no rows
                self.first_cells = self.cells_from(number, dict.fromkeys(self.first.names, 0))
                if any(self.first_cells.values()):
                    break
            if len(self.parts) == 1 and not any(self.first_cells.values()):
                raise input_error(
                    self.first.file.name, "the file has a header but no rows", "Export it again."
                )
            on_error.pop_all()
        self.unnamed = {self.first.names[index] for index in self.first.unnamed}
        # Spreadsheets leave empty columns around a table.
        padding = {name for name in self.unnamed if not any(map(str.strip, self.first_cells[name]))}
        self.names = [name for name in self.first.names if name not in padding]

    def close(self) -> None:
        self.parts.close()

    @property
    def options(self) -> DatasetSection:
        return self.first.file.options

    def serves(self, parts: Parts) -> bool:
        """Whether opening these parts would give the same table."""

        def options(file: DataFile) -> object:
            return file.key, file.options.model_dump(exclude={"path"})

        def identity(of: Parts) -> object:
            return of.training_parts, of.paths, [file.name for file in of.files], options(of.files[0])

        # The label helps to find the header and the sheet.
        label, ours = parts.files[0].label, self.first.file.label
        return identity(parts) == identity(self.parts) and (
            label == ours or bool(self.first.find(str(label)))
        )

    def for_plan(self, plan: Plan) -> Dataset:
        """The same open files, for another gate."""
        other = copy(self)
        other.plan = plan
        return other

    def column(self, reference: str | int, place: Place) -> str:
        """The column that a spec means by a name or a position."""
        named = [self.first.names[index] for index in self.first.find(str(reference))]
        if isinstance(reference, int) and (placed := at_position(self.names, reference)):
            if named and placed not in named:
                cause = f"{reference} is one column's name and another's position"
                raise input_error(place, cause, f'Write "{reference}" or {quoted(placed)}, in quotes.')
            return placed
        if len(named) == 1:
            return named[0]
        if named:
            cause = f"{quoted(reference)} could be {listing(map(quoted, named), last='or')}"
            raise input_error(place, cause, "Write one exactly.")
        remedy = suggest(reference, self.names)
        if isinstance(reference, int):
            remedy = f"Positions run from 1 to {len(self.names)}, or back from -1."
        elif not did_you_mean(reference, self.names):
            key = self.first.file.key
            remedy += f" If these are not its columns, set `{key}.header` or `{key}.delimiter`."
        raise input_error(place, f"{self.first.file.name} has no column {quoted(reference)}", remedy)

    def cells_from(self, number: int, starts: Mapping[str, int]) -> dict[str, list[str]]:
        """A sample of some columns of a part, each from its own row on, in one pass."""
        part = self.parts[number]
        rows = min(max(_SAMPLE_CELLS // len(part.names), 100), 2000)
        columns = [part.repeats_header, *(sql.text_of(part.index_of(name)) for name in starts)]
        found: dict[str, list[str]] = {name: [] for name in starts}
        offset = min(starts.values())
        for batch in part.select(columns, f"LIMIT {max(starts.values()) + rows - offset} OFFSET {offset}"):
            headers, *arrays = batch.columns
            is_header = headers.to_numpy()
            for (name, start), array in zip(starts.items(), arrays, strict=True):
                first, end = max(start - offset, 0), min(start + rows - offset, batch.num_rows)
                if first < end:
                    cells = zip(
                        array.slice(first, end - first).to_pylist(),
                        is_header[first:end].tolist(),
                        strict=True,
                    )
                    found[name] += [cell for cell, in_header in cells if not in_header]
            offset += batch.num_rows
        return found

    def distinct(self, name: str) -> Iterator[tuple[str, int]]:
        """Each cell of a whole column, with how often it occurs in one part."""
        for number in range(len(self.parts)):
            part = self.parts[number]
            columns = [sql.text_of(part.index_of(name)), "count(*)"]
            for batch in part.select(columns, f"WHERE NOT {part.repeats_header} GROUP BY 1"):
                yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def dataset_parts(plan: Plan) -> Parts:
    """Those of `dataset`, then those of `split.test`."""
    spec = plan.spec

    def find(written: str, place: Place) -> list[DataFile]:
        found = find_files(plan.file.path(written), plan.file.folder, place)
        return [DataFile(path, name, spec.dataset, spec.label) for path, name in found.items()]

    training = find(spec.dataset.path, plan.at("dataset", "path"))
    if plan.split.test_path is None:
        return Parts(training, len(training))
    place = plan.at("split", "test")
    test = find(plan.split.test_path, place)
    if shared := {file.path.resolve() for file in training} & {file.path.resolve() for file in test}:
        cause = f"{quoted(min(shared).name)} is both training data and test data"
        raise input_error(place, cause, "Keep the test rows in files that `dataset` does not cover.")
    return Parts(training + test, len(training))


def score_parts(plan: Plan, id_column: str) -> Parts:
    """Those of `predictions.file`, where the id helps to find the header."""
    assert plan.spec.predictions and plan.spec.predictions.file
    options = plan.spec.predictions.file
    found = find_files(plan.file.path(options.path), plan.file.folder, plan.at("predictions", "file", "path"))
    files = [DataFile(path, name, options, id_column, "predictions.file") for path, name in found.items()]
    return Parts(files, len(files))
