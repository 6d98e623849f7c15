"""What the spec must know about each model source. The rest is under models/sources/."""

from typing import Literal, NamedTuple

from imbgate.spec.keys import Spec


class ModelKind(NamedTuple):
    key: str | None  # under `model`
    noun: str  # how a change of source is worded under `--base`
    finished: bool  # it is judged as it is, with nothing fitted
    names: Literal["file", "function"] | None = None  # what its key's value is, if it is the user's own

    @property
    def runs_users_code(self) -> bool:
        return self.names is not None

    @property
    def may_have_seen_the_data(self) -> bool:
        """It can score any row, those of its training too."""
        return self.finished and self.runs_users_code

    def value(self, spec: Spec) -> str | None:
        return getattr(spec.model, self.key) if self.key else None


PREDICTIONS = ModelKind(None, "predictions", finished=True)
SAVED = ModelKind("file", "a saved model", finished=True, names="file")
FUNCTION = ModelKind("predict", "a function's model", finished=True, names="function")
FACTORY = ModelKind("factory", "a factory's model", finished=False, names="function")
BUILT_IN = ModelKind("builtin", "a built-in model", finished=False)
MODEL_KINDS = (PREDICTIONS, FACTORY, SAVED, FUNCTION, BUILT_IN)


def kinds_named(spec: Spec) -> list[ModelKind]:
    """Those that the `model` section names. A sound spec names one."""
    return [kind for kind in MODEL_KINDS if kind.value(spec)]


def kind_of(spec: Spec) -> ModelKind:
    if spec.predictions:
        return PREDICTIONS
    return next(iter(kinds_named(spec)), BUILT_IN)
