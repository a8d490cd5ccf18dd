"""Forked workers that can be stopped at any moment.

Each has a pipe of its own, which ends when either side dies. The standard library's pools share
one, and wait for ever on half a message from a worker that was killed.
"""

import signal
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from multiprocessing import get_context
from multiprocessing.connection import Connection, wait
from typing import Any, cast

from bfactor_core.errors import BFactorError

AHEAD = 8  # results for each worker that may wait behind a slow one

Outcome = tuple[Any, Exception | None]


def map_forked(function: Callable[[Any], Any], items: Iterable[Any], count: int) -> Iterator[Any]:
    context, pipes, workers = get_context("fork"), list[Connection](), []
    try:
        for _ in range(count):
            ours, theirs = context.Pipe()
            pipes.append(ours)
            with theirs:
                worker = context.Process(target=_serve, args=(function, theirs, pipes), daemon=True)
                worker.start()
            workers.append(worker)
        yield from _in_order(pipes, items)
    finally:
        for worker in workers:  # they only compute, so stopping them at once loses nothing
            worker.kill()
        for worker in workers:
            worker.join()
        for pipe in pipes:
            pipe.close()


def _in_order(pipes: list[Connection], items: Iterable[Any]) -> Iterator[Any]:
    tasks, idle, due = enumerate(items), list(pipes), 0
    task = next(tasks, None)  # one is kept ready, so that no worker waits for its making
    busy: dict[Connection, int] = {}
    done: dict[int, Outcome] = {}
    while True:
        while task and idle and len(done) < AHEAD * len(pipes):
            busy[pipe := idle.pop()] = task[0]
            _talk(pipe.send, task[1])
            task = next(tasks, None)
        if due in done:
            result, error = done.pop(due)
            if error:
                raise error
            due += 1
            yield result
        elif not busy:
            return
        for pipe in cast(list[Connection], wait(busy, 0 if due in done or not busy else None)):
            done[busy.pop(pipe)] = _talk(pipe.recv)
            idle.append(pipe)


def _talk(action: Callable[..., Any], *message: Any) -> Any:
    try:
        return action(*message)
    except (EOFError, OSError) as error:
        raise BFactorError("a worker was killed, perhaps for memory; try fewer threads") from error


def _serve(function: Callable[[Any], Any], pipe: Connection, parents: list[Connection]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for inherited in parents:  # or this worker would outlive a parent that is killed
        inherited.close()
    with suppress(EOFError, ConnectionError):
        while True:
            item = pipe.recv()
            try:
                outcome: Outcome = function(item), None
            except Exception as error:
                error.add_note(traceback.format_exc())
                outcome = None, error
            pipe.send(outcome)
