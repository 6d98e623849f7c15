"""The order of the steps, from a plan to a result."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import replace
from importlib import import_module

from imbgate.core.batches import Engine
from imbgate.core.errors import Problems
from imbgate.core.progress import Progress, no_progress
from imbgate.dataset import splits
from imbgate.dataset.dataset import Dataset
from imbgate.dataset.roles import Roles, assign_roles
from imbgate.dataset.scored import ScoredData
from imbgate.explain.advice import advise
from imbgate.explain.plots import Plots
from imbgate.gate.comparison import has_same_target, require_same_target
from imbgate.gate.judge import judge
from imbgate.gate.single_features import examine_features
from imbgate.models.sources.registry import source_for
from imbgate.models.sources.source import ModelSource
from imbgate.models.user_code import importable
from imbgate.result.record import Record
from imbgate.result.stored import read_base
from imbgate.runner import provenance
from imbgate.runner.assemble import assemble
from imbgate.runner.base import BaseRun
from imbgate.runner.result import Result
from imbgate.spec.plan import Plan


def run(plan: Plan, base: BaseRun, progress: Progress = no_progress) -> Result:
    earlier = read_base(base.folder) if base.folder else None
    source = source_for(plan)
    with (
        _opened(plan, source) as (dataset, roles),
        importable(source.code_folders),
        _engine(plan, source) as engine,
        ThreadPoolExecutor(2) as background,
    ):
        progress("reading the data")
        # Reading releases the interpreter's lock, so the slowest imports run beside it.
        imports = [background.submit(import_module, library) for library in source.libraries]
        data = source.read(dataset, roles, engine)
        dataset.close()
        files = [file.path for file in dataset.parts.files]
        identity = background.submit(provenance.identify, files, plan.file.folder)
        for pending in imports:
            pending.result()
        scored = source.score(data, engine, progress)
        del data  # a source may have put its own copy of the rows in their place

        progress("judging")
        if base.is_optional and earlier and not has_same_target(earlier, scored.data):
            earlier, base = None, BaseRun(why_absent="it is about another label")
        result = conclude(scored, plan, earlier, base.absence_note)
        inputs = tuple(path.resolve() for path in files)
        return replace(result, provenance=provenance.describe(plan, *identity.result()), inputs=inputs)


def conclude(scored: ScoredData, plan: Plan, base: Record | None, base_absence: str | None = None) -> Result:
    """Check, explain and assemble."""
    if base:
        require_same_target(base, scored.data)
    features = examine_features(scored)
    plots = Plots.choose(scored, features.strength, plan)
    verdict = judge(scored, features, plan, base, plots.cuts)
    return assemble(plan, scored, features, verdict, advise(scored, verdict, plan), plots, base_absence)


def validate(plan: Plan) -> str:
    """Check the spec against its data, without fitting or loading the user's code. Returns what it found."""
    source = source_for(plan)
    with _opened(plan, source) as (dataset, roles):
        data, model = source.validate(dataset, roles)
    rows = f"{data.classes.rows:,} rows, {data.classes.positive_rows:,} positive"
    return f"{rows}; {model}; judging {splits.describe(plan.split, roles)}"


@contextmanager
def _opened(plan: Plan, source: ModelSource) -> Iterator[tuple[Dataset, Roles]]:
    """A missing model and missing columns are reported together."""
    problems = Problems()
    with ExitStack() as stack:
        with problems.collecting():
            source.require_files()
        with problems.collecting():
            dataset = stack.enter_context(closing(Dataset(plan)))
            roles = assign_roles(dataset)
        problems.raise_any()
        yield dataset, roles


def _engine(plan: Plan, source: ModelSource) -> AbstractContextManager[Engine]:
    if plan.spec.engine is None:
        return nullcontext(Engine())
    from imbgate.runner import cluster

    return cluster.connect(plan.spec.engine.dask, source.code_folders, plan.at("engine"))
