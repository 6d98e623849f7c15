"""The order of the steps, from a plan to a result."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from pathlib import Path

from imbgate.core.batches import Engine
from imbgate.core.errors import Problems
from imbgate.core.progress import Progress, no_progress
from imbgate.dataset import splits
from imbgate.dataset.dataset import Dataset, dataset_parts
from imbgate.dataset.hints import with_hints
from imbgate.dataset.roles import Roles, assign_roles
from imbgate.dataset.scored import ScoredData
from imbgate.explain.advice import advise
from imbgate.explain.plots import Plots
from imbgate.gate.comparison import has_same_target, require_same_target
from imbgate.gate.judge import judge
from imbgate.gate.single_features import examine_features
from imbgate.models.sources.registry import source_for
from imbgate.models.sources.source import Shared
from imbgate.models.user_code import Imports
from imbgate.runner import provenance
from imbgate.runner.assemble import assemble
from imbgate.runner.base import BaseRun
from imbgate.runner.result import Result, Results
from imbgate.runner.suite import GateBase, Gates
from imbgate.spec.gates import Suite, each_gate, plans_of, refuse_any
from imbgate.spec.plan import Plan


def run(spec: Plan | Suite, base: BaseRun, progress: Progress = no_progress) -> Result | Results:
    gates = Gates(spec, base)
    with _Run(gates.plans) as steps:
        # Every gate says what it needs before any reads, so that a file is read once for all.
        refuse_any(each_gate(gates.plans, steps.order))
        steps.shared.files.stop_taking_orders()

        def judged(name: str) -> Result:
            prefix = f"{name}: " if isinstance(spec, Suite) else ""
            return steps.judge(name, gates.bases[name], lambda step: progress(prefix + step))

        return gates.result(each_gate(gates.plans, judged))


def conclude(scored: ScoredData, base: GateBase, data_sha256: Callable[[], str]) -> Result:
    """Check, explain and assemble. The digest may not be ready, and only a base run waits for it."""
    plan = scored.data.plan
    if base.stored and base.is_optional and not has_same_target(base.stored.record, scored.data):
        base = GateBase(None, why_absent="it is about another label")
    if base.stored:
        require_same_target(base.stored.record, scored.data)
        base = base._replace(stored=base.stored.beside(data_sha256()))
    features = examine_features(scored)
    plots = Plots.choose(scored, features.strength, plan)
    verdict = judge(scored, features, plan, base.stored, plots.cuts)
    return assemble(plan, scored, features, verdict, advise(scored, verdict, plan), plots, base)


def validate(spec: Plan | Suite) -> str:
    """Check the spec against its data, without fitting or loading the user's code. Returns what it found."""
    plans = plans_of(spec)
    with _Run(plans) as steps:
        refuse_any(each_gate(plans, lambda name: steps.sources[name].order_for_validating(*steps.open(name))))
        found = each_gate(plans, steps.validate)
    refuse_any(found)
    if isinstance(spec, Suite):
        return "".join(f"\n  {name}: {line}" for name, line in found.items())
    return f" {found[spec.title]}"


class _Run(ExitStack):
    """Each gate's steps, and what the gates hold open together."""

    def __init__(self, plans: Mapping[str, Plan]) -> None:
        super().__init__()
        self.shared, self._plans = Shared(), plans
        self.sources = {name: source_for(plan, self.shared) for name, plan in plans.items()}
        self._unread = set(plans)
        self.callback(self.shared.files.close)
        self._background = self.enter_context(ThreadPoolExecutor(2))

    def open(self, name: str) -> tuple[Dataset, Roles]:
        """A missing model and missing columns are reported together."""
        plan, problems = self._plans[name], Problems()
        with problems.collecting():
            self.sources[name].require_files()
        with problems.collecting():
            dataset = self.shared.files.dataset(plan)
            roles = assign_roles(plan, dataset.column, self._labels_in(dataset))
        problems.raise_any()
        return dataset, with_hints(roles, plan, dataset.first_cells)

    def order(self, name: str) -> None:
        opened = self.open(name)
        with self._imports(name).allowed():
            self.sources[name].order(*opened)

    def judge(self, name: str, base: GateBase, progress: Progress) -> Result:
        plan, source, engine = self._plans[name], self.sources[name], self._engine(name)
        with self._imports(name).allowed():
            progress("reading the data")
            # Reading releases the interpreter's lock, so the slowest imports run beside it.
            imports = [self._background.submit(import_module, library) for library in source.libraries]
            data = source.read(engine)
            self._unread.remove(name)
            if not self._unread:
                self.shared.files.close()
            files = source.input_files
            digest = self.shared.once(tuple(files), lambda: self._background.submit(provenance.digest, files))
            checkout = self._background.submit(provenance.checkout, plan, source.model_file)
            for pending in imports:
                pending.result()
            if plan.model.runs_users_code:  # which might write to the files
                digest.result()
            scored = source.score(data, engine, progress)
            del data  # a source may have put its own copy of the rows in their place

            progress("judging")
            result = conclude(scored, base, digest.result)
        described = provenance.describe(plan, digest.result(), checkout.result(), scored.model.code)
        return replace(result, provenance=described, inputs=tuple(stamp.path for stamp in files))

    def validate(self, name: str) -> str:
        data, model = self.sources[name].validate()
        rows = f"{data.classes.rows:,} rows, {data.classes.positive_rows:,} positive"
        return f"{rows}; {model}; judging {splits.describe(data.plan.split, data.roles)}"

    def _labels_in(self, dataset: Dataset) -> list[str | int]:
        """Those of the gates that read any of its files."""
        if len(self._plans) == 1:
            return []
        files = set(dataset.parts.paths)
        return [plan.spec.label for name, plan in self._plans.items() if self._files_of[name] & files]

    @cached_property
    def _files_of(self) -> dict[str, set[Path]]:
        found = each_gate(self._plans, lambda name: set(dataset_parts(self._plans[name]).paths))
        return {name: paths if isinstance(paths, set) else set() for name, paths in found.items()}

    def _imports(self, name: str) -> Imports:
        plan, folders = self._plans[name], self.sources[name].code_folders
        return self.shared.once((Imports, plan.model.value(plan.spec), *folders), lambda: Imports(folders))

    def _engine(self, name: str) -> Engine:
        plan = self._plans[name]
        if plan.spec.engine is None:
            return Engine()
        from imbgate.runner import cluster

        address = plan.spec.engine.dask
        folders = [folder for source in self.sources.values() for folder in source.code_folders]
        return self.shared.once(
            (Engine, address),
            lambda: self.enter_context(cluster.connect(address, folders, plan.at("engine"))),
        )
