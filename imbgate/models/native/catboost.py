"""CatBoost's files. Each loads as an estimator, with its classes' names."""

from pathlib import Path
from typing import Any


def load(path: Path) -> Any:
    import catboost

    return catboost.CatBoostClassifier().load_model(str(path))
