"""The table of formats. A file is opened by what it holds, whatever its ending."""

import re
from typing import Protocol

from imbgate.core.errors import input_error
from imbgate.formats import delimited, json_records, parquet, workbook
from imbgate.formats.content import Content
from imbgate.formats.files import DVC_REMEDY, DataFile
from imbgate.formats.part import Part
from imbgate.formats.workspace import Rejected, Workspace


class Format(Protocol):
    """A module of this package."""

    def recognises(self, start: bytes) -> bool: ...

    def open_part(self, content: Content) -> Part: ...


# The first that recognises a file gets it. Text formats get it as UTF-8, and `delimited` takes any.
BINARY_FORMATS: tuple[Format, ...] = (workbook, parquet)
TEXT_FORMATS: tuple[Format, ...] = (json_records, delimited)


def open_part(file: DataFile, workspace: Workspace) -> Part:
    content = Content(file, file.path, workspace).unpacked()
    _refuse_pointer(content)
    found = _recognise(content, BINARY_FORMATS)
    if found is None:
        content = content.decoded()
        found = _recognise(content, TEXT_FORMATS)
    assert found
    try:
        return found.open_part(content)
    except Rejected as error:
        raise content.unreadable(error) from None


def _recognise(content: Content, formats: tuple[Format, ...]) -> Format | None:
    start = content.start()
    return next((each for each in formats if each.recognises(start)), None)


def _refuse_pointer(content: Content) -> None:
    start, name = content.start(), content.file.name
    if start.startswith(b"version https://git-lfs"):
        remedy = "Run `git lfs pull`, or give actions/checkout `lfs: true`."
        raise input_error(name, "this is a Git LFS pointer, not the data", remedy)
    if re.search(rb"^outs:\s*- ", start, re.MULTILINE) and b"md5:" in start:
        raise input_error(name, "this is a DVC pointer, not the data", DVC_REMEDY)
