"""A random split of rows that are not independent: of one patient or customer, or of one time."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from imbgate.core.arrays import Bools, Floats, Ints
from imbgate.core.batches import Batches
from imbgate.core.table import Column, TextColumn
from imbgate.core.wording import as_yaml, quoted
from imbgate.dataset.labelled import LabelledData, label_rows
from imbgate.dataset.scored import ScoredData
from imbgate.dataset.splits import TRAINING, has_both_classes, on_both_sides
from imbgate.formats import dates
from imbgate.gate.leaks.suspicion import Suspicion, rescored, with_columns, without_columns
from imbgate.spec.keys import SplitSection
from imbgate.spec.plan import SplitRule
from imbgate.stats.curve import Curve

# In standard errors. Labels that cluster are evidence already, and a date is none.
_ENTITY_NOISE, _TIME_NOISE = 1, 2
_CLUSTERED = 3  # standard errors
_FEWEST_ENTITIES = 10
_MOST_TRIED = 3  # columns of each kind, as each costs a fit
_DATED = 0.7  # the share of rows that the rows' own time must be known for
_GENERATION = 15  # years. A date this long before another is a birth's, whatever its name
_SAMPLE, _TELLS_SIDES = 3000, 0.15  # rows, and how far a ROC AUC may be from 0.5
_KEY = "\0key"  # the column that the second split goes by


def suspect_split(scored: ScoredData) -> list[Suspicion]:
    data = scored.data
    if not (data.roles.hints.entities or data.roles.hints.times):
        return []
    times = {name: _as_times(data.rows.first().table[name]) for name in data.roles.hints.times}
    if data.plan.split.kind == "column" and not _looks_random(data, times):
        return []
    return [*_entities(scored), *_times(scored, times)]


def _looks_random(data: LabelledData, times: dict[str, Floats]) -> bool:
    """Of the user's own split: its sides take turns in the file, and no time or number tells them apart."""
    rows = data.rows.first()
    is_judged = rows.folds != TRAINING
    turns_by_chance = 2 * is_judged.mean() * (1 - is_judged.mean())
    if (is_judged[1:] != is_judged[:-1]).mean() < turns_by_chance / 2:
        return False
    spread = np.random.default_rng(0).integers(len(rows), size=_SAMPLE)
    table = rows.table.take(spread)
    columns = [own[spread] for own in times.values()]
    columns += [table.numbers(name) for name in data.roles.features if not table.is_text(name)]
    if not has_both_classes(is_judged[spread]):
        return False
    areas = (Curve.of(is_judged[spread], np.nan_to_num(column)).roc_auc.value for column in columns)
    return all(abs(area - 0.5) < _TELLS_SIDES for area in areas)


def _judged_share(data: LabelledData) -> float:
    if data.plan.split.kind == "folds":
        return SplitSection().test_size
    return data.plan.split.test_size or data.fold_sizes.all_judged.rows / data.fold_sizes.total.rows


def _entities(scored: ScoredData) -> Iterator[Suspicion]:
    data, tried = scored.data, 0
    for name in data.roles.hints.entities:
        rows = data.rows.first()
        entity = _entity_numbers(rows.table[name])
        shared = on_both_sides(entity, rows.folds)
        if tried < _MOST_TRIED and shared >= _FEWEST_ENTITIES and _labels_cluster(entity, rows.positive):
            tried += 1
            sign = (
                f"{shared:,} of the {entity.max() + 1:,} values of {quoted(name)} are "
                "on both sides of the split, "
                "and rows with one value tend to share their label"
            )
            look = rescored(scored, "split by it,", partial(_by_entity, scored, name, entity), _ENTITY_NOISE)
            remedy = f"If the model will meet new ones, write `entity: {as_yaml(name)}`"
            if data.plan.split.is_given:
                remedy = (
                    "If the model will meet new ones, keep each on one side, as `split: "
                    f"{{group: {as_yaml(name)}}}` does"
                )
            yield Suspicion("entity", sign, remedy, [name], second_look=look)


def _entity_numbers(column: Column) -> Ints:
    """A row with a blank is an entity of its own."""
    if isinstance(column, TextColumn):
        values = np.where(column.where(bool), column.normalised().codes, np.nan)
    else:
        values = column
    return np.unique(values, return_inverse=True, equal_nan=False)[1]


def _labels_cluster(entity: Ints, positive: Bools) -> bool:
    """Whether two rows of one entity agree more than chance. If not, it tells a model nothing."""
    residual, sizes = positive - positive.mean(), np.bincount(entity)
    # The residuals' products, summed over the pairs within each entity, and that sum's variance by chance.
    agreement = ((np.bincount(entity, residual) ** 2).sum() - (residual**2).sum()) / 2
    variance = (sizes * (sizes - 1.0)).sum() / 2 * residual.var() ** 2
    return bool(agreement > _CLUSTERED * np.sqrt(variance))


def _by_entity(scored: ScoredData, name: str, entity: Ints) -> LabelledData:
    data = without_columns(scored, [name])
    key = TextColumn(entity, list(map(str, range(entity.max() + 1))))
    roles = replace(data.roles, entity=_KEY, split_group=_KEY, split_column=None)
    split = SplitRule("random", _judged_share(data)) if data.plan.split.is_given else data.plan.split
    plan = replace(data.plan, split=split._replace(group=_KEY))
    table = with_columns(data.rows.first().table, {_KEY: key})
    return label_rows(Batches.of(table), plan, roles, date_columns=data.date_columns)


def _times(scored: ScoredData, columns: dict[str, Floats]) -> Iterator[Suspicion]:
    data = scored.data
    dated = {name: times for name, times in columns.items() if np.isfinite(times).mean() >= _DATED}
    years = {name: _year(float(np.nanmedian(times))) for name, times in dated.items()}
    latest = max((year for year in years.values() if year), default=0)
    own = [name for name, year in years.items() if year is None or year > latest - _GENERATION]
    for name in [data.roles.time] if data.roles.time in dated else own[:_MOST_TRIED]:
        sign = (
            f"the rows have a time in {quoted(name)}, and a random split lets the model learn from later ones"
        )
        look = rescored(
            scored, "on the latest rows,", partial(_by_time, scored, name, dated[name]), _TIME_NOISE
        )
        remedy = f"If the model will meet later data, write `split: {{time: {as_yaml(name)}}}`"
        yield Suspicion("time", sign, remedy, [name], second_look=look)


def _year(time: float) -> float | None:
    """Of 20240131, or of seconds or a finer unit since 1970. Small numbers count something else."""
    if abs(time) < 1e6:
        return None
    if 1.9e7 < time < 2.1e7:
        return time / 10_000
    while time > 1e10:
        time /= 1000
    return 1970 + time / (365.25 * 86_400)


def _as_times(column: Column) -> Floats:
    if not isinstance(column, TextColumn):
        return np.where(np.isfinite(column), column, np.nan)
    order, *_ = dates.possible_orders(column.levels)
    return np.array([dates.seconds(level, order) for level in column.levels], dtype=np.float64)[column.codes]


def _by_time(scored: ScoredData, name: str, times: Floats) -> LabelledData:
    """The few rows with no time count as the earliest."""
    data = without_columns(scored, [name])
    key = np.where(np.isnan(times), np.nanmin(times), times)
    roles = replace(data.roles, split_time=_KEY, split_group=None, split_column=None)
    plan = replace(data.plan, split=SplitRule("time", _judged_share(data), time=_KEY))
    table = with_columns(data.rows.first().table, {_KEY: key})
    return label_rows(Batches.of(table), plan, roles, date_columns=data.date_columns)
