"""Rows' ids. Millions of them must not become Python strings, so they are held as bytes and as hashes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imbgate.core.arrays import Bools, Hashes, Ints
from imbgate.core.names import tidy

MAX_ID_BYTES = 200
NO_ID = np.uint64(0)  # the hash of a blank

# As pandas and databases write it. 1.000 is left alone, as it may be 1000.
_WHOLE_AS_FLOAT = re.compile(r"(-?[0-9]+)[.,](0|00|0{4,})")
_IN_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(,[0-9]{3})+|[1-9][0-9]{0,2}(\s[0-9]{3})+")  # as a sheet shows it
_IS_PLAIN = np.array([chr(byte).isalnum() and byte < 128 for byte in range(256)])
_LONGEST_BLANK = 8


@dataclass(frozen=True)
class Ids:
    hashes: Hashes  # stored runs and splits rest on these, so the way that they are made must not change
    text: NDArray[np.bytes_] | None = None  # in UTF-8

    @classmethod
    def of(cls, cells: NDArray[Any], blanks: frozenset[str]) -> Ids:
        """Padding, quotes and a whole number's format are no part of an id. Its letter case is."""
        text = _tidied(cells, blanks)
        width = ceil(text.itemsize / 8)
        words = text.astype(f"S{8 * width}", copy=False).view("<u8").reshape(len(text), width)
        hashes = np.zeros(len(text), dtype=np.uint64)
        for word in words.T[::-1]:  # from the end, where the padding leaves a hash at 0
            hashes = mixed(hashes ^ word)
        return cls(hashes, text)

    @classmethod
    def joined(cls, pieces: Sequence[Ids]) -> Ids:
        texts = [piece.text for piece in pieces if piece.text is not None]
        return cls(
            np.concatenate([piece.hashes for piece in pieces]), np.concatenate(texts) if texts else None
        )

    def __getitem__(self, rows: Ints | Bools) -> Ids:
        return Ids(self.hashes[rows], None if self.text is None else self.text[rows])

    @property
    def nbytes(self) -> int:
        return self.hashes.nbytes + (0 if self.text is None else self.text.nbytes)


def mixed(values: Hashes) -> Hashes:
    """SplitMix64's last step: no two values give the same one, and near values give unrelated ones."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def _tidied(text: NDArray[np.bytes_], blanks: frozenset[str]) -> NDArray[np.bytes_]:
    """Only the few cells that could need it go through Python."""
    matrix, lengths = text.view(np.uint8).reshape(len(text), text.itemsize), np.char.str_len(text)
    ends = np.arange(len(text)) * text.itemsize + lengths
    first = matrix[:, 0]
    last, before_last, fourth_last = (matrix.take(ends - back, mode="clip") for back in (1, 2, 4))
    is_odd = ~_IS_PLAIN[first] | ~_IS_PLAIN[last]
    may_have_zeros = np.flatnonzero((last == ord("0")) & np.isin(before_last, list(b"0.,")))
    is_odd[may_have_zeros] |= np.isin(matrix[may_have_zeros], list(b".,")).any(axis=1)
    is_odd |= np.isin(fourth_last, list(b", ")) & (first <= ord("9"))
    # Every spelling of a blank that starts and ends plainly is a short word on n.
    is_odd |= (lengths <= _LONGEST_BLANK) & ((first == ord("n")) | (first == ord("N")))
    if matrix.max(initial=0) >= 128:  # an accent can be written in two ways
        is_odd |= (matrix >= 128).any(axis=1)
    if not is_odd.any():
        return text

    def tidy_id(cell: bytes) -> bytes:
        written = tidy(cell.decode())
        if _IN_THOUSANDS.fullmatch(written):
            written = "".join(filter(str.isdigit, written))
        whole = _WHOLE_AS_FLOAT.fullmatch(written)
        return b"" if written.casefold() in blanks else (whole[1] if whole else written).encode()

    tidied = np.array([tidy_id(cell) for cell in text[is_odd].tolist()], dtype=np.bytes_)
    text = text.astype(np.result_type(text, tidied))
    text[is_odd] = tidied
    return text
