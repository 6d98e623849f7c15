"""YAML to plain values, as they were typed, with the place of every key.

A YAML loader would turn `yes` into true and `010` into 8, and keep only the last of a repeated key.
"""

import re
from pathlib import Path

import yaml

from imbgate.core.errors import Place, Problem, Problems, input_error
from imbgate.core.wording import quoted
from imbgate.spec.spec_file import Key

MAX_BYTES = 256 * 1024
MAX_DEPTH = 16
MAX_VALUES = 50_000

_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def read(path: Path, problems: Problems) -> tuple[object, dict[Key, Place]]:
    file = str(path)
    try:
        with path.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise input_error(Place(file), f"cannot read the spec: {error.strerror}", "Check the path.") from None
    if len(content) > MAX_BYTES:
        cause = f"a spec is at most {MAX_BYTES // 1024} kB"
        raise input_error(Place(file), cause, "If this is the data, `imbgate init` writes a spec for it.")

    # A spec copied from a web page has no-break spaces, which YAML takes for letters.
    content = content.replace("\u00a0".encode(), b" ")
    document = _Document(file, problems)
    try:
        document.refuse_deep_nesting(content)
        root = yaml.compose(content, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        cause = f"not valid YAML: {', '.join(filter(None, (error.context, error.problem)))}"
        remedy = "Indent with spaces, close every bracket, and quote names that hold `:`, `*` or brackets."
        raise input_error(document.place(error.problem_mark), cause, remedy) from None
    except (yaml.YAMLError, ValueError, OverflowError):
        raise input_error(Place(file), "the spec is not plain UTF-8 text", "Save it as UTF-8.") from None
    return (document.value(root, ()) if root else None), document.places


class _Document:
    def __init__(self, file: str, problems: Problems) -> None:
        self.file, self.problems = file, problems
        self.places: dict[Key, Place] = {}
        self.values = 0

    def place(self, mark: object) -> Place:
        return Place(self.file, getattr(mark, "line", 0) + 1, getattr(mark, "column", 0) + 1)

    def refuse_deep_nesting(self, content: bytes) -> None:
        """Look before composing, which recurses."""
        depth = 0
        for event in yaml.parse(content, yaml.SafeLoader):
            if isinstance(event, yaml.CollectionStartEvent):
                depth += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1
            self._check_size(event.start_mark, depth)

    def _check_size(self, mark: object, depth: int) -> None:
        if depth > MAX_DEPTH or self.values > MAX_VALUES:
            cause = f"a spec holds at most {MAX_VALUES:,} values, nested at most {MAX_DEPTH} deep"
            raise input_error(self.place(mark), cause, "Check its brackets and aliases.")

    def value(self, node: yaml.Node, key: Key) -> object:
        self.values += 1
        self._check_size(node.start_mark, len(key))
        self.places.setdefault(key, self.place(node.start_mark))
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, (*key, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, key)
        return _scalar(node)

    def _mapping(self, node: yaml.MappingNode, key: Key) -> dict[str | int, object]:
        mapping: dict[str | int, object] = {}
        for name_node, item in node.value:
            place = self.place(name_node.start_mark)
            name = _scalar(name_node) if isinstance(name_node, yaml.ScalarNode) else None
            if name is None:
                self.problems.append(Problem(place, "a key must be a name", "Put it in quotes."))
            elif earlier := next((seen for seen in mapping if str(seen).lower() == str(name).lower()), None):
                cause = f"{quoted(name)} is given twice, first on line {self.places[(*key, earlier)].line}"
                self.problems.append(Problem(place, cause, "Keep one."))
            else:
                self.places[(*key, name)] = place
                mapping[name] = self.value(item, (*key, name))
        return mapping


def _scalar(node: yaml.Node) -> str | int | None:
    """Text, except that a bare whole number stays one: it may be a column's position."""
    text: str = node.value.encode(errors="replace").decode()  # an escape can spell half a character
    if getattr(node, "style", None):
        return text
    if _WHOLE_NUMBER.fullmatch(text):
        return int(text)
    return text.strip() or None
