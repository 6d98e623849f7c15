"""The table of model sources."""

from imbgate.models.sources.built_in import BuiltInSource
from imbgate.models.sources.factory import FactorySource
from imbgate.models.sources.function import FunctionSource
from imbgate.models.sources.predictions import PredictionsSource
from imbgate.models.sources.saved import SavedSource
from imbgate.models.sources.source import ModelSource, Shared
from imbgate.spec.model_kinds import BUILT_IN, FACTORY, FUNCTION, PREDICTIONS, SAVED, ModelKind
from imbgate.spec.plan import Plan

SOURCES: dict[ModelKind, type[ModelSource]] = {
    PREDICTIONS: PredictionsSource,
    SAVED: SavedSource,
    FUNCTION: FunctionSource,
    FACTORY: FactorySource,
    BUILT_IN: BuiltInSource,
}


def source_for(plan: Plan, shared: Shared) -> ModelSource:
    return SOURCES[plan.model](plan, shared)
