"""Where long work is done: on this machine's cores, or on a Dask cluster."""

import logging
import os
import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, closing, contextmanager
from importlib.util import find_spec
from multiprocessing.pool import ThreadPool
from typing import Any, Protocol, TypeVar

from sideman.models.errors import SidemanError

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_TIMEOUT_S = 5


class Workers(Protocol):
    def __call__(
        self, function: Callable[[Item], Result], items: Sequence[Item], /
    ) -> Iterator[Result]:
        """Like `map`. The function must be safe on several threads, and picklable for a cluster."""


def open_workers(
    count: int | None = None, cluster: str | None = None
) -> AbstractContextManager[Workers]:
    """The cluster at an address if one is given, else `count` cores, else all of them."""
    return _cluster(cluster) if cluster is not None else _threads(count or _usable_cores())


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _threads(count: int) -> Iterator[Workers]:
    # Kernels release the GIL, so threads use every core and share one copy of the music. This
    # pool's threads, unlike an executor's, do not hold up the exit after Ctrl-C.
    with ThreadPool(count) as pool:
        yield pool.imap


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client
        from distributed.comm.addressing import get_address_host_port
    except ImportError:
        raise SidemanError(
            "--cluster needs Dask; install Sideman with its `cluster` extra."
        ) from None
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # it raises failures too
    try:
        get_address_host_port(address)  # a client left half made by a bad one fails again at exit
        client = Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise SidemanError(
            f"No Dask scheduler answers at {address}; give its address as tcp://HOST:PORT."
        ) from error
    with closing(client):
        try:
            client.wait_for_workers(1, timeout=_CONNECT_TIMEOUT_S)
        except TimeoutError:
            raise SidemanError(f"The Dask cluster at {address} has no workers.") from None
        # A lambda travels whole, where a named function would have to be imported.
        has_sideman = lambda: find_spec("sideman") is not None  # noqa: E731
        if not all([client.run_on_scheduler(has_sideman), *client.run(has_sideman).values()]):  # type: ignore[no-untyped-call]
            raise SidemanError(
                f"Install Sideman on the scheduler and every worker of the cluster at {address}."
            )
        yield _DaskWorkers(client, address)


class _DaskWorkers:
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._function: object = None
        self._sent_function: Any = None

    def __call__(
        self, function: Callable[[Item], Result], items: Sequence[Item], /
    ) -> Iterator[Result]:
        from distributed import KilledWorker

        try:
            if function is not self._function:
                # It holds the music, so it is sent once. As a task, unlike scattered data, it can
                # be made again when the only worker that held it dies.
                self._function = function
                self._sent_function = self._client.submit(
                    pickle.loads, pickle.dumps(function), pure=False
                )
            pickled = [pickle.dumps(item) for item in items]
            for future in self._client.map(
                _apply, pickled, pure=False, function=self._sent_function
            ):
                yield future.result()
        except (OSError, CancelledError, KilledWorker) as error:
            raise SidemanError(
                f"Lost the Dask cluster at {self._address}; run the same command to resume."
            ) from error


def _apply(pickled_item: bytes, function: Callable[[Any], Result]) -> Result:
    return function(pickle.loads(pickled_item))
