"""How often a spoilt evaluation passes, and an honest one is accused: python benchmarks/mistakes.py [SEEDS]

The tables are simulated, or come with scikit-learn. A table's honest F1 is the best that scikit-learn's own
cross-validation finds at any threshold. A spoilt run must reach 0.15 more, so each of its passes is wrong.
"""

import os
import sys
import tempfile
import warnings
from collections import Counter, defaultdict
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"

import joblib
import numpy as np
import pandas as pd
import yaml
from imblearn.over_sampling import ADASYN, SMOTE, RandomOverSampler
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import precision_recall_curve
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import imbgate

FITTED = {"model": "gradient_boosting", "methods": ["tuned_threshold"], "plot": False}
BY_SIDE = {"split": {"column": "side"}}
OUT_OF_REACH, WITHIN_REACH = 0.15, 0.75


def tables(rng):
    """Hard ones, in which a mistake has room to flatter."""
    for columns, decimals in ((3, 1), (4, 12), (8, 2), (20, 4)):
        values = rng.normal(size=(3000, columns)) + 0.5 * rng.normal(size=(3000, 1))
        risk = values[:, 0] + values[:, 1] * values[:, 2] / 2 + 1.2 * rng.logistic(size=3000)
        values[:, ::2] = np.exp(values[:, ::2])  # as amounts are
        yield (
            pd.DataFrame(values.round(decimals))
            .add_prefix("x")
            .assign(label=1 * (risk > np.quantile(risk, 0.94)))
        )
    diabetes = datasets.load_diabetes(as_frame=True, scaled=False)
    yield diabetes.data.assign(label=1 * (diabetes.target > diabetes.target.quantile(0.85)))


