"""Every key of the spec. The JSON Schema and the reference page are made from these classes."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PrivateAttr, WithJsonSchema

from imbgate.core.errors import Place
from imbgate.core.wording import quoted, suggest
from imbgate.stats.metrics import METRICS, Limit

BUILT_IN = ("logistic_regression", "random_forest", "gradient_boosting")
METHODS = ("naive", "oversample", "undersample", "class_weight", "tuned_threshold", "smote")
OBJECTIVES = ("floors", "f1", "f2", "mcc", "balanced_accuracy", "cost")
TUNED = "tuned_threshold"
FINISHED = "model"  # the one method of predictions or a saved model

# What other tools call a metric. The nearest spelling to "pr_auc" is another metric altogether.
_OTHER_NAMES = {
    **dict.fromkeys(("pr_auc", "auprc", "aucpr", "auc_pr", "ap"), "average_precision"),
    **dict.fromkeys(("auc", "auroc"), "roc_auc"),
    **dict.fromkeys(("sensitivity", "tpr"), "recall"),
    "ppv": "precision",
    "fpr": "false_positive_rate",
}

Key = tuple[str | int, ...]


class Mistake(ValueError):
    """A cause and a remedy, raised from inside a validator."""


class Origin(NamedTuple):
    """Where a spec came from: the folder that its paths start at, and the place of each key."""

    file: str
    folder: Path
    places: dict[Key, Place]

    def at(self, *key: str | int) -> Place:
        """The place of a key, or of its nearest parent that was written out."""
        while key and key not in self.places:
            key = key[:-1]
        return self.places.get(key, Place(self.file))


def _one_of(noun: str, *options: str) -> Any:
    def choose(value: object) -> str:
        name = str(value).strip().lower()
        if name not in options:
            raise Mistake(f"unknown {noun} {quoted(value)}", suggest(_OTHER_NAMES.get(name, value), options))
        return name

    return BeforeValidator(choose, json_schema_input_type=Literal[options])


def _scalar(convert: Callable[[Any], Any]) -> BeforeValidator:
    def check(value: object) -> object:
        if value is None or isinstance(value, dict | list | tuple):
            raise Mistake("expected one name", "Put it in quotes if it has brackets or a colon.")
        return convert(value)

    return BeforeValidator(check)


def _no_truth(value: object) -> object:
    return str(value) if isinstance(value, bool) else value  # False would count as 0


def _or_single(item: Any) -> BeforeValidator:
    def wrap(value: object) -> object:
        return value if isinstance(value, list | tuple | set) else [value]

    return BeforeValidator(wrap, json_schema_input_type=list[item] | item)


Name = Annotated[str, _scalar(str), WithJsonSchema({"type": ["string", "number", "boolean"]})]
Column = Annotated[int | str, _scalar(lambda value: value if type(value) is int else str(value))]
Columns = Annotated[list[Column], _or_single(Column)]
Names = Annotated[list[Name], _or_single(Name)]
Share = Annotated[float, Field(ge=0, le=1)]
MetricName = Annotated[str, _one_of("metric", *METRICS)]
Limits = dict[MetricName, Annotated[float, Field(ge=0), BeforeValidator(_no_truth)]]
MethodName = Annotated[str, _one_of("method", *METHODS)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Source(Section):
    path: Name = Field(description="A file, a folder of parts or a glob.")
    header: Annotated[int, Field(strict=True, ge=1)] | bool | None = Field(
        default=None,
        description="`true`, `false`, or the header's line number. Found from the file by default.",
    )
    delimiter: Name | None = Field(
        default=None, description="One character, or `tab`. Found from the file by default."
    )
    decimal: Annotated[str, _one_of("decimal mark", ".", ",")] | None = Field(
        default=None, description='`"."` or `","`. Settles what `1,234` and `1.234` mean.'
    )
    encoding: Name | None = Field(
        default=None,
        description="A Python codec name. UTF-8, UTF-16 and Windows-1252 are recognised by default.",
    )
    sheet: Column | None = Field(
        default=None,
        description="A workbook's sheet, by name or position. By default, the one that has the label.",
    )
    missing: Names = Field(default=[], description="More spellings of a blank cell, such as `-999`.")
    dates: Annotated[str, _one_of("date order", "day_first", "month_first", "year_first")] | None = Field(
        default=None,
        description="`day_first`, `month_first` or `year_first`. Settles what `01/02/2024` means.",
    )


class Split(Section):
    test_size: Annotated[float, Field(gt=0, lt=1)] = Field(
        default=0.3, description="The share of rows to judge."
    )
    group: Column | None = Field(
        default=None, description="Rows with one value of this column stay on one side."
    )
    time: Column | None = Field(default=None, description="Judge the latest rows by this column.")
    column: Column | None = Field(
        default=None, description="A column that says `train` or `test` for each row."
    )
    test: Name | None = Field(
        default=None, description="A second file, folder or glob, with the rows to judge."
    )
    folds: Annotated[int, Field(ge=2, le=100)] | None = Field(
        default=None, description="Judge every row once, by a model and a threshold from the other folds."
    )


class Model(Section):
    builtin: Annotated[str, _one_of("model", *BUILT_IN)] | None = Field(
        default=None, description="A built-in model. `model: NAME` is short for this."
    )
    factory: Name | None = Field(
        default=None,
        description="`train.py:build` or `pkg.mod:build`, which returns an unfitted estimator. Runs code.",
    )
    file: Name | None = Field(
        default=None,
        description="A fitted model: `.joblib` or `.pkl`, which run code when loaded, or `.skops`.",
    )
    positive: Names | None = Field(
        default=None,
        description="The saved model's own name for the positive class, if it is not the label's.",
    )
    trusted: Names = Field(
        default=[], description="Types that a `.skops` file may hold, beyond those skops trusts."
    )


class Predictions(Section):
    score: Column | None = Field(
        default=None, description="A column of scores, higher for the positive class."
    )
    decision: Column | None = Field(default=None, description="A column of predicted classes.")
    scale: Annotated[str, _one_of("scale", "probability", "raw")] = Field(
        default="probability", description="`raw` for scores that are not probabilities."
    )


class Threshold(Section):
    value: float | None = Field(
        default=None, description="A fixed threshold. `threshold: NUMBER` is short for this."
    )
    objective: Annotated[str, _one_of("objective", *OBJECTIVES)] = Field(
        default="floors",
        description=f"What to tune for: {', '.join(f'`{name}`' for name in OBJECTIVES)}. "
        "`threshold: NAME` is short for this.",
    )
    tune_on: Annotated[str, _one_of("choice", "out_of_fold", "in_sample")] = Field(
        default="out_of_fold", description="`in_sample` tunes on the fitted model's own training scores."
    )


class Costs(Section):
    miss: Annotated[float, Field(ge=0, le=1e15)] = Field(description="The cost of a missed positive row.")
    false_alarm: Annotated[float, Field(ge=0, le=1e15)] = Field(description="The cost of a false alarm.")


class SliceRule(Section):
    floors: Limits = Field(
        default={}, min_length=1, description="Floors that each value of the column must meet."
    )


class Gate(Section):
    method: Annotated[str, _one_of("method", *METHODS, FINISHED)] | None = Field(
        default=None,
        description="The method that is gated. By default the only one listed, else `naive` for a factory "
        "with no `threshold`, else `tuned_threshold`.",
    )
    baseline_margin: Share = Field(
        default=0.2,
        description="The share of the way from the baseline to a perfect score that must be covered.",
    )
    accuracy_margin: Share | None = Field(
        default=None, description="Also fail when accuracy is this near the baseline."
    )
    min_positives: Annotated[int, Field(ge=1)] = Field(
        default=10, description="The fewest positive rows that a verdict, or a slice's, may rest on."
    )
    confidence: Annotated[float, Field(ge=0.5, le=0.999)] | None = Field(
        default=None,
        description="Gate floors and ceilings on the one-sided bound at this level, such as 0.95.",
    )
    max_drop: Limits = Field(
        default={}, description="Metric: the most that it may worsen from the `--base` run."
    )
    leakage: bool = Field(default=True, description="`false` turns the leakage check off.")


def _shorthand(expand: Callable[[Any], object], accepts: Any) -> BeforeValidator:
    def validate(value: object) -> object:
        return value if isinstance(value, dict | Section) else expand(value)

    return BeforeValidator(validate, json_schema_input_type=accepts)


def _no_split(value: object) -> None:
    if str(value).lower() != "none" or value is None:
        raise Mistake(f"unknown split {quoted(value)}", "Write `none`, or keys such as `{test_size: 0.3}`.")


def _threshold(value: Any) -> object:
    return {"objective" if isinstance(value, str) and value.strip()[:1].isalpha() else "value": value}


def _slices(value: object) -> object:
    if isinstance(value, dict):
        return {column: rule or {} for column, rule in value.items()}
    columns = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(column, dict | list) for column in columns):
        raise Mistake(
            "a list of slices holds only column names", "Write `{COLUMN: {floors: {...}}}` to gate."
        )
    return {column: {} for column in columns}


def _plot(value: object) -> object:
    if isinstance(value, list | tuple):
        return value
    if str(value).lower() not in ("true", "false", "no", "off"):
        raise Mistake("expected two columns, or `false`", "Write it as `plot: [x, y]`.")
    return None if str(value).lower() == "true" else []


class Engine(Section):
    dask: Name | None = Field(description="The address of a scheduler to join.")


def _local_cluster(value: object) -> object:
    if value != "dask":
        raise Mistake(f"unknown engine {quoted(value)}", "Write `dask` or `{dask: ADDRESS}`.")
    return {"dask": None}


class Spec(Section):
    """What to judge, and what counts as a pass."""

    dataset: Annotated[Source, _shorthand(lambda path: {"path": path}, Source | str)] = Field(
        description="The data: a path from the spec's folder, or the keys below."
    )
    label: Column = Field(description="The column of true classes.")
    floors: Limits = Field(min_length=1, description="Metric: its lowest passing value. At least one.")
    ceilings: Limits = Field(default={}, description="Metric: its highest passing value.")
    name: Name | None = Field(
        default=None, description="The report's title. By default, the spec's file stem."
    )
    positive: Annotated[Names, Field(min_length=1)] | None = Field(
        default=None, description="The class to catch, or a list to join. By default, the rarer of two."
    )
    features: Annotated[Columns, Field(min_length=1)] | None = Field(
        default=None, description="The columns to use. By default, every usable one."
    )
    ignore: Columns = Field(default=[], description="Columns to leave out.")
    categorical: Columns = Field(
        default=[], description="Columns to read as categories, even if they hold numbers."
    )
    split: Annotated[Split | None, _shorthand(_no_split, Split | Literal["none"])] = Field(
        default=Split(), description="Which rows are judged. `none` judges a finished model on every row."
    )
    seed: Annotated[int, Field(ge=0, lt=2**32)] = Field(
        default=0, description="Seeds the split, the resampling, the model and the intervals."
    )
    model: Annotated[Model, _shorthand(lambda name: {"builtin": name}, Model | Literal[BUILT_IN])] = Field(
        Model(builtin=BUILT_IN[0]),
        description="`logistic_regression` (the default), `random_forest`, `gradient_boosting`, or your own.",
    )
    predictions: Predictions | None = Field(
        default=None, description="The dataset already holds a model's output."
    )
    methods: Annotated[list[MethodName], _or_single(MethodName)] = Field(
        default=list(METHODS[:5]), min_length=1, description="The remedies to compare. There is also `smote`."
    )
    threshold: Annotated[Threshold, _shorthand(_threshold, Threshold | float | Literal[OBJECTIVES])] = Field(
        Threshold(), description="Sets the threshold of `tuned_threshold`, or of a finished model."
    )
    costs: Costs | None = Field(default=None, description="Adds the metric and the objective `cost`.")
    slices: Annotated[
        dict[Column, SliceRule],
        BeforeValidator(_slices, json_schema_input_type=dict[str, SliceRule | None] | list[Column] | Column),
    ] = Field(
        default={},
        description="A list of columns to report by value, or `{COLUMN: {floors: {...}}}` to gate them.",
    )
    gate: Gate = Field(default=Gate(), description="The settings of the checks.")
    plot: Annotated[
        list[Column] | None, BeforeValidator(_plot, json_schema_input_type=list[Column] | bool)
    ] = Field(
        default=None,
        description="The two columns of the boundary plots; by default the most telling numeric features. "
        "`false` draws no row's values.",
    )
    engine: Annotated[Engine | None, _shorthand(_local_cluster, Engine | Literal["dask"])] = Field(
        default=None,
        description="`dask` starts a local cluster. By default all work is done in this process.",
    )

    _origin: Origin = PrivateAttr(Origin("spec", Path(), {}))

    def at(self, *key: str | int) -> Place:
        return self._origin.at(*key)

    def has(self, key: str) -> bool:
        """Whether the user wrote the key."""
        return key in self.model_fields_set

    @property
    def folder(self) -> Path:
        return self._origin.folder

    def path(self, written: str) -> Path:
        # The spec is UTF-8, and so are file names, whatever the locale claims.
        return self.folder / os.fsdecode(written.encode(errors="surrogateescape"))

    @property
    def title(self) -> str:
        return self.name or Path(self._origin.file).stem

    @property
    def finished(self) -> bool:
        """Whether the model is judged as it is, with nothing fitted."""
        return bool(self.predictions or self.model.file)

    @property
    def holdout(self) -> Split | None:
        """The split in force, or None when every row is judged."""
        return None if self.predictions and not self.has("split") else self.split

    @property
    def tunes(self) -> bool:
        """Whether a threshold is to be found from training rows."""
        if self.threshold.value is not None:
            return False
        if not self.finished:
            return TUNED in self.methods
        return self.has("threshold") or bool(self.predictions and self.predictions.scale == "raw")

    @property
    def gated(self) -> str:
        if self.finished:
            return FINISHED
        if self.gate.method:
            return self.gate.method
        if len(self.methods) == 1:
            return self.methods[0]
        return "naive" if self.model.factory and not self.has("threshold") else TUNED

    @property
    def limits(self) -> list[Limit]:
        floors = [Limit(metric, value, is_floor=True) for metric, value in self.floors.items()]
        return floors + [Limit(metric, value, is_floor=False) for metric, value in self.ceilings.items()]

    @property
    def prices(self) -> tuple[float, float] | None:
        return (self.costs.miss, self.costs.false_alarm) if self.costs else None
