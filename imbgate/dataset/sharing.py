"""The files of a run. Gates that read the same ones open them once, and share one pass over them."""

from __future__ import annotations

from dataclasses import dataclass, field

from imbgate.core.batches import Batches, Engine
from imbgate.core.errors import InputError
from imbgate.core.table import Table
from imbgate.dataset.dataset import Dataset, Parts, dataset_parts, score_parts
from imbgate.dataset.reading import CannotShare, Request, read
from imbgate.spec.plan import Plan


class Files:
    """Every gate places its orders first. The first to ask for its rows then reads for all."""

    def __init__(self) -> None:
        self._opened: list[Dataset] = []
        self._passes: list[_Pass] = []

    def dataset(self, plan: Plan) -> Dataset:
        return self._open(plan, dataset_parts(plan))

    def scores(self, plan: Plan, id_column: str) -> Dataset:
        """The file that `predictions` joins."""
        return self._open(plan, score_parts(plan, id_column))

    def order(self, dataset: Dataset, request: Request) -> Order:
        engine = dataset.plan.spec.engine
        for shared in self._passes:
            alike = shared.dataset.parts is dataset.parts and shared.dataset.plan.spec.engine == engine
            if alike and (merged := shared.request.merged(request)):
                shared.request = merged
                return Order(dataset, request, shared)
        self._passes.append(_Pass(dataset, request))
        return Order(dataset, request, self._passes[-1])

    def stop_taking_orders(self) -> None:
        """From here on, rows stay in memory only while some order is waiting for them."""
        self._passes.clear()

    def close(self) -> None:
        for dataset in self._opened:
            dataset.close()

    def _open(self, plan: Plan, parts: Parts) -> Dataset:
        for dataset in self._opened:
            if dataset.serves(parts):
                return dataset.for_plan(plan)
        self._opened.append(Dataset(plan, parts))
        return self._opened[-1]


@dataclass
class _Pass:
    dataset: Dataset
    request: Request
    tables: Batches[Table] | None = None
    is_refused: bool = False
    by_label: dict[str, Batches[Table]] = field(default_factory=dict)


@dataclass(frozen=True)
class Order:
    dataset: Dataset
    request: Request
    _pass: _Pass

    def tables(self, engine: Engine) -> Batches[Table]:
        """Gates with the same rows get the very same object. It may have columns that others asked for."""
        shared = self._pass
        if shared.tables is None and not shared.is_refused:
            try:
                shared.tables = read(shared.dataset, shared.request, engine)
            except (InputError, CannotShare):
                if shared.request is self.request:
                    raise
                shared.is_refused = True
        if shared.tables is None:  # the fault may lie in cells that only another gate needs
            return read(self.dataset, self.request, engine)
        if len(shared.request.labels) < 2:
            return shared.tables
        (label,) = self.request.labels
        if label not in shared.by_label:
            shared.by_label[label] = _with_label(shared.tables, label, self.request.blank_labels)
        return shared.by_label[label]


def _with_label(tables: Batches[Table], label: str, blanks: frozenset[str]) -> Batches[Table]:
    """A shared pass keeps the rows that have any gate's label."""
    if all(tables.collect(lambda table: table.labelled(label, blanks) is table)):
        return tables
    return tables.map(lambda table: table.labelled(label, blanks)).cache()
