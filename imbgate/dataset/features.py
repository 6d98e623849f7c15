"""Reading a dataset into memory, and what any read has to say about it."""

from collections import Counter
from dataclasses import replace

import numpy as np

from imbgate.core.batches import Batches, Engine
from imbgate.core.errors import unusable
from imbgate.core.table import Table, concatenate
from imbgate.core.wording import count, listing, quoted
from imbgate.dataset.classes import Classes
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.kinds import Survey
from imbgate.dataset.roles import Roles, useless
from imbgate.spec.keys import Spec


def load(dataset: Dataset, roles: Roles, engine: Engine) -> Table:
    table = dataset.read(
        engine,
        roles.label,
        roles.to_read(roles.features),
        _whole,
    )
    # Words in the first rows do not make categories of a column that goes on to hold numbers.
    free = set(roles.features) - {*roles.categorical, *roles.for_split, *roles.dtypes}
    numeric = [
        name
        for name in free
        if table.is_text(name)
        and len(table) > len(dataset.sample[name])
        and _is_numeric(table, name, dataset)
    ]
    for name in numeric:
        dataset.as_numbers(name)
    return load(dataset, roles, engine) if numeric else table


def _whole(batches: Batches[Table]) -> Table:
    shards = batches.each(concatenate)
    return shards[0] if len(shards) == 1 else concatenate(shards)


def _is_numeric(table: Table, name: str, dataset: Dataset) -> bool:
    spread = table.take(np.linspace(0, len(table) - 1, 2000).astype(np.intp)).text(name)
    return Survey.of(spread.counts(), dataset.blank_numbers).numeric and len(spread.counts()) > 2


def with_usable_features(table: Table, dataset: Dataset, roles: Roles) -> Roles:
    """Leave out the columns that cannot be features, unless the spec names them."""
    spec, left_out = dataset.spec, dict(roles.left_out)
    if not spec.features:
        # A test file may number its rows from the start again.
        own = table.parts < dataset.training_parts
        rows = table if own.all() else table.take(np.flatnonzero(own))
        unnamed = {dataset.first.names[index] for index in dataset.first.unnamed}
        left_out |= {
            name: reason for name in roles.features if (reason := useless(name, rows[name], name in unnamed))
        }
    features = [name for name in roles.features if name not in left_out]
    left_out = {
        name: reason for name, reason in left_out.items() if name in dataset.names or reason != "empty"
    }
    if not features:
        reasons = (
            listing(f"{quoted(name)} ({reason})" for name, reason in left_out.items())
            or "there is no other column"
        )
        raise unusable(
            spec.at("dataset"),
            f"no column is left as a feature: {reasons}",
            "Name the ones to use in `features`.",
        )
    return replace(roles, features=features, left_out=left_out)


def require_plot_columns(table: Table, dataset: Dataset, roles: Roles) -> None:
    for name in roles.plot:
        if name not in roles.features or table.is_text(name):
            raise unusable(
                dataset.spec.at("plot"), f"{quoted(name)} is not a numeric feature", "Plot two that are."
            )


def survey_labels(tables: Batches[Table], spec: Spec, label: str) -> tuple[Classes, list[str]]:
    """The classes, and notes on the rows that were passed over."""
    found = tables.collect(
        lambda table: (table.text(label).counts(), sum(origin.unlabelled for origin in table.origins))
    )
    classes = Classes.of(sum((counts for counts, _ in found), Counter()), label, spec)
    unlabelled = sum(rows for _, rows in found)
    return classes, [f"Left out {count(unlabelled, 'row')} without a label."] * bool(unlabelled)
