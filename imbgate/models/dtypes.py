"""The type that pandas would give a column, where the values that imbgate holds no longer show it."""

from imbgate.core.errors import input_error
from imbgate.core.wording import quoted
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.kinds import Categorical, Numeric, Temporal
from imbgate.dataset.roles import Roles
from imbgate.dataset.schema import Schema
from imbgate.dataset.times import with_times
from imbgate.formats import dates
from imbgate.formats.part import Dtype


def with_pandas_dtypes(schema: Schema, roles: Roles, dataset: Dataset) -> tuple[Schema, dict[str, Dtype]]:
    """Read the features as a user's model knows them: a Parquet string stays one, even if it is digits."""
    stored = dataset.first.stored_dtypes()
    dtypes, as_text = {}, []
    for name in roles.features:
        dtype, kind, sample = stored.get(name), schema.kind(name), schema.samples[name]
        is_stored_text = dtype is not None and dtype.name in ("text", "category")
        if dtype and dtype.is_time:
            schema = with_times(schema, name, dataset)
        elif name in roles.times:
            if not sample.profile.is_dates and (is_stored_text or isinstance(kind, Temporal)):
                cause = f"as a time, {quoted(name)} must be read otherwise than the model reads it"
                place = (
                    dataset.plan.at("split", "time") if name == roles.split_time else dataset.plan.at("time")
                )
                raise input_error(place, cause, "Split by a copy of the column, or name one as the time.")
            if isinstance(kind, Temporal):
                dtype = Dtype.for_times("us", _zone(sample.cells))
        elif is_stored_text or (dtype and isinstance(kind, Categorical)):
            as_text.append(name)
        if dtype is None and isinstance(kind, Numeric) and sample.profile.marks:
            dtype = Dtype("float64")  # 1.0 is no whole number to pandas
        if dtype:
            dtypes[name] = dtype
    return schema.with_categorical(as_text), dtypes


def _zone(cells: tuple[str, ...]) -> str | None:
    zones = {zone for cell in cells if (zone := dates.zone(cell))}
    return "UTC" if len(zones) > 1 else next(iter(zones), None)
