"""Spread work over the CPUs that this process may use."""

import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from bfactor_core.errors import BFactorError

if TYPE_CHECKING:  # a pool's modules are slow to import, and one small input needs none
    from concurrent.futures import Executor, Future

Item = TypeVar("Item")
Result = TypeVar("Result")

# These start threads of their own, which a fork would leave holding locks.
_UNSAFE_TO_FORK = ("tensorflow", "jax", "torch", "pymol")
_task: Callable[[Any], Any]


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
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads)
    try:
        yield from _in_order(pool, function, items, 2 * threads)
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
    ahead = list(islice(remaining, 2))
    can_fork = sys.platform == "linux" and not any(name in sys.modules for name in _UNSAFE_TO_FORK)
    if workers == 1 or len(ahead) < 2 or not can_fork:
        yield from map_threads(function, chain(ahead, remaining), workers if ahead[1:] else 1)
        return
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _adopt, (function,))
    try:
        yield from _in_order(pool, _run_adopted, chain(ahead, remaining), 8 * workers)
    except BrokenProcessPool as error:
        raise BFactorError("a worker was killed, perhaps for memory; try fewer threads") from error
    finally:
        # Workers only compute, so stopping them at once loses nothing.
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        pool.shutdown(wait=False, cancel_futures=True)


def _in_order(
    pool: "Executor", function: Callable[[Item], Result], items: Iterable[Item], ahead: int
) -> Iterator[Result]:
    pending: deque[Future[Result]] = deque()
    for item in items:
        pending.append(pool.submit(function, item))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _adopt(function: Callable[[Any], Any]) -> None:
    global _task
    _task = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _run_adopted(item: Any) -> Any:
    return _task(item)
