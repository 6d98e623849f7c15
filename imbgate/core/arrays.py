"""Names for the kinds of NumPy array that cross module boundaries."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Hashes = NDArray[np.uint64]
