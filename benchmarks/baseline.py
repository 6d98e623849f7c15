"""The script that imbgate replaces: python baseline.py DATA.csv REPORT.html

It judges a `score` column if there is one, and otherwise compares five remedies on a logistic regression.
It gives no intervals, leakage check or boundary plots.
"""

import sys

import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import auc, precision_recall_curve, roc_curve


def remedies(table: pd.DataFrame, truth: pd.Series) -> tuple[pd.Series, dict]:
    from imblearn.over_sampling import RandomOverSampler
    from imblearn.under_sampling import RandomUnderSampler
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict, train_test_split
    from sklearn.preprocessing import StandardScaler

    seen, unseen, known, judged = train_test_split(
        table.to_numpy(), truth, test_size=0.3, stratify=truth, random_state=0
    )
    scale = StandardScaler()
    seen, unseen = scale.fit_transform(seen), scale.transform(unseen)
    scored = {}
    for name, sampler, weight in (
        ("naive", None, None),
        ("oversample", RandomOverSampler(random_state=0), None),
        ("undersample", RandomUnderSampler(random_state=0), None),
        ("class_weight", None, "balanced"),
    ):
        rows = sampler.fit_resample(seen, known) if sampler else (seen, known)
        scored[name] = (
            LogisticRegression(class_weight=weight, max_iter=2000).fit(*rows).predict_proba(unseen)[:, 1],
            0.5,
        )
    folded = cross_val_predict(LogisticRegression(max_iter=2000), seen, known, method="predict_proba")
    precision, recall, cuts = precision_recall_curve(known, folded[:, 1])
    f1 = precision * recall / (precision + recall).clip(1e-12)
    return judged, scored | {"tuned_threshold": (scored["naive"][0], cuts[f1[:-1].argmax()])}


table = pd.read_csv(sys.argv[1])
truth = table.pop("label").to_numpy(bool)
truth, scored = (
    (truth, {"model": (table["score"].to_numpy(), 0.5)}) if "score" in table else remedies(table, truth)
)

figure = Figure()
roc, tradeoff = figure.subplots(ncols=2)
with open(sys.argv[2], "w", encoding="utf-8") as page:  # noqa: PTH123
    for name, (scores, cut) in scored.items():
        flagged = scores >= cut
        caught = (flagged & truth).sum()
        recall, f1 = caught / truth.sum(), 2 * caught / (truth.sum() + flagged.sum())
        rates = roc_curve(truth, scores)[:2]
        roc.plot(*rates)
        tradeoff.plot(*precision_recall_curve(truth, scores, drop_intermediate=True)[1::-1])
        page.write(f"<p>{name}: recall {recall:.3f}, F1 {f1:.3f}, ROC AUC {auc(*rates):.3f}</p>")
    figure.savefig(page, format="svg")
sys.exit(bool(recall < 0.3 or f1 < 0.2))
