"""Write machines.csv: 4,000 made-up shifts of a machine, a few of which end in one of three failures."""

from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 4000
rng = np.random.default_rng(5)

heat, torque, wear = rng.standard_normal((3, ROWS))
noise = rng.standard_normal((3, ROWS))
causes = {
    "overheating": heat + 0.3 * noise[0] > 1.9,
    "overload": torque + 0.4 * noise[1] > 2.05,
    "worn_tool": 0.15 * wear + noise[2] > 2.2,  # mostly chance, so no model can foresee it
}
pd.DataFrame(
    {
        "temperature": (310 + 2 * heat).round(1),
        "torque": (40 + 9 * torque).round(1),
        "tool_minutes": (120 + 30 * wear).round().astype(int),
        "failure": np.select(list(causes.values()), list(causes), "none"),
    }
).to_csv(Path(__file__).with_name("machines.csv"), index=False)
