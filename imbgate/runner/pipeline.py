"""The order of the steps, from a spec to a result."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from imbgate.core.batches import Engine
from imbgate.core.errors import Problems
from imbgate.dataset import features as load
from imbgate.dataset import roles, splits
from imbgate.dataset.dataset import Dataset
from imbgate.gate import comparison as bases
from imbgate.gate.judge import judge
from imbgate.models import predictions as finished
from imbgate.models import training
from imbgate.models import user_code as usercode
from imbgate.result.record import NO_BASE, Result
from imbgate.runner import provenance
from imbgate.spec.keys import Spec


def run(
    spec: Spec,
    base: Path | None,
    progress: Callable[[str], None] = lambda step: None,
    base_optional: bool = False,
) -> Result:
    """With `base_optional`, a base run about another label is noted as absent, and is no error."""
    earlier = bases.read(base) if base else None
    dataset, columns = _open(spec)
    with usercode.importable(spec), _engine(spec) as engine, ThreadPoolExecutor(2) as background:
        progress("reading the data")
        if spec.finished:
            trial = (finished.from_predictions if spec.predictions else finished.from_file)(
                dataset, columns, engine
            )
            origin = background.submit(provenance.identify, dataset)
        else:
            # Reading releases the interpreter's lock, so the slowest import runs beside it.
            imported = background.submit(import_module, "sklearn.linear_model")
            prepared = training.prepare(dataset, columns, engine)
            origin = background.submit(provenance.identify, dataset)
            imported.result()
            trial = training.train(prepared, spec, engine, progress)
        progress("judging")
        if base_optional and earlier is not None and not bases.same_target(earlier, trial):
            earlier, trial = (
                None,
                replace(trial, notes=[*trial.notes, f"{NO_BASE}: it is about another label."]),
            )
        result = judge(trial, spec, earlier)
        inputs = tuple(file.path.resolve() for file in dataset.files)
        return replace(result, provenance=provenance.describe(spec, *origin.result()), inputs=inputs)


def validate(spec: Spec) -> str:
    """Check the spec against its data, without fitting or loading the user's code. Returns what it found."""
    dataset, columns = _open(spec)
    if spec.predictions:
        trial = finished.from_predictions(dataset, columns, Engine())
        classes, used = trial.classes, "predictions"
    elif spec.finished:
        # Which columns a saved model needs is inside its file.
        tables = dataset.read(Engine(), columns.label, columns.to_read([]), finished.settled)
        classes, used = load.survey_labels(tables, spec, columns.label)[0], "a saved model, not loaded"
        finished.check_split(tables, spec, columns, classes, dataset.training_parts)
    else:
        prepared = training.prepare(dataset, columns, Engine())
        classes, used = prepared.classes, f"{len(prepared.roles.features):,} features"
    positives = sum(classes.counts[name] for name in classes.positive)
    rows = sum(classes.counts.values())
    return f"{rows:,} rows, {positives:,} positive; {used}; judging {splits.describe(spec, columns)}"


def _open(spec: Spec) -> tuple[Dataset, roles.Roles]:
    problems = Problems()
    with problems.gathered():
        usercode.require_file(spec)
    with problems.gathered():
        dataset = Dataset(spec)
        columns = roles.assign(dataset)
    problems.raise_any()
    return dataset, columns


def _engine(spec: Spec) -> AbstractContextManager[Engine]:
    if spec.engine is None:
        return nullcontext(Engine())
    from imbgate.runner import cluster

    return cluster.connect(spec.engine.dask, usercode.code_folders(spec), spec.at("engine"))
