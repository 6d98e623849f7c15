"""Which of the data's columns a saved model takes, and in which order. The order is never assumed."""

import re
from dataclasses import replace

from imbgate.core.errors import InputError, Problem, Problems, input_error
from imbgate.core.wording import listing, quoted
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.features import with_only
from imbgate.dataset.roles import Roles
from imbgate.models.predictor import FitColumns

ASK_FOR_FEATURES = "List the columns that it takes under `features`, in the order of the fit."


def find_columns(wanted: FitColumns, dataset: Dataset, roles: Roles) -> dict[str, str]:
    """In the model's order, each with the model's name for it. Empty if it kept no names."""
    place = dataset.plan.at("model", "file")
    # LightGBM writes spaces as underscores, and ONNX's converters write any sign so.
    respelt = {re.sub(signs, "_", name): name for signs in (r"\W|^(?=\d)", " ") for name in dataset.names}
    missing, columns = Problems(), {}
    for own in wanted.names:
        try:
            columns[dataset.column(own if dataset.first.find(own) else respelt.get(own, own), place)] = own
        except InputError as error:
            for where, cause, remedy in error.problems:
                missing.append(Problem(where, f"{cause}, which the model was fitted on", remedy))
    problems = missing if wanted.are_certain else Problems()
    for name, noun in roles.never_features.items():
        if name in columns:
            cause = f"the model was fitted with {noun} {quoted(name)} as a feature"
            problems.append(Problem(place, cause, "Fit it without."))
    problems.raise_any()
    if columns and roles.features_are_named and not wanted.are_certain:
        # The first step may need more columns than it hands on.
        in_order = iter(name for name in columns if name in roles.features)
        names = [next(in_order) if name in columns else name for name in roles.features]
        return {name: columns.get(name, name) for name in names}
    return columns


def with_fit_columns(roles: Roles, columns: list[str], dataset: Dataset) -> Roles:
    names_others = roles.features_are_named and set(roles.features) != set(columns)
    if names_others or set(roles.ignored) & set(columns):
        cause = f"the model was fitted on {listing(map(quoted, columns))}, and is given exactly those"
        raise input_error(dataset.plan.at("features" if names_others else "ignore"), cause, "Remove the key.")
    return replace(with_only(roles, columns, dataset), features_are_named=True)
