"""Reading a large ledger on all cores. Each process opens the ledger for itself."""

import gc
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import Any, TypeVar

from sbl_ledger.domain.extent import Extent
from sbl_ledger.errors import BadInput, IntegrityFailure, LedgerError, memory_advice
from sbl_ledger.ledger.locations import open_store
from sbl_ledger.ledger.log import Log
from sbl_ledger.ledger.store import Store
from sbl_ledger.proof.notes import Checkpoint

T = TypeVar("T")
WORTH_IT = 40_000
"""Fewer events are read sooner than processes start."""
_MOST = 8
"""Each holds some 150 MB."""
_OBJECTS_PER_COLLECTION = 100_000
"""Reading events makes many small objects, and hardly any cycle for the garbage collector to find."""
_IDLE_SECONDS = 5
"""Without a limit, the processes of a command that was killed would wait for ever."""


def cores() -> int:
    given = os.environ.get("SBL_CORES", "")
    if given and not (given.isascii() and given.isdigit() and 0 < int(given[:9]) <= 256):
        raise BadInput(f"SBL_CORES is {given!r}.", "Give a number from 1 to 256.")
    from loky import cpu_count

    return int(given) if given else min(_MOST, int(cpu_count()))


def over_store(
    store: Store, tasks: Iterable[Callable[[Store], T]], events: int, most: int | None = None
) -> Iterator[T]:
    """The results in order, with only a few made ahead. `events` is how many the tasks read.

    There are at `most` so many processes. They end with the results, so that the next step has their memory.
    """
    if not _is_shared_out(events):
        return (task(store) for task in tasks)
    return _in_processes((partial(_run, store.location, store.name, store.extent, task) for task in tasks), most)


def side_by_side(tasks: Iterable[Callable[[], T]], events: int, most: int | None = None) -> Iterator[T]:
    """The same, for tasks that need no ledger."""
    return _in_processes(tasks, most) if _is_shared_out(events) else (task() for task in tasks)


def _is_shared_out(events: int) -> bool:
    return events >= WORTH_IT and cores() > 1


def _in_processes(tasks: Iterable[Callable[[], T]], most: int | None) -> Iterator[T]:
    from loky import BrokenProcessPool, ProcessPoolExecutor

    count = min(cores(), most or cores())
    pool = ProcessPoolExecutor(
        count, timeout=_IDLE_SECONDS, initializer=gc.set_threshold, initargs=[_OBJECTS_PER_COLLECTION]
    )
    pending = deque[Any]()
    try:
        for task in tasks:
            pending.append(pool.submit(task))
            if len(pending) > count + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool:
        raise LedgerError("a process that read the ledger was killed.", memory_advice()) from None
    finally:
        pool.shutdown(kill_workers=bool(pending))


def over_log(log: Log, tasks: Iterable[Callable[[Log], T]], events: int, most: int | None = None) -> Iterator[T]:
    if not _is_shared_out(events):
        return (task(log) for task in tasks)
    return over_store(log.store, (partial(_on_log, log.head, task) for task in tasks), events, most)


def _run(location: str, name: str, extent: Extent | None, task: Callable[[Store], T]) -> T:
    with closing(open_store(location)) as store:
        store.name, store.extent = name, extent
        return task(store)


def _on_log(head: Checkpoint, task: Callable[[Log], T], store: Store) -> T:
    if not (log := Log(store)).extends(head.size, head.root):
        raise IntegrityFailure(f"{store.name}: it changed while it was read.")
    log.head = head
    return task(log)
