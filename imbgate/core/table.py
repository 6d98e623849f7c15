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
from imbgate.core.batches import Batches
from imbgate.core.errors import input_error
from imbgate.core.ids import Ids
from imbgate.core.names import normalise, tidy
from imbgate.core.wording import quoted


@dataclass(frozen=True)
class TextColumn:
    """A column of categories: each row's index into `levels`. The blank level is ""."""

    codes: Ints
    levels: list[str]

    @classmethod
    def of(cls, codes: Ints, levels: Iterable[str]) -> TextColumn:
        """Levels that are equal become one."""
        index: dict[str, int] = {}
        merged = [index.setdefault(level, len(index)) for level in levels]
        smallest_type = np.min_scalar_type(len(index))
        if len(index) == len(merged):
            return cls(codes.astype(smallest_type), list(index))
        return cls(np.array(merged, smallest_type).take(codes), list(index))

    @classmethod
    def from_cells(cls, cells: Iterable[str]) -> TextColumn:
        index: dict[str, int] = {}
        codes = np.array([index.setdefault(cell, len(index)) for cell in cells], dtype=np.int64)
        return cls.of(codes, map(tidy, index))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Ints | Bools | slice) -> TextColumn:
        return TextColumn(self.codes[rows], self.levels)

    @property
    def nbytes(self) -> int:
        return self.codes.nbytes + 64 * len(self.levels)

    def counts(self) -> Counter[str]:
        totals = np.bincount(self.codes, minlength=len(self.levels)).tolist()
        return Counter({level: total for level, total in zip(self.levels, totals, strict=True) if total})

    def where(self, test: Callable[[str], object]) -> Bools:
        matches = np.array([bool(test(level)) for level in self.levels], dtype=bool)
        if matches.sum() == 1:  # comparing is quicker than looking up
            return np.asarray(self.codes == int(matches.argmax()))
        return np.asarray(matches.take(self.codes))

    def lookup(self, number_of: Callable[[str], int]) -> Ints:
        """Each row's number, which is worked out once for each level."""
        return np.array([number_of(level) for level in self.levels], dtype=np.intp).take(self.codes)

    def normalised(self) -> TextColumn:
        """Spellings of one value become one level. The levels are those in use, sorted."""
        used = np.flatnonzero(np.bincount(self.codes))
        keys = [normalise(self.levels[index]) for index in used.tolist()]
        rank = {key: index for index, key in enumerate(sorted(dict.fromkeys(keys)))}
        ranks = np.zeros(len(self.levels), dtype=np.int32)
        ranks[used] = [rank[key] for key in keys]
        return TextColumn(ranks.take(self.codes), list(rank))


Column = Floats | TextColumn  # a blank number is NaN


class Span(NamedTuple):
    """Consecutive rows of a table that were read from one file. Its row numbers are the file's."""

    part: int
    first_row: int
    size: int
    kept: Bools | None  # of the rows read, when some were dropped
    unlabelled: int
    bad_cells: dict[str, int]  # for each column with a cell that it cannot hold, the first such row
    locate: Callable[[int], str]  # a row's place, for a message

    def keeping(self, rows: Bools) -> Span:
        """The others have no label."""
        kept = np.ones(self.size, dtype=bool) if self.kept is None else self.kept.copy()
        kept[np.flatnonzero(kept)] = rows
        size = int(np.count_nonzero(rows))
        return self._replace(size=size, kept=kept, unlabelled=self.unlabelled + self.size - size)


