"""Typed columns in memory. A table can say where each of its rows came from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from imbgate.core.arrays import Bools, Floats, Hashes, Ints
from imbgate.core.errors import unusable
from imbgate.core.wording import fold, quoted, tidy


@dataclass(frozen=True)
class Text:
    """A column of categories: each row's index into `levels`. The blank level is ""."""

    codes: Ints
    levels: list[str]

    @classmethod
    def of(cls, codes: Ints, levels: Iterable[str]) -> Text:
        """Levels that are equal become one."""
        index: dict[str, int] = {}
        merged = [index.setdefault(level, len(index)) for level in levels]
        small = np.min_scalar_type(len(index))
        return cls(
            codes.astype(small) if len(index) == len(merged) else np.array(merged, small).take(codes),
            list(index),
        )

    @classmethod
    def from_cells(cls, cells: Iterable[str]) -> Text:
        index: dict[str, int] = {}
        codes = np.array([index.setdefault(cell, len(index)) for cell in cells], dtype=np.int64)
        return cls.of(codes, map(tidy, index))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Ints | Bools | slice) -> Text:
        return Text(self.codes[rows], self.levels)

    @property
    def nbytes(self) -> int:
        return self.codes.nbytes + 64 * len(self.levels)

    def counts(self) -> Counter[str]:
        totals = np.bincount(self.codes, minlength=len(self.levels)).tolist()
        return Counter({level: total for level, total in zip(self.levels, totals, strict=True) if total})

    def where(self, test: Callable[[str], object]) -> Bools:
        matches = np.array([bool(test(level)) for level in self.levels], dtype=bool)
        return self.codes == int(matches.argmax()) if matches.sum() == 1 else matches.take(self.codes)

    def folded(self) -> Text:
        """Spellings of one value become one level. The levels are those in use, sorted."""
        used = np.flatnonzero(np.bincount(self.codes))
        keys = [fold(self.levels[index]) for index in used.tolist()]
        rank = {key: index for index, key in enumerate(sorted(dict.fromkeys(keys)))}
        ranks = np.zeros(len(self.levels), dtype=np.int32)
        ranks[used] = [rank[key] for key in keys]
        return Text(ranks.take(self.codes), list(rank))


Column = Floats | Text  # a blank number is NaN


class Origin(NamedTuple):
    """A run of rows read from one file."""

    part: int
    first: int
    size: int
    kept: Bools | None  # of the rows read, when some were dropped
    unlabelled: int
    locate: Callable[[int], str]


@dataclass(frozen=True)
class Table:
    """Taking rows only narrows `index`, so a subset of a wide table costs nothing until it is read."""

    columns: dict[str, Column]
    origins: tuple[Origin, ...] = ()
    index: Ints | None = None

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()) if self.index is None else self.index)

    def __getitem__(self, name: str) -> Column:
        return self.columns[name] if self.index is None else self.columns[name][self.index]

    def numbers(self, name: str) -> Floats:
        column = self[name]
        assert not isinstance(column, Text)
        return column

    def text(self, name: str) -> Text:
        column = self[name]
        assert isinstance(column, Text)
        return column

    def is_text(self, name: str) -> bool:
        return isinstance(self.columns[name], Text)

    def take(self, rows: Ints) -> Table:
        return replace(self, index=rows if self.index is None else self.index[rows])

    def select(self, names: Iterable[str]) -> Table:
        return replace(self, columns={name: self.columns[name] for name in names})

    def copy(self) -> Table:
        """These rows alone, holding on to no others."""
        return Table({name: self[name] for name in self.columns})

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in self.columns.values())

    @cached_property
    def parts(self) -> Ints:
        """Which of the dataset's files each row is from."""
        parts = np.array([origin.part for origin in self.origins], dtype=np.int32)
        return np.repeat(parts, [origin.size for origin in self.origins])

    def refuse(self, bad: Bools, name: str, cause: str, remedy: str) -> None:
        """Stop at the first bad row, if there is one. `{}` in the cause stands for its cell."""
        if not bad.any():
            return
        row, column = int(bad.argmax()), self.columns[name]
        cell = column.levels[column.codes[row]] if isinstance(column, Text) else f"{column[row]:.12g}"
        place = f"row {row + 1}"
        for origin in self.origins:
            if row < origin.size:
                offset = row if origin.kept is None else int(np.flatnonzero(origin.kept)[row])
                place = origin.locate(origin.first + offset)
                break
            row -= origin.size
        shown = "a blank" if cell in ("", "nan") else quoted(cell)
        raise unusable(f"{place}, column {quoted(name)}", cause.replace("{}", shown, 1), remedy)


def concatenate(tables: Iterable[Table]) -> Table:
    """Join tables end to end as they arrive, so that the pieces and the whole are not held at once."""
    numbers: dict[str, Floats] = {}
    texts: dict[str, list[Column]] = {}
    names: list[str] = []
    origins: list[Origin] = []
    rows = 0
    for table in tables:
        names, end = list(table.columns), rows + len(table)
        for name, column in table.columns.items():
            if isinstance(column, Text):
                texts.setdefault(name, []).append(column)
                continue
            held = numbers.get(name, column[:0])
            if end > len(held):
                # Room that is never written to takes no memory.
                held, filled = np.empty(end if name not in numbers else 6 * end), held[:rows]
                held[:rows] = filled
            held[rows:end] = column
            numbers[name] = held
        origins += table.origins
        rows = end
    return Table(
        {name: join(texts[name]) if name in texts else numbers[name][:rows] for name in names}, tuple(origins)
    )


def join(pieces: Sequence[Column]) -> Column:
    texts = [piece for piece in pieces if isinstance(piece, Text)]
    if not texts:
        return np.concatenate([piece for piece in pieces if not isinstance(piece, Text)])
    starts = np.cumsum([0, *(len(text.levels) for text in texts)])
    codes = np.concatenate([text.codes + start for text, start in zip(texts, starts, strict=False)])
    return Text.of(codes, (level for text in texts for level in text.levels))


def hashes(column: Column) -> Hashes:
    """A number for each row, equal where the cells mean the same."""
    if isinstance(column, Text):
        digests = b"".join(blake2b(fold(level).encode(), digest_size=8).digest() for level in column.levels)
        return np.frombuffer(digests, dtype="<u8").take(column.codes)
    # Adding zero turns -0.0 into 0.0. Blanks are all the one NaN, as the reader wrote it.
    bits = (column + 0.0).view(np.uint64)
    bits ^= bits >> np.uint64(32)
    return bits
