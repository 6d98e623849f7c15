"""Work on data in pieces, so that one piece of code serves memory, a stream and a cluster."""

from __future__ import annotations

import mmap
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain, starmap
from operator import add
from typing import IO, Any, Generic, TypeVar

from imbgate.core.threads import cores, in_threads

T = TypeVar("T")
U = TypeVar("U")
S = TypeVar("S")

SPOOL_MEMORY = 96 * 2**20
_MAPPED_BATCHES = 8
_ALIGNMENT = 64  # NumPy is slow on arrays that start at odd addresses


class Spool:
    """Batches that can be gone through again: the first in memory, the rest in a temporary file.

    The file is mapped, so a pass pays only for the columns that it looks at.
    """

    def __init__(self, batches: Iterable[Any]) -> None:
        self._held: list[Any] = []
        self._spilled: list[tuple[bytes, list[slice]]] = []  # each pickle, and where its arrays are
        room, file = SPOOL_MEMORY, None
        with ExitStack() as stack:
            for batch in batches:
                room -= batch.nbytes
                if room >= 0:
                    self._held.append(batch)
                    continue
                file = file or stack.enter_context(tempfile.TemporaryFile())
                arrays: list[pickle.PickleBuffer] = []
                pickled = pickle.dumps(batch, protocol=5, buffer_callback=arrays.append)
                self._spilled.append((pickled, [_append(file, array.raw()) for array in arrays]))
            if file:
                file.write(b"\0")  # an empty file cannot be mapped
                file.flush()
                self._mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def __iter__(self) -> Iterator[Any]:
        yield from self._held
        for number, (pickled, places) in enumerate(self._spilled, start=1):
            yield pickle.loads(pickled, buffers=[memoryview(self._mapped)[place] for place in places])
            # Or every page that was read would count as our memory.
            if hasattr(mmap, "MADV_DONTNEED") and (
                number % _MAPPED_BATCHES == 0 or number == len(self._spilled)
            ):
                self._mapped.madvise(mmap.MADV_DONTNEED)


def _append(file: IO[bytes], content: memoryview) -> slice:
    start = file.tell() + file.write(bytes(-file.tell() % _ALIGNMENT))
    return slice(start, start + file.write(content))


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

    def beside(self, other: Batches[S], function: Callable[[T, S], U]) -> Batches[U]:
        """Map over two sequences that were made from the same batches."""
        ours, theirs = self.steps, other.steps

        def steps(pair: Iterable[Any]) -> Iterable[U]:
            left, right = pair
            return starmap(function, zip(ours(left), theirs(right), strict=True))

        return Batches(
            self.engine, [list(pair) for pair in zip(self.shards, other.shards, strict=True)], steps
        )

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
