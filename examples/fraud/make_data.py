"""Write transactions.csv, a made-up extract of card payments, and scores.csv, a model's output for them.

The extract has every fraud of eight weeks, and one in 20 of the other payments.
"""

from pathlib import Path

import numpy as np
import pandas as pd

FRAUDS, OTHERS, WEEKS = 320, 4000, 8
rng = np.random.default_rng(3)

fraud = np.arange(FRAUDS + OTHERS) < FRAUDS
card = np.where(fraud, rng.integers(0, 200, len(fraud)), rng.integers(0, 3000, len(fraud)))
minutes = rng.integers(0, WEEKS * 7 * 24 * 60, len(fraud))
transactions = pd.DataFrame(
    {
        "paid_at": pd.Timestamp("2026-08-03") + pd.to_timedelta(minutes, unit="min"),
        "card": [f"card-{number:04}" for number in card],
        "channel": np.where(rng.random(len(fraud)) < np.where(fraud, 0.7, 0.4), "online", "shop"),
        "amount": rng.lognormal(np.where(fraud, 4.8, 3.7), 1).round(2),
        "sample_weight": np.where(fraud, 1, 20),
        "fraud": fraud.astype(int),
    }
)
# The frauds on one card look alike, and they grow harder to see as the weeks pass.
signal = 3.5 + 0.6 * rng.standard_normal(3000)[card] - 0.7 * minutes / minutes.max()
log_odds = 3 * (rng.standard_normal(len(fraud)) + fraud * signal) - 9.5
transactions["score"] = (1 / (1 + np.exp(-log_odds))).round(6)
transactions = transactions.sort_values("paid_at")
transactions.insert(0, "payment", [f"P{number:06}" for number in range(len(transactions))])

here = Path(__file__).parent
transactions.drop(columns="score").to_csv(here / "transactions.csv", index=False)
transactions[["payment", "score"]].sample(frac=1, random_state=0).to_csv(here / "scores.csv", index=False)