@dataclass(frozen=True)
class Table:
    """Taking rows only narrows `index`, so a subset of a wide table costs nothing until it is read."""

    columns: dict[str, Column]
    spans: tuple[Span, ...] = ()
    index: Ints | None = None
    ids: Ids | None = None

    def __len__(self) -> int:
        if self.index is not None:
            return len(self.index)
        return len(next(iter(self.columns.values()), ()))

    def __getitem__(self, name: str) -> Column:
        return self.columns[name] if self.index is None else self.columns[name][self.index]

    def numbers(self, name: str) -> Floats:
        column = self[name]
        assert not isinstance(column, TextColumn)
        return column

    def text(self, name: str) -> TextColumn:
        column = self[name]
        assert isinstance(column, TextColumn)
        return column

    @property
    def row_ids(self) -> Ids:
        assert self.ids
        return self.ids if self.index is None else self.ids[self.index]

    def is_text(self, name: str) -> bool:
        return isinstance(self.columns[name], TextColumn)

    def take(self, rows: Ints) -> Table:
        return replace(self, index=rows if self.index is None else self.index[rows])

    def select(self, names: Iterable[str]) -> Table:
        return replace(self, columns={name: self.columns[name] for name in names}, ids=None)

    def labelled(self, label: str, blanks: frozenset[str]) -> Table:
        """Without the rows that have no label. The rest still know their places."""
        kept = ~self.text(label).where(lambda level: level.casefold() in blanks)
        if kept.all():
            return self
        by_span = np.split(kept, np.cumsum([span.size for span in self.spans])[:-1])
        return Table(
            {name: column[kept] for name, column in self.columns.items()},
            tuple(span.keeping(rows) for span, rows in zip(self.spans, by_span, strict=True)),
            ids=self.ids[kept] if self.ids else None,
        )

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in self.columns.values()) + (self.ids.nbytes if self.ids else 0)

    @cached_property
    def parts(self) -> Ints:
        """Which of the dataset's files each row is from."""
        parts = np.array([span.part for span in self.spans], dtype=np.int32)
        return np.repeat(parts, [span.size for span in self.spans])

    def refuse(self, bad: Bools, name: str, cause: str, remedy: str) -> None:
        """Stop at the first bad row, if there is one. `{}` in the cause stands for its cell."""
        if not bad.any():
            return
        row, column = int(bad.argmax()), self[name]
        cell = column.levels[column.codes[row]] if isinstance(column, TextColumn) else f"{column[row]:.12g}"
        shown = "a blank" if cell in ("", "nan") else quoted(cell)
        raise input_error(f"{self.locate(row)}, column {quoted(name)}", cause.replace("{}", shown, 1), remedy)

    def locate(self, row: int) -> str:
        """A row's place, for a message."""
        offset = row if self.index is None else int(self.index[row])
        for span in self.spans:
            if offset < span.size:
                if span.kept is not None:
                    offset = int(np.flatnonzero(span.kept)[offset])
                return span.locate(span.first_row + offset)
            offset -= span.size
        return f"row {row + 1}"


def concatenate(tables: Iterable[Table]) -> Table:
    """Join tables end to end as they arrive, so that the pieces and the whole are not held at once."""
    numbers: dict[str, Floats] = {}
    texts: dict[str, list[Column]] = {}
    names: list[str] = []
    spans: list[Span] = []
    ids: list[Ids] = []
    rows = 0
    for table in tables:
        names, end = list(table.columns), rows + len(table)
        for name, column in table.columns.items():
            if isinstance(column, TextColumn):
                texts.setdefault(name, []).append(column)
                continue
            if name not in numbers:
                numbers[name] = np.empty(end)
            elif end > len(numbers[name]):
                grown = np.empty(6 * end)  # room that is never written to takes no memory
                grown[:rows] = numbers[name][:rows]
                numbers[name] = grown
            numbers[name][rows:end] = column
        spans += table.spans
        if table.ids:
            ids.append(table.ids)
        rows = end
    columns = {name: join(texts[name]) if name in texts else numbers[name][:rows] for name in names}
    return Table(columns, tuple(spans), ids=Ids.joined(ids) if ids else None)


def gather_table(batches: Batches[Table]) -> Table:
    """All the batches as one table, in this process."""
    shards = batches.each(concatenate)
    return shards[0] if len(shards) == 1 else concatenate(shards)


def join(pieces: Sequence[Column]) -> Column:
    """Pieces of one column, end to end."""
    if len(pieces) == 1:
        return pieces[0]
    texts = [piece for piece in pieces if isinstance(piece, TextColumn)]
    if not texts:
        return np.concatenate([piece for piece in pieces if not isinstance(piece, TextColumn)])
    starts = np.cumsum([0, *(len(text.levels) for text in texts)])
    codes = np.concatenate([text.codes + start for text, start in zip(texts, starts, strict=False)])
    return TextColumn.of(codes, (level for text in texts for level in text.levels))


def blanks(column: Column) -> Bools:
    return ~column.where(bool) if isinstance(column, TextColumn) else np.isnan(column)


def hashes(column: Column) -> Hashes:
    """A number for each row, equal where the cells mean the same."""
    if isinstance(column, TextColumn):
        digests = b"".join(
            blake2b(normalise(level).encode(), digest_size=8).digest() for level in column.levels
        )
        return np.asarray(np.frombuffer(digests, dtype="<u8").take(column.codes))
    # Adding zero turns -0.0 into 0.0. Blanks are all the one NaN, as the reader wrote it.
    bits = (column + 0.0).view(np.uint64)
    bits ^= bits >> np.uint64(32)
    return bits
