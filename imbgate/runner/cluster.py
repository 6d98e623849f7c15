"""The engine that runs on a Dask cluster. Dask redoes the work of a worker that is lost."""

import logging
import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from imbgate.core.batches import Engine, S, T, U
from imbgate.core.errors import Place, input_error
from imbgate.core.threads import cores
from imbgate.models.user_code import modules_in

CONNECT_SECONDS = 3
WORKER_SECONDS = 30


class Cluster(Engine):
    cores = 1

    def __init__(self, client: Any, folders: list[Path]) -> None:
        self._client, self._folders = client, folders

    def shards(self, parts: Sequence[Any]) -> list[Any]:
        return [self._share([part]) for part in parts]

    def each(self, work: Callable[[Iterable[Any]], U], shards: list[Any]) -> list[U]:
        return list(self._client.gather(self._submit(work, shards)))

    def cache(self, work: Callable[[Iterable[Any]], Iterable[Any]], shards: list[Any]) -> list[Any]:
        return self._submit(lambda shard: list(work(shard)), shards)

    def run(self, work: Callable[[S, T], U], shared: S, tasks: Sequence[T], threads: int) -> Iterator[U]:
        for future in self._submit(lambda task: work(shared, task), [self._share(task) for task in tasks]):
            yield future.result()

    def _submit(self, work: Callable[[Any], Any], inputs: list[Any]) -> list[Any]:
        shared = self._share(work)
        return [self._client.submit(_call, shared, item, pure=False) for item in inputs]

    def _share(self, value: object) -> Any:
        """Send a value as a task. Unlike scattered data, it outlives the worker that holds it."""
        import cloudpickle

        # Workers cannot import the files beside the spec, so their code travels with the value.
        with ExitStack() as stack:
            for module in modules_in(self._folders):
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
            packed = cloudpickle.dumps(value)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(_unpack, packed, pure=False)


def _unpack(packed: bytes) -> Any:
    return pickle.loads(packed)


def _call(work: Callable[[Any], Any], item: object) -> Any:
    return work(item)


@contextmanager
def connect(address: str | None, folders: list[Path], place: Place) -> Iterator[Engine]:
    """Join the scheduler at `address`, or start a local cluster."""
    try:
        from distributed import Client
    except ImportError:
        remedy = 'Install imbgate with its "dask" extra, or remove `engine`.'
        raise input_error(place, "Dask is not installed", remedy) from None

    options: dict[str, object] = {"address": address, "timeout": CONNECT_SECONDS}
    if not address:
        options = {
            "n_workers": cores(),
            "threads_per_worker": 1,
            "host": "127.0.0.1",
            "dashboard_address": None,
            "silence_logs": logging.CRITICAL,
        }
    remedy = "Check the address, and that the cluster is running."
    try:
        client = Client(set_as_default=False, **options)
    except (OSError, ValueError) as error:
        raise input_error(place, f"cannot reach a Dask scheduler: {error}", remedy) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise input_error(
                place, f"the cluster had no worker for {WORKER_SECONDS} seconds", remedy
            ) from None
        yield Cluster(client, folders)
