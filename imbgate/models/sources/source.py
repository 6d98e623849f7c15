"""What every model source does."""

from abc import ABC, abstractmethod
from dataclasses import replace
from pathlib import Path

from imbgate.core.batches import Batches, Engine
from imbgate.core.progress import Progress
from imbgate.core.table import Table
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.features import require_plot_columns, with_usable_features
from imbgate.dataset.labelled import LabelledData, label_rows
from imbgate.dataset.reading import read_batches, read_table
from imbgate.dataset.roles import Roles
from imbgate.dataset.schema import Schema
from imbgate.dataset.scored import ScoredData
from imbgate.spec.plan import Plan


class ModelSource(ABC):
    """A run calls `require_files`, `read` and `score`, in that order. Making one loads no user's code."""

    libraries: tuple[str, ...] = ()  # slow imports that `score` needs, which load while the data is read

    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    @property
    def code_folders(self) -> list[Path]:
        """Where the model's imports are looked for first."""
        return []

    def require_files(self) -> None:
        """Refuse a spec whose model's file is not there."""
        return

    @abstractmethod
    def read(self, dataset: Dataset, roles: Roles, engine: Engine) -> LabelledData:
        """Read the columns that the model needs, as the kinds that it needs."""

    @abstractmethod
    def score(self, data: LabelledData, engine: Engine, progress: Progress) -> ScoredData:
        """The dataset's files are closed by now."""

    def validate(self, dataset: Dataset, roles: Roles) -> tuple[LabelledData, str]:
        """Check all that needs no fit and no user's code. Returns the data, and a few words on the model."""
        data = self.read(dataset, roles, Engine())
        return data, f"{len(data.roles.features):,} features"


def read_in_batches(dataset: Dataset, roles: Roles, schema: Schema, engine: Engine) -> LabelledData:
    """For a finished model: rows pass through in batches, so that memory follows the rare class."""
    return _labelled(read_batches(dataset, roles, schema, engine), dataset, roles, schema)


def read_into_memory(dataset: Dataset, roles: Roles, schema: Schema, engine: Engine) -> LabelledData:
    """For a model that is fitted here: one batch, with its features chosen."""
    table = read_table(dataset, roles, schema, engine)
    data = _labelled(Batches.of(table), dataset, roles, schema)
    roles = with_usable_features(roles, table, dataset)
    require_plot_columns(roles, table, dataset.plan)
    return replace(data, rows=Batches.of(data.rows.first()), roles=roles)


def _labelled(tables: Batches[Table], dataset: Dataset, roles: Roles, schema: Schema) -> LabelledData:
    training_parts = dataset.parts.training_parts
    return label_rows(tables, dataset.plan, roles, training_parts, schema.date_columns, dataset.first.notes)
