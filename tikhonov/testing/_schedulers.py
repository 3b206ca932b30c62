"""Who hands out a sweep's calls: joblib on this machine, or a Dask cluster."""

import secrets
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple, Protocol

from tikhonov._errors import InputError
from tikhonov.testing._children import Pool, Reply

# A scheduler that is there answers at once; workers may wait in a batch queue for a while.
CONNECT_SECONDS = 10
WORKER_SECONDS = 120


class Call(NamedTuple):
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    limit: float  # in seconds


class Scheduler(Protocol):
    def run(self, calls: Mapping[str, Call]) -> Iterator[tuple[str, Reply]]:
        """Each call's key and reply, as soon as it ends."""

    def ask(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """A quick call's answer, from where the calls will run."""


@contextmanager
def scheduler(preload: str, jobs: int | None, dask_address: str | None) -> Iterator[Scheduler]:
    """`preload` names the module that a child imports before any call's clock starts."""
    pool = Pool(secrets.token_hex(8), preload)
    if dask_address is None:
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", module="joblib")  # of calls left on Ctrl-C
                yield Joblib(pool, jobs or -1)
        finally:
            pool.close()
        return
    with _connect(dask_address) as client:
        try:
            yield Dask(pool, client)
        finally:
            with suppress(OSError):  # a cluster that is gone has no children left
                client.run(Pool.close, pool, on_error="ignore")


class Joblib(NamedTuple):
    pool: Pool
    jobs: int

    def run(self, calls: Mapping[str, Call]) -> Iterator[tuple[str, Reply]]:
        from joblib import Parallel, delayed

        # Threads suffice: each only waits for its child.
        parallel = Parallel(self.jobs, backend="threading", return_as="generator_unordered")
        yield from parallel(delayed(_keyed)(self.pool, *item) for item in calls.items())

    def ask(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return function(*arguments)


class Dask(NamedTuple):
    pool: Pool
    client: Any

    def run(self, calls: Mapping[str, Call]) -> Iterator[tuple[str, Reply]]:
        from distributed import as_completed

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            futures = [
                self.client.submit(_keyed, self.pool, key, call, pure=False)
                for key, call in calls.items()
            ]
        with _cluster_errors():
            for future in as_completed(futures, loop=self.client.loop):
                yield future.result()

    def ask(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with _cluster_errors():
            self.client.wait_for_workers(1, timeout=WORKER_SECONDS)
            first, *others = self.client.run(function, *arguments).values()
        for other in others:
            if other != first:
                raise InputError(f"the cluster's workers differ: one has {first}, one {other}.")
        return first


def _keyed(pool: Pool, key: str, call: Call) -> tuple[str, Reply]:
    return key, pool.call(*call)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--dask needs Dask: pip install 'tikhonov-svm[dask]'.") from None
    if not address:  # Dask would fall back on an address from its own configuration
        raise InputError("--dask needs a scheduler's address, such as tcp://HOST:8786.")
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}.") from error


@contextmanager
def _cluster_errors() -> Iterator[None]:
    """Calls report their own failures, so an exception here is the cluster's, not a cell's."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"the Dask cluster failed ({type(error).__name__}: {error}). Every worker needs this "
            "release of tikhonov-svm. Run the same command again to resume."
        ) from error
