"""The reading of steps 1 to 4 on all cores: the ranges of events, the database's own check, and the blobs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Generic, TypeVar

from sbl_ledger.errors import MACHINE_FAILURES, LedgerError
from sbl_ledger.ledger.parallel import over_store
from sbl_ledger.ledger.store import Store
from sbl_ledger.reporting import Reporter
from sbl_ledger.verify.blobs import StoredBlobs, hash_blobs

T = TypeVar("T")


@dataclass
class Reading(Generic[T]):
    ranges: list[T] = field(default_factory=list)
    """The result of each range's task, in order."""
    file_faults: list[str] | None = None
    """None if the database was not checked."""
    blobs: list[StoredBlobs] = field(default_factory=list)
    obstacle: Exception | None = None
    """What ended the reading early, such as a process that was killed. The rest is then what was read before."""


@dataclass(frozen=True)
class _FileFaults:
    faults: list[str]


def read_side_by_side(
    store: Store, range_tasks: Sequence[Callable[[Store], T]], whole_file: bool, events: int, reporter: Reporter
) -> Reading[T]:
    """With `whole_file`, the database is checked and every blob is hashed too. Neither needs to wait for the events."""
    tasks: list[Callable[[Store], T | _FileFaults | StoredBlobs]] = list(range_tasks)
    if whole_file:
        tasks.append(_file_faults)
        parts = len(range_tasks)
        tasks += [partial(_hash_part, part, parts) for part in range(parts)]

    reading: Reading[T] = Reading()
    with reporter.task("Checking events and blobs", len(tasks)) as advance:
        try:
            for result in over_store(store, tasks, events):
                if isinstance(result, _FileFaults):
                    reading.file_faults = result.faults
                elif isinstance(result, StoredBlobs):
                    reading.blobs.append(result)
                else:
                    reading.ranges.append(result)
                advance(1)
        except (LedgerError, *MACHINE_FAILURES) as obstacle:
            reading.obstacle = obstacle
    return reading


def _file_faults(store: Store) -> _FileFaults:
    """A bundle's database was made a moment ago, by this command."""
    return _FileFaults([] if store.extent else store.faults())


def _hash_part(part: int, parts: int, store: Store) -> StoredBlobs:
    return hash_blobs(store, store.blobs(part, parts))
