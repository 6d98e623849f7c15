"""ONNX files, run by ONNX Runtime."""

from pathlib import Path
from typing import Any

import numpy as np

from imbgate.core.errors import Mistake
from imbgate.models.predictor import FitColumns, NoAnswer, Predictor

_DTYPES = {"float": "float32", "double": "float64"}  # the others are named as in NumPy
_TEXT = "tensor(string)"
_ELSEWHERE = "Gate it through a function, with `model.predict`."


class Graph(Predictor):
    """It has one output of scores, and may have one of decisions. Its first run shows its classes."""

    def __init__(self, path: Path) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3  # errors only. Some converters' graphs draw a warning on every run
        session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
        super().__init__(session, ())
        self._path, outputs = path, session.get_outputs()
        scores = [each.name for each in outputs if "float" in each.type or "double" in each.type]
        decisions = [each.name for each in outputs if each.name not in scores]
        if len(scores) != 1 or len(decisions) > 1:
            raise Mistake("the model's outputs are not one of scores and at most one of classes", _ELSEWHERE)
        self._outputs = scores + decisions

    def __reduce__(self) -> tuple[Any, ...]:
        # A session cannot be pickled, so a cluster's worker opens the file again.
        return Graph, (self._path.resolve(),), {"classes": self.classes, "scale": self.scale}

    def columns(self) -> FitColumns:
        inputs = self.model.get_inputs()
        widths = list(map(_width, inputs))
        if set(widths) != {1}:
            return FitColumns(width=None if None in widths else sum(filter(None, widths)))
        texts = [each.name for each in inputs if each.type == _TEXT]
        # A lone input is as likely named "X" as after its column.
        return FitColumns([each.name for each in inputs], len(inputs), len(inputs) > 1, as_text=texts)

    def try_on(self, inputs: Any) -> None:
        values, decisions = self.answers(inputs)
        if values.ndim == 2 and (values.argmax(axis=1) != decisions).mean() > 0.5:  # as in a converted SVC
            raise NoAnswer("the model's scores run against its own decisions", _ELSEWHERE)

    def ask(self, inputs: Any) -> tuple[Any, Any]:
        scores, decided = self._run(inputs)
        if not self.classes:
            self.classes = self._classes(scores, decided)
        if isinstance(scores[0], dict):
            return [[row[name] for name in self.classes] for row in scores], decided
        return scores[:, 0] if scores.shape[1:] == (1,) else scores, decided

    def _classes(self, scores: Any, decided: Any) -> list[Any]:
        if isinstance(scores[0], dict):
            return list(scores[0])
        width = scores[0].size
        if decided is None:
            return list(range(max(width, 2)))
        if width == 1:
            raise NoAnswer("the model does not show which class its one score is for", _ELSEWHERE)
        try:
            return _listed_classes(self._path, width)
        except ImportError:
            if np.array_equal(decided.ravel(), scores.argmax(axis=1)) and 0 in decided:
                return list(range(width))
            cause = "the model's classes can be read only with onnx, which is not installed"
            raise NoAnswer(cause, "Run `pip install onnx`.") from None

    def _run(self, inputs: Any) -> tuple[Any, Any]:
        """A graph may have been exported for a fixed number of rows."""
        feed = self._feed(inputs)
        rows, size = len(inputs), self.model.get_inputs()[0].shape[0]
        if isinstance(size, int) and size > 0:
            blocks = np.resize(np.arange(rows), (-(-rows // size), size))
            runs = [self.model.run(self._outputs, {name: feed[name][own] for name in feed}) for own in blocks]
            scores, *decided = (np.concatenate(output)[:rows] for output in zip(*runs, strict=True))
        else:
            scores, *decided = self.model.run(self._outputs, feed)
        return scores, decided[0] if decided else None

    def _feed(self, inputs: Any) -> dict[str, Any]:
        """Each input takes as many of the columns as it is wide."""
        import pandas as pd

        frame, feed, start = pd.DataFrame(inputs), {}, 0
        for each in self.model.get_inputs():
            width = _width(each) or frame.shape[1] - start
            block, start = frame.iloc[:, start : start + width], start + width
            if each.type == _TEXT:
                cells = block.astype(str).mask(block.isna(), "").to_numpy(dtype=object)
            else:
                name = each.type.removeprefix("tensor(").removesuffix(")")
                cells = block.astype(_DTYPES.get(name, name)).to_numpy()
            feed[each.name] = cells[:, 0] if len(each.shape) == 1 else cells
        return feed


def _width(graph_input: Any) -> int | None:
    width = 1 if len(graph_input.shape) == 1 else graph_input.shape[-1]
    return width if isinstance(width, int) else None


def _listed_classes(path: Path, width: int) -> list[Any]:
    """Converters put them in an attribute or a constant, which the runtime does not show."""
    import onnx

    graph = onnx.load(path, load_external_data=False).graph
    attributes = [each for node in graph.node for each in node.attribute if "classlabels" in each.name]
    lists = [list(onnx.helper.get_attribute_value(each)) for each in attributes]
    lists += [
        onnx.numpy_helper.to_array(each).tolist() for each in graph.initializer if "classes" in each.name
    ]
    fitting = [names for names in lists if len(names) == width] or [list(range(width))]
    return [name.decode() if isinstance(name, bytes) else name for name in fitting[-1]]
