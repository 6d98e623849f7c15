"""Reading a column so that it sorts by time."""

from itertools import chain

from imbgate.core.errors import input_error
from imbgate.core.wording import listing, quoted
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.schema import Schema
from imbgate.formats import dates


def with_times(schema: Schema, name: str, dataset: Dataset, needs_dates: bool = False) -> Schema:
    """Numbers stay as they are, and dates become seconds. 20240131 is a number unless dates are needed."""
    sample, place = schema.samples[name], f"{dataset.first.file.name}, column {quoted(name)}"
    cells = sample.filled
    if cells and all(map(dates.YEARLESS.fullmatch, cells)):
        cause = f"times such as {quoted(cells[0])} look like days without a year"
        raise input_error(place, cause, "Write them as 2024-01-31.")
    # 31012024 and 01.2024 are numbers too, but not ones that sort by time.
    serves_as_number = not needs_dates and all(map(dates.SORTED_DIGITS.fullmatch, cells))
    if not sample.profile.is_dates and (serves_as_number or not all(map(dates.is_date, cells))):
        return schema.with_numeric([name])

    if order := dataset.plan.spec.dataset.dates:
        return schema.with_dates(name, order)
    if sample.is_iso_dates:
        return schema.with_dates(name, "year_first")
    orders = dates.possible_orders(chain(cells, (cell for cell, _ in dataset.distinct(name))))
    if len(orders) > 1:
        cause = f"dates such as {quoted(cells[0])} can be read in more than one order"
        raise input_error(place, cause, f"Set `dataset.dates` to {listing(orders, last='or')}.")
    return schema.with_dates(name, orders[0])
