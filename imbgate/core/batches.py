"""Work on data in pieces, so that one piece of code serves memory, a stream and a cluster."""

from __future__ import annotations

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain
from operator import add
from typing import IO, Any, Generic, TypeVar

from imbgate.core.threads import cores, in_threads

T = TypeVar("T")
U = TypeVar("U")
S = TypeVar("S")

SPOOL_MEMORY = 128 * 2**20


class Spool:
    """Batches that can be gone through again: the first in memory, the rest in a temporary file."""

    def __init__(self, batches: Iterable[Any]) -> None:
        self._held: list[Any] = []
        self._offsets: list[int] = []
        self._file: IO[bytes] | None = None
        room = SPOOL_MEMORY
        for batch in batches:
            room -= batch.nbytes
            if room >= 0:
                self._held.append(batch)
                continue
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the spool)
            self._offsets.append(self._file.tell())
            pickle.dump(batch, self._file, protocol=5)

    def __iter__(self) -> Iterator[Any]:
        yield from self._held
        for offset in self._offsets:
            assert self._file
            self._file.seek(offset)
            yield pickle.load(self._file)

    def __del__(self) -> None:
        if self._file:
            self._file.close()


class Engine:
    """Runs everything in this process. A shard is a run of batches that one worker goes through."""

    cores = cores()  # for one task

    def shards(self, parts: Sequence[Any]) -> list[Any]:
        """Share out the parts of a dataset."""
        return [parts]

    def each(self, work: Callable[[Iterable[Any]], U], shards: list[Any]) -> list[U]:
        """One result for each shard."""
        return [work(shard) for shard in shards]

    def cache(self, work: Callable[[Iterable[Any]], Iterable[Any]], shards: list[Any]) -> list[Any]:
        """New shards that hold the batches which `work` makes."""
        return [Spool(work(shard)) for shard in shards]

    def run(self, work: Callable[[S, T], U], shared: S, tasks: Sequence[T], threads: int) -> Iterator[U]:
        """One result for each task, in order."""
        return in_threads(lambda task: work(shared, task), tasks, threads)


@dataclass(frozen=True)
class Batches(Generic[T]):
    """A lazy, ordered sequence of batches. Nothing is computed until a result is asked for."""

    engine: Engine
    shards: list[Any]
    steps: Callable[[Iterable[Any]], Iterable[T]] = iter

    @staticmethod
    def of(*batches: U) -> Batches[U]:
        return Batches(Engine(), [batches])

    @staticmethod
    def read(engine: Engine, parts: Sequence[S], read: Callable[[S], Iterable[U]]) -> Batches[U]:
        return Batches(engine, engine.shards(parts), lambda shard: chain.from_iterable(map(read, shard)))

    def map(self, function: Callable[[T], U]) -> Batches[U]:
        steps = self.steps
        return Batches(self.engine, self.shards, lambda shard: map(function, steps(shard)))

    def cache(self) -> Batches[T]:
        """Compute the batches once, for several passes."""
        return replace(self, shards=self.engine.cache(self.steps, self.shards), steps=iter)

    def each(self, work: Callable[[Iterable[T]], U]) -> list[U]:
        """One result for each shard."""
        steps = self.steps
        return self.engine.each(lambda shard: work(steps(shard)), self.shards)

    def collect(self, function: Callable[[T], U]) -> list[U]:
        """One result for each batch."""
        return list(chain.from_iterable(self.map(function).each(list)))

    def first(self) -> T:
        return replace(self, shards=self.shards[:1]).each(lambda shard: next(iter(shard)))[0]

    def total(self, function: Callable[[T], U]) -> U:
        """The sum of the batches' results."""
        return reduce(add, self.collect(function))
