"""Every key of the spec, as the user wrote it. The JSON Schema and the reference page are made from here."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from imbgate.core.wording import listing
from imbgate.methods.registry import AS_SHIPPED, METHODS
from imbgate.spec import values
from imbgate.spec.values import (
    ColumnRef,
    ColumnRefs,
    GapText,
    MethodName,
    MetricLimits,
    Name,
    Names,
    Price,
    Section,
    Share,
    one_of,
    or_single,
    shorthand,
)
from imbgate.stats.metrics import COUNT_METRICS

BUILT_IN_MODELS = ("logistic_regression", "random_forest", "gradient_boosting")
OBJECTIVES = ("floors", *(name for name, metric in COUNT_METRICS.items() if metric.is_objective))

_DEFAULT_METHODS = [name for name, method in METHODS.items() if method.by_default]
_OTHER_METHODS = [f"`{name}`" for name in METHODS if name not in _DEFAULT_METHODS]

Scale = Annotated[str, one_of("scale", "probability", "raw")]


class DatasetSection(Section):
    path: Name = Field(description="A file, a folder of parts or a glob.")
    header: Annotated[int, Field(strict=True, ge=1)] | bool | None = Field(
        default=None,
        description="`true`, `false`, or the header's line number. Found from the file by default.",
    )
    delimiter: Name | None = Field(
        default=None, description="One character, or `tab`. Found from the file by default."
    )
    decimal: Annotated[str, one_of("decimal mark", ".", ",")] | None = Field(
        default=None, description='`"."` or `","`. Settles what `1,234` and `1.234` mean.'
    )
    encoding: Name | None = Field(
        default=None,
        description="A Python codec name. UTF-8, UTF-16 and Windows-1252 are recognised by default.",
    )
    sheet: ColumnRef | None = Field(
        default=None,
        description="A workbook's sheet, by name or position. By default, the one that has the label.",
    )
    missing: Names = Field(default=[], description="More spellings of a blank cell, such as `-999`.")
    dates: Annotated[str, one_of("date order", "day_first", "month_first", "year_first")] | None = Field(
        default=None,
        description="`day_first`, `month_first` or `year_first`. Settles what `01/02/2024` means.",
    )


DataFiles = Annotated[DatasetSection, shorthand(lambda path: {"path": path}, DatasetSection | str)]


class SplitSection(Section):
    test_size: Annotated[float, Field(gt=0, lt=1)] = Field(
        default=0.3, description="The share of rows to judge."
    )
    group: ColumnRef | None = Field(
        default=None, description="Rows with one value of this column stay on one side."
    )
    time: ColumnRef | None = Field(default=None, description="Judge the latest rows by this column.")
    start: Name | None = Field(
        default=None, alias="from", description="Judge the rows from this time on, such as `2026-09-16`."
    )
    gap: GapText | None = Field(
        default=None,
        description="Such as `7d`: drop the training rows this near the judged ones, whose "
        "labels would not be known yet.",
    )
    column: ColumnRef | None = Field(
        default=None, description="A column that says `train` or `test` for each row, or one like `is_train`."
    )
    test: Name | None = Field(
        default=None, description="A second file, folder or glob, with the rows to judge."
    )
    folds: Annotated[int, Field(ge=2, le=100)] | None = Field(
        default=None, description="Judge every row once, by a model and a threshold from the other folds."
    )


class ModelSection(Section):
    builtin: Annotated[str, one_of("model", *BUILT_IN_MODELS)] | None = Field(
        default=None, description="A built-in model. `model: NAME` is short for this."
    )
    factory: Name | None = Field(
        default=None,
        description="`train.py:build` or `pkg.mod:build`, which returns an unfitted estimator. Runs code.",
    )
    file: Name | None = Field(
        default=None,
        description="A fitted model: LightGBM's, XGBoost's or CatBoost's own file, ONNX, `.skops`, or a "
        "pickle, which runs code when loaded.",
    )
    predict: Name | None = Field(
        default=None,
        description="`score.py:score` or `pkg.mod:score`, from a DataFrame to the positive class's scores. "
        "Runs code.",
    )
    scale: Scale = Field(
        default="probability",
        description="`raw` for a function or a file whose scores are not probabilities.",
    )
    positive: Names | None = Field(
        default=None,
        description="The saved model's own name for the positive class, if it is not the label's.",
    )
    trusted: Names = Field(
        default=[], description="Types that a `.skops` file may hold, beyond those skops trusts."
    )


class PredictionsSection(Section):
    file: DataFiles | None = Field(
        default=None,
        description="A second file that has the column, joined by `id`. It takes the keys of `dataset`.",
    )
    score: ColumnRef | None = Field(
        default=None, description="A column of scores, higher for the positive class."
    )
    decision: ColumnRef | None = Field(default=None, description="A column of predicted classes.")
    scale: Scale = Field(default="probability", description="`raw` for scores that are not probabilities.")


class ThresholdSection(Section):
    value: float | None = Field(
        default=None, description="A fixed threshold. `threshold: NUMBER` is short for this."
    )
    objective: Annotated[str, one_of("objective", *OBJECTIVES)] = Field(
        default="floors",
        description=f"What to tune for: {', '.join(f'`{name}`' for name in OBJECTIVES)}. "
        "`threshold: NAME` is short for this.",
    )
    tune_on: Annotated[str, one_of("choice", "out_of_fold", "in_sample")] = Field(
        default="out_of_fold", description="`in_sample` tunes on the fitted model's own training scores."
    )


class CostsSection(Section):
    miss: Price = Field(description="The cost of a missed positive row: a number, or a column's name.")
    false_alarm: Price = Field(description="The cost of a false alarm: a number, or a column's name.")


class SliceSection(Section):
    floors: MetricLimits = Field(
        default={}, min_length=1, description="Floors that each value of the column must meet."
    )


class GateSection(Section):
    method: Annotated[str, one_of("method", *METHODS, AS_SHIPPED)] | None = Field(
        default=None,
        description="The method that is gated. By default the only one listed, else `naive` for a factory "
        "with no `threshold`, else `tuned_threshold`.",
    )
    baseline_margin: Share = Field(
        default=0.2,
        description="How far recall must exceed the false positive rate. 0.2 means balanced accuracy 0.6.",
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
    max_drop: MetricLimits = Field(
        default={}, description="Metric: the most that it may worsen from the `--base` run."
    )
    leakage: bool = Field(default=True, description="`false` turns the leakage check off.")
    accept: ColumnRefs = Field(
        default=[],
        description="Findings that are no mistake here, each by its column or its "
        "kind. They stay in the report.",
    )


class EngineSection(Section):
    dask: Name | None = Field(description="The address of a scheduler to join.")


class Spec(Section):
    """What to judge, and what counts as a pass."""

    dataset: DataFiles = Field(description="The data: a path from the spec's folder, or the keys below.")
    label: ColumnRef = Field(description="The column of true classes.")
    floors: MetricLimits = Field(min_length=1, description="Metric: its lowest passing value. At least one.")
    ceilings: MetricLimits = Field(default={}, description="Metric: its highest passing value.")
    name: Name | None = Field(
        default=None, description="The report's title. By default, the spec's file stem."
    )
    positive: Annotated[Names, Field(min_length=1)] | None = Field(
        default=None,
        description="The class to catch, or a list to join. By default, the clearly rarer of two.",
    )
    weight: ColumnRef | None = Field(
        default=None, description="For sampled data: a column of how many real rows each row stands for."
    )
    prevalence: Annotated[float, Field(ge=1e-9, lt=1)] | None = Field(
        default=None, description="For sampled data: the positive rows' real share."
    )
    id: ColumnRef | None = Field(
        default=None, description="A column that identifies each row, for joins, `--base` and errors.csv."
    )
    entity: ColumnRef | None = Field(
        default=None,
        description="A column such as the patient or card, whose rows count as one piece of "
        "evidence. By default, `split.group`.",
    )
    time: ColumnRef | None = Field(
        default=None,
        description="A column of each row's time, for periods and a plot. By default, `split.time`.",
    )
    features: Annotated[ColumnRefs, Field(min_length=1)] | None = Field(
        default=None, description="The columns to use. By default, every usable one."
    )
    ignore: ColumnRefs = Field(default=[], description="Columns to leave out.")
    categorical: ColumnRefs = Field(
        default=[], description="Columns to read as categories, even if they hold numbers."
    )
    split: Annotated[SplitSection | None, shorthand(values.expand_split, SplitSection | Literal["none"])] = (
        Field(
            default=SplitSection(),
            description="Which rows are judged. `none` judges a finished model on every row.",
        )
    )
    seed: Annotated[int, Field(ge=0, lt=2**32)] = Field(
        default=0, description="Seeds the split, the resampling, the model and the intervals."
    )
    model: Annotated[
        ModelSection, shorthand(lambda name: {"builtin": name}, ModelSection | Literal[BUILT_IN_MODELS])
    ] = Field(
        ModelSection(builtin=BUILT_IN_MODELS[0]),
        description="`logistic_regression` (the default), `random_forest`, `gradient_boosting`, or your own.",
    )
    predictions: PredictionsSection | None = Field(
        default=None, description="A model's output, which is in the dataset or in a second file."
    )
    methods: Annotated[list[MethodName], or_single(MethodName)] = Field(
        default=_DEFAULT_METHODS,
        min_length=1,
        description=f"The remedies to compare. There is also {listing(_OTHER_METHODS)}.",
    )
    threshold: Annotated[
        ThresholdSection, shorthand(values.expand_threshold, ThresholdSection | float | Literal[OBJECTIVES])
    ] = Field(
        ThresholdSection(), description="Sets the threshold of `tuned_threshold`, or of a finished model."
    )
    costs: CostsSection | None = Field(
        default=None,
        description="Adds `cost`, as a metric and as an objective. A column for "
        "`miss` adds `recall_by_cost`.",
    )
    slices: Annotated[
        dict[ColumnRef, SliceSection],
        BeforeValidator(
            values.expand_slices,
            json_schema_input_type=dict[str, SliceSection | None] | list[ColumnRef] | ColumnRef,
        ),
    ] = Field(
        default={},
        description="A list of columns to report by value, or `{COLUMN: {floors: {...}}}` to gate them.",
    )
    gate: GateSection = Field(default=GateSection(), description="The settings of the checks.")
    plot: Annotated[
        list[ColumnRef] | None,
        BeforeValidator(values.expand_plot, json_schema_input_type=list[ColumnRef] | bool),
    ] = Field(
        default=None,
        description="The two columns of the boundary plots; by default the most telling numeric features. "
        "`false` draws no row's values.",
    )
    engine: Annotated[
        EngineSection | None, shorthand(values.expand_engine, EngineSection | Literal["dask"])
    ] = Field(
        default=None,
        description="`dask` starts a local cluster. By default all work is done in this process.",
    )
    gates: dict[str, dict[str, Any]] = Field(
        default={}, description="Name: keys to lay over those above. Each entry is a gate of its own."
    )
