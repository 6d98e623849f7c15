"""A team's own model. imbgate calls `build`; running this file saves the fitted model as model.joblib."""

from pathlib import Path

import joblib
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, PowerTransformer

NUMBERS = ["amount", "policy_months", "driver_age"]
CATEGORIES = ["region", "channel", "police_report"]
FEATURES = NUMBERS + CATEGORIES


def build() -> Pipeline:
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), PowerTransformer()), NUMBERS),
        (OneHotEncoder(handle_unknown="ignore"), CATEGORIES),
    )
    return make_pipeline(columns, LogisticRegression(class_weight={"fraud": 4, "ok": 1}))


if __name__ == "__main__":
    claims = pd.read_csv(Path(__file__).with_name("claims.csv")).query("period == 'train'")
    joblib.dump(build().fit(claims[FEATURES], claims.outcome), Path(__file__).with_name("model.joblib"))
