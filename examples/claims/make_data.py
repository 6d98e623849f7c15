"""Write claims.csv, 4,000 made-up insurance claims, and scores.csv, a model's output for the latest."""

from pathlib import Path

import numpy as np
import pandas as pd
from train import FEATURES, build

ROWS = 4000
rng = np.random.default_rng(7)

claims = pd.DataFrame(
    {
        "claim_id": [f"C{number:05}" for number in rng.permutation(ROWS)],
        "filed": pd.Timestamp("2025-01-01") + pd.to_timedelta(np.sort(rng.integers(0, 540, ROWS)), unit="D"),
        "region": rng.choice(["north", "south", "east", "west"], ROWS),
        "channel": rng.choice(["agent", "web", "phone"], ROWS, p=[0.5, 0.35, 0.15]),
        "amount": rng.lognormal(7.3, 0.55, ROWS).round(2),
        "policy_months": rng.integers(1, 120, ROWS),
        "driver_age": rng.integers(18, 80, ROWS).astype(float),
        "police_report": rng.random(ROWS) < 0.6,
    }
)
risk = (
    -3.6
    + 3.0 * (np.log(claims.amount) - 7.3)
    - 0.05 * (claims.policy_months - 40)
    + 1.2 * (claims.channel == "web")
    - 1.6 * claims.police_report
)
claims["outcome"] = np.where(rng.random(ROWS) < 1 / (1 + np.exp(-risk)), "fraud", "ok")
claims["driver_age"] = claims.driver_age.mask(rng.random(ROWS) < 0.05).astype("Int64")
claims["channel"] = claims.channel.mask(rng.random(ROWS) < 0.02)
claims["period"] = np.where(claims.filed < "2026-01-01", "train", "test")

folder = Path(__file__).parent
claims.to_csv(folder / "claims.csv", index=False)

claims = pd.read_csv(folder / "claims.csv")
past, latest = claims[claims.period == "train"], claims[claims.period == "test"]
scores = build().fit(past[FEATURES], past.outcome).predict_proba(latest[FEATURES])[:, 0]
latest[["claim_id", "region", "outcome"]].assign(fraud_probability=scores.round(5)).to_csv(
    folder / "scores.csv", index=False
)
