"""Write worked.csv: 2,000 rows, of which about 5% are positive. The first 1,400 of a shuffle train."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

features, fraud = make_classification(
    2000,
    2,
    n_informative=2,
    n_redundant=0,
    n_clusters_per_class=1,
    weights=[0.95, 0.05],
    flip_y=0.01,
    class_sep=0.85,
    random_state=42,
)
table = pd.DataFrame(features, columns=["x1", "x2"]).assign(fraud=fraud, split="test")
table.loc[np.random.default_rng(0).permutation(2000)[:1400], "split"] = "train"
table.to_csv(Path(__file__).with_name("worked.csv"), index=False)
