"""What the solver may use of the machine: cores, memory, and compiled code."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

# Up to this many rows NumPy has finished before numba has loaded.
MAX_UNCOMPILED_ROWS = 1_000


@dataclass(frozen=True)
class Machine:
    entries: int  # binary64 numbers that fit the memory budget
    threads: int
    pool: ThreadPoolExecutor
    compiled: ModuleType | None

    def share(self, job: Callable[[slice], None], count: int, most: int) -> None:
        """Do `job` on slices that cover range(count), of at most `most` items, on all threads."""
        most = max(most, 1)
        parts = [slice(start, start + most) for start in range(0, count, most)]
        if len(parts) == 1 or self.threads == 1:
            for part in parts:
                job(part)
        else:
            list(self.pool.map(job, parts))


@contextmanager
def machine_for(rows: int, memory_mb: float) -> Iterator[Machine]:
    """As many threads as BLAS may use, so OMP_NUM_THREADS and threadpoolctl are obeyed.

    BLAS itself is held to one meanwhile: its idle threads spin, and would take the cores.
    """
    blas = _blas()
    threads = min((library["num_threads"] or 1 for library in blas.info()), default=_cores())
    compiled = _compiled() if rows > MAX_UNCOMPILED_ROWS else None
    with blas.limit(limits=1), ThreadPoolExecutor(threads) as pool:
        yield Machine(math.floor(memory_mb * 1e6 / 8), threads, pool, compiled)


def _cores() -> int:
    import os

    return os.cpu_count() or 1


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@cache
def _compiled() -> ModuleType | None:
    try:
        return import_module("tikhonov.native._compiled")
    except ImportError:
        return None
