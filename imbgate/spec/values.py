"""The kinds of value that the spec's keys take, and the short ways to write them."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, Literal, NamedTuple, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema

from imbgate.core.errors import Mistake
from imbgate.core.wording import quoted, suggest
from imbgate.methods.registry import METHODS
from imbgate.stats.metrics import METRICS, metric_named

# The nearest spelling to "pr_auc" is another metric altogether.
_OUR_NAMES = {other: metric.name for metric in METRICS.values() for other in metric.other_names}

_GAP = re.compile(r"([0-9]{1,15}(?:\.[0-9]+)?) ?(h|d|w|hours?|days?|weeks?)?")
_SECONDS = {"h": 3600, "d": 86_400, "w": 7 * 86_400}

MAX_AMOUNT = 1e15  # of a weight or a cost, so that no product of their sums overflows


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True, serialize_by_alias=True
    )

    def has(self, key: str) -> bool:
        """Whether the user wrote the key."""
        return key in self.model_fields_set


def section_of(annotation: Any) -> type[Section] | None:
    """The section that a field holds, however it is wrapped."""
    if isinstance(annotation, type) and not get_args(annotation) and issubclass(annotation, Section):
        return annotation
    return next(filter(None, map(section_of, get_args(annotation))), None)


def _choose(value: object, noun: str, options: Collection[str]) -> str:
    name = str(value).strip().lower()
    if name not in options:
        raise Mistake(f"unknown {noun} {quoted(value)}", suggest(_OUR_NAMES.get(name, value), options))
    return name


def one_of(noun: str, *options: str) -> Any:
    return BeforeValidator(
        lambda value: _choose(value, noun, options), json_schema_input_type=Literal[options]
    )


def or_single(item: Any) -> BeforeValidator:
    """A list of one may be written without brackets."""

    def wrap(value: object) -> object:
        return value if isinstance(value, list | tuple | set) else [value]

    return BeforeValidator(wrap, json_schema_input_type=list[item] | item)


def shorthand(expand: Callable[[Any], Mapping[str, object] | None], accepts: Any) -> BeforeValidator:
    """A section may be written as one value, which `expand` turns into its keys."""

    def validate(value: object) -> object:
        return value if isinstance(value, dict | Section) else expand(value)

    return BeforeValidator(validate, json_schema_input_type=accepts)


def _name(value: object) -> str:
    if value is None or isinstance(value, dict | list | tuple):
        raise Mistake("expected one name", "Put it in quotes if it has brackets or a colon.")
    return str(value)


def _name_or_position(value: object) -> str | int:
    return value if type(value) is int else _name(value)


def _refuse_boolean(value: object) -> object:
    return str(value) if isinstance(value, bool) else value  # False would count as 0


def _metric_name(value: object) -> str:
    if "@" not in str(value):
        return _choose(value, "metric", METRICS)
    return metric_named("".join(str(value).lower().split())).name


def _price_or_column(value: object) -> float | str:
    written = _name(value)
    try:
        price = float(written)
    except ValueError:
        return written
    if not 0 <= price <= MAX_AMOUNT:
        raise Mistake(
            f"a cost cannot be {quoted(written)}", f"It must be at least 0, and at most {MAX_AMOUNT:g}."
        )
    return price


class Gap(NamedTuple):
    length: float
    in_seconds: bool  # else in the units of a column of numbers

    @classmethod
    def parse(cls, written: str) -> "Gap":
        found = _GAP.fullmatch(written.strip().lower())
        if not found:
            raise Mistake(
                f"unknown gap {quoted(written)}", "Write hours, days or weeks, as in `12h`, `7d` or `2w`."
            )
        number, unit = float(found[1]), found[2]
        return cls(number * _SECONDS[unit[0]], True) if unit else cls(number, False)


def _gap(value: object) -> str:
    Gap.parse(written := _name(value))
    return written


Name = Annotated[str, BeforeValidator(_name), WithJsonSchema({"type": ["string", "number", "boolean"]})]
Names = Annotated[list[Name], or_single(Name)]
ColumnRef = Annotated[int | str, BeforeValidator(_name_or_position)]
ColumnRefs = Annotated[list[ColumnRef], or_single(ColumnRef)]
Share = Annotated[float, Field(ge=0, le=1)]
MetricName = Annotated[str, BeforeValidator(_metric_name)]
Price = Annotated[float | str, BeforeValidator(_price_or_column)]
GapText = Annotated[str, BeforeValidator(_gap), WithJsonSchema({"type": ["string", "number"]})]
MethodName = Annotated[str, one_of("method", *METHODS)]
MetricLimits = dict[MetricName, Annotated[float, Field(ge=0), BeforeValidator(_refuse_boolean)]]


def expand_split(value: object) -> None:
    if value is None or str(value).lower() != "none":
        raise Mistake(f"unknown split {quoted(value)}", "Write `none`, or keys such as `{test_size: 0.3}`.")


def expand_threshold(value: object) -> dict[str, object]:
    is_word = isinstance(value, str) and value.strip()[:1].isalpha()
    return {"objective": value} if is_word else {"value": value}


def expand_engine(value: object) -> dict[str, None]:
    if value != "dask":
        raise Mistake(f"unknown engine {quoted(value)}", "Write `dask` or `{dask: ADDRESS}`.")
    return {"dask": None}


def expand_slices(value: object) -> dict[object, object]:
    if isinstance(value, dict):
        return {column: rule or {} for column, rule in value.items()}
    columns = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(column, dict | list) for column in columns):
        raise Mistake(
            "a list of slices holds only column names", "Write `{COLUMN: {floors: {...}}}` to gate."
        )
    return {column: {} for column in columns}


def expand_plot(value: object) -> object:
    """None leaves the columns to imbgate, and an empty list is no plot."""
    if isinstance(value, list | tuple):
        return value
    word = str(value).lower()
    if word == "true":
        return None
    if word in ("false", "no", "off"):
        return []
    raise Mistake("expected two columns, or `false`", "Write it as `plot: [x, y]`.")
