"""What every model source does."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from imbgate.core.batches import Batches, Engine
from imbgate.core.progress import Progress
from imbgate.core.stamps import Stamp
from imbgate.core.table import Table
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.features import require_plot_columns, with_usable_features
from imbgate.dataset.labelled import LabelledData, label_rows
from imbgate.dataset.reading import Request
from imbgate.dataset.roles import Roles
from imbgate.dataset.schema import Schema
from imbgate.dataset.scored import ScoredData
from imbgate.dataset.sharing import Files
from imbgate.models import user_code
from imbgate.spec.plan import Plan

T = TypeVar("T")


@dataclass(frozen=True)
class Shared:
    """What the gates of one run have in common."""

    files: Files = field(default_factory=Files)
    _done: dict[Hashable, Any] = field(default_factory=dict)

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        if key not in self._done:
            self._done[key] = work()
        result: T = self._done[key]
        return result


class ModelSource(ABC):
    """A run calls `require_files`, `order`, `read` and `score`, in turn. Making one loads no user's code."""

    libraries: tuple[str, ...] = ()  # slow imports that `score` needs, which load while the data is read

    def __init__(self, plan: Plan, shared: Shared) -> None:
        self.plan, self.shared = plan, shared

    @property
    def model_file(self) -> Path | None:
        return None

    @property
    def code_folders(self) -> list[Path]:
        """Where the model's imports are looked for first."""
        return user_code.code_folders(self.plan, self.model_file) if self.plan.model.runs_users_code else []

    def require_files(self) -> None:
        """Refuse a spec whose model's file is not there."""
        return

    @abstractmethod
    def order(self, dataset: Dataset, roles: Roles) -> None:
        """Ask, with `_order`, for the columns that the model needs, as the kinds that it needs."""

    def read(self, engine: Engine) -> LabelledData:
        """A finished model's rows pass through in batches, so that memory follows the rare class."""
        tables = self._tables(engine)
        data = self._labelled(tables)
        if self.plan.model.finished:
            return data
        table = tables.first()
        roles = with_usable_features(self._roles, table, self._dataset)
        require_plot_columns(roles, table, self.plan)
        return replace(data, rows=Batches.of(data.rows.first()), roles=roles)

    @abstractmethod
    def score(self, data: LabelledData, engine: Engine, progress: Progress) -> ScoredData:
        """The dataset's files may be closed by now."""

    def order_for_validating(self, dataset: Dataset, roles: Roles) -> None:
        """In place of `order`, with no user's code."""
        self.order(dataset, roles)

    def validate(self) -> tuple[LabelledData, str]:
        """Check all that needs no fit and no user's code. Returns the data, and a few words on the model."""
        data = self.read(Engine())
        return data, f"{len(data.roles.features):,} features"

    @property
    def input_files(self) -> list[Stamp]:
        """Those that hold its data."""
        return self._dataset.parts.stamps

    def _order(self, dataset: Dataset, roles: Roles, schema: Schema) -> None:
        self._dataset, self._roles, self._schema = dataset, roles, schema
        request = Request.of(roles, schema, self.plan, in_memory=not self.plan.model.finished)
        self._placed = self.shared.files.order(dataset, request)

    def _tables(self, engine: Engine) -> Batches[Table]:
        tables = self._placed.tables(engine)
        del self._placed  # or the rows would stay in memory while later gates run
        return tables

    def _labelled(self, tables: Batches[Table]) -> LabelledData:
        dataset, dates = self._dataset, self._schema.date_columns
        return label_rows(
            tables, self.plan, self._roles, dataset.parts.training_parts, dates, dataset.first.notes
        )
