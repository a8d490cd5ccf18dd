"""Spread work over the CPUs that this process may use."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from bfactor_core.errors import BFactorError

Item = TypeVar("Item")
Result = TypeVar("Result")

# These start threads of their own, which a fork would leave holding locks.
_UNSAFE_TO_FORK = ("tensorflow", "jax", "torch", "pymol")


def thread_count(requested: int | None = None) -> int:
    if requested is not None:
        if requested < 1:
            raise BFactorError(f"threads must be 1 or more; got {requested}")
        return requested
    count = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # a container's quota; "max" means none
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        count = min(count, max(quota // period, 1))
    return count


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Work is split by input or by piece, so BLAS threads on top would be too many."""
    with _blas_controller(len(sys.modules) // 64).limit(limits=1):
        yield


@lru_cache(maxsize=1)
def _blas_controller(imports: int) -> Any:
    """Looking for libraries is slow, so it is done again only after many new `imports`."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def map_threads(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """An ordered, lazy `map`, for work that releases the GIL."""
    if threads == 1:
        yield from map(function, items)
        return
    from concurrent.futures import Future, ThreadPoolExecutor  # slow, and often not needed

    pool, pending = ThreadPoolExecutor(threads), deque[Future[Result]]()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def map_workers(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterator[Result]:
    """An ordered, lazy `map` over forked processes, or over threads where forking isn't safe.

    The first item runs here, so that the workers inherit loaded models and compiled code.
    """
    remaining = iter(items)
    yield from map(function, islice(remaining, 1))
    ahead = list(islice(remaining, workers))
    can_fork = sys.platform == "linux" and not any(name in sys.modules for name in _UNSAFE_TO_FORK)
    if len(ahead) > 1 and can_fork:
        from bfactor_core.workers import map_forked

        yield from map_forked(function, chain(ahead, remaining), len(ahead))
    else:
        yield from map_threads(function, chain(ahead, remaining), len(ahead) or 1)
