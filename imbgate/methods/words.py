"""Free text for a linear model: the TF-IDF of its words, learnt from training rows alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from imbgate.core.table import Table, TextColumn
from imbgate.methods.preprocess import Preprocessor


def count_words(column: TextColumn) -> Any:
    """A row for each level. It is the slow part, and learns nothing, so every fit shares it."""
    from sklearn.feature_extraction.text import CountVectorizer

    return CountVectorizer(dtype=np.float64).fit_transform([*column.levels, "word"])  # it needs one


class WordEncoder:
    """The other columns as `Preprocessor` gives them, then each text's words that the training rows have."""

    def __init__(self, training: Table, counts: Mapping[str, Any]) -> None:
        from sklearn.feature_extraction.text import TfidfTransformer

        others = [name for name in training.columns if name not in counts]
        self._others = Preprocessor(training.select(others), "sparse") if others else None
        self._texts = {}
        for name, by_level in counts.items():
            own = by_level[training.text(name).codes]
            if len(seen := np.unique(own.indices)):
                self._texts[name] = by_level[:, seen], TfidfTransformer().fit(own[:, seen])

    def __call__(self, table: Table) -> Any:
        from scipy import sparse

        blocks = [sparse.csr_matrix(self._others(table))] if self._others else []
        for name, (by_level, weights) in self._texts.items():
            blocks.append(weights.transform(by_level[table.text(name).codes]))
        return sparse.hstack(blocks, format="csr")