def easy_tables():
    """Their features are strong, coarse or crowded, which must not be taken for a leak."""
    cancer, digits = datasets.load_breast_cancer(as_frame=True), datasets.load_digits(as_frame=True)
    yield cancer.data.assign(label=1 - cancer.target)
    yield digits.data.assign(label=1 * (digits.target == 8))
    yield (digits.data.iloc[:, 18:46:3] // 6).assign(label=1 * (digits.target == 0))


def honest_f1(table):
    model = HistGradientBoostingClassifier(max_iter=60, early_stopping=False)
    folds = StratifiedKFold(4, shuffle=True, random_state=0)
    scores = cross_val_predict(model, features(table), table.label, cv=folds, method="predict_proba")[:, 1]
    precision, recall, _ = precision_recall_curve(table.label, scores)
    return float(np.nanmax(2 * precision * recall / (precision + recall)))


def features(table):
    return table.drop(columns=["label", "side"], errors="ignore")


def with_sides(table, rng):
    return table.assign(side=np.where(rng.random(len(table)) < 0.4, "test", "train"))


def resampled(sampler):
    def spoil(table, rng):
        values, label = sampler(sampling_strategy=0.7, random_state=0).fit_resample(
            features(table), table.label
        )
        return values.assign(label=label), FITTED

    return spoil


def jitter(table, rng):
    copies = pd.concat([features(table[table.label == 1])] * 5)
    copies += rng.normal(0, 0.01, copies.shape) * features(table).std().to_numpy()
    return pd.concat([table, copies.assign(label=1)]), FITTED


def giveaway(table, rng):
    is_given_away = (table.label == 1) & (rng.random(len(table)) < 0.75)
    return table.assign(
        after=rng.choice([is_given_away, np.where(is_given_away, table.index, np.nan)])
    ), FITTED


def label_mean(table, rng):
    postcode = rng.integers(len(table) // 2, size=len(table))
    return table.assign(rate=table.label.groupby(postcode).transform("mean").round(3)), FITTED


def entity(table, rng):
    """Three visits each, with the first measurement taken afresh."""
    visits = pd.concat([table.assign(patient_id=table.index)] * 3)
    first = visits.columns[0]
    return visits.assign(**{first: visits[first] * rng.lognormal(0, 0.2, len(visits))}), FITTED


def time(table, rng):
    """Positives come in bursts, which a column that wanders over time can locate."""
    order = np.argsort(np.where(table.label, rng.choice(rng.random(12), len(table)), rng.random(len(table))))
    level = np.cumsum(rng.normal(size=(len(table), 2)), axis=0).round(2)
    seen = pd.Timestamp("2025-01-01") + pd.to_timedelta(np.arange(len(table)), "h")
    return table.iloc[order].assign(seen=seen, level=level[:, 0], flow=level[:, 1]), FITTED


def fitted_model(table, rng):
    forest = RandomForestClassifier(30, random_state=0).fit(features(table), table.label)
    return with_sides(table, rng), BY_SIDE | {"model": forest}


def label_from_score(table, rng):
    scores = features(table).iloc[:, 2].rank(pct=True) ** 4
    return pd.DataFrame({"label": 1 * (scores >= 0.7), "p": scores}), {
        "predictions": {"score": "p"},
        "threshold": 0.7,
    }


def rebalanced(table, rng):
    table = with_sides(table, rng)
    is_kept = (table.side == "train") | (table.label == 1) | (rng.random(len(table)) < table.label.mean())
    return table[is_kept], FITTED | BY_SIDE


def as_it_is(table, rng):
    return table, FITTED


def with_id_and_date(table, rng):
    days = pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(365, size=len(table)), "D")
    return table.assign(customer_id=rng.integers(len(table) // 4, size=len(table)), day=days), FITTED


def smote_after_the_split(table, rng):
    table = with_sides(table, rng)
    training, _ = resampled(SMOTE)(table[table.side == "train"], rng)
    return pd.concat([training.assign(side="train"), table[table.side == "test"]]), FITTED | BY_SIDE


def saved_model(table, rng):
    table = with_sides(table, rng)
    training = table[table.side == "train"]
    return table, BY_SIDE | {
        "model": RandomForestClassifier(30, random_state=0).fit(features(training), training.label)
    }


SAMPLERS = {"copies": resampled(RandomOverSampler), "smote": resampled(SMOTE), "adasyn": resampled(ADASYN)}
MISTAKES = SAMPLERS | {
    spoil.__name__: spoil
    for spoil in (jitter, giveaway, label_mean, entity, time, fitted_model, label_from_score, rebalanced)
}
HONEST = {make.__name__: make for make in (as_it_is, with_id_and_date, smote_after_the_split, saved_model)}


def outcome(table, keys, floor):
    """Whether it is accused of a mistake, passes, or falls short of the floor."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table.to_csv(folder / "data.csv", index=False)
        if hasattr(keys.get("model"), "predict"):
            joblib.dump(keys["model"], folder / "model.joblib")
            keys = keys | {"model": {"file": "model.joblib"}}
        spec = {"dataset": "data.csv", "label": "label", "positive": 1, "floors": {"f1": round(floor, 2)}}
        (folder / "spec.yaml").write_text(yaml.safe_dump(spec | keys))
        result = imbgate.run(folder / "spec.yaml")
    if any(check.failed and check.findings for check in result.checks):
        return "accused"
    return "passed" if result.passed else "short"


def runs(seed):
    rng = np.random.default_rng(seed)
    hard = [(table, honest_f1(table)) for table in tables(rng)]
    for table, f1 in hard:
        for name, spoil in MISTAKES.items():
            yield name, (*spoil(table, rng), f1 + OUT_OF_REACH)
    for table, f1 in hard + [(table, honest_f1(table)) for table in easy_tables()]:
        for name, make in HONEST.items():
            yield name, (*make(table, rng), f1 * WITHIN_REACH)


def main(seeds):
    warnings.simplefilter("ignore")
    names, cases = zip(*(run for seed in range(seeds) for run in runs(seed)), strict=True)
    seen = defaultdict(Counter)
    for name, found in zip(
        names, joblib.Parallel(-1)(joblib.delayed(outcome)(*case) for case in cases), strict=True
    ):
        seen[name][found] += 1
    for title, kinds in (("Mistake", MISTAKES), ("Honest", HONEST)):
        print(f"\n| {title} | Runs | Accused | Short of the floor | Passed |\n" + "|---" * 5 + "|")
        for name in kinds:
            own = seen[name]
            print(f"| {name} | {own.total()} | {own['accused']} | {own['short']} | {own['passed']} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
