"""What SQLite and PostgreSQL have in common. A store keeps and finds rows and blobs, and vouches for none of them.

Rows are one stream of `eventsourcing`, in which an event's version is its index and its topic is its subject. They are
appended through the library's recorder. Where a store uses SQL on them, it says why.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from sys import getsizeof
from typing import AnyStr, ClassVar

from eventsourcing.persistence import StoredEvent

from sbl_ledger.domain.extent import Extent
from sbl_ledger.ledger.blobs import Packed
from sbl_ledger.ledger.rows import Row
from sbl_ledger.reporting import Reporter

STREAM = "ledger"
LAST_INDEX = 2**53
NO_LIMIT = 2**63 - 1
SMALL_BLOB = 32 << 10
PAGE = 4096
PAGE_BYTES = 1 << 20
Pages = Iterable[tuple[Sequence[Row], Mapping[str, Packed]]]


class LostRace(Exception):
    """Another writer took the next index first."""


class Store(ABC):
    IS_SHARED: ClassVar[bool]
    """Whether people on other machines may use it."""

    location: str
    """What opens it again. It may hold a password, so messages use `name`."""
    name: str
    writable: bool
    extent: Extent | None = None
    """Set where this is an unpacked bundle."""

    def rows(self, start: int, stop: int) -> list[Row]:
        return self._rows(start, stop, NO_LIMIT)

    def scan(self, start: int, stop: int) -> Iterator[list[Row]]:
        """Pages of all rows in a range, however far apart their indexes are."""
        while page := self._rows(start, stop, PAGE):
            yield page
            start = page[-1].position + 1

    def hold_bundle(self, name: str, extent: Extent) -> None:
        self.name, self.extent, self.writable = name, extent, False

    @abstractmethod
    def _rows(self, start: int, stop: int, limit: int) -> list[Row]: ...

    @abstractmethod
    def last_row(self) -> Row | None: ...

    @abstractmethod
    def rows_about(self, subjects: Sequence[str]) -> list[Row]:
        """Oldest first."""

    @abstractmethod
    def positions_about(self, subject: str) -> list[int]:
        """Of a subject with too many rows to hold, in rising order. In SQL, because a recorder gives whole rows."""

    @abstractmethod
    def append_pages(self, pages: Callable[[], Pages]) -> None:
        """Commits the rows and blobs of all pages whole, or raises LostRace. It may ask for the pages again.

        In SQL, because a recorder commits each call alone, and holds all of its rows in memory.
        """

    @abstractmethod
    def append(self, rows: Sequence[Row], blobs: Mapping[str, Packed]) -> None:
        """Blobs first, so that no event ever names one that is absent. The rows commit whole, or raise LostRace."""

    @abstractmethod
    def blob(self, name: str) -> Packed | None: ...

    @abstractmethod
    def small_blobs(self, names: Collection[str]) -> dict[str, Packed]:
        """Those that it has, and that take at most `SMALL_BLOB` bytes. One query is much quicker than one for each."""

    @abstractmethod
    def blobs(self, part: int = 0, parts: int = 1) -> Iterator[tuple[bytes, Packed]]:
        """One of some parts, which together are all blobs."""

    @abstractmethod
    def blob_count(self) -> int: ...

    def forget(self) -> None:  # noqa: B027 - a server's cache is not in this process
        """Frees what it has cached."""

    def check_may_erase(self) -> None:  # noqa: B027 - by default, whoever may write may erase
        pass

    @abstractmethod
    def erase(self, names: Iterable[str]) -> bool:
        """Deletes blobs, and what is left of their bytes in its files. False if a reader keeps those alive."""

    @abstractmethod
    def faults(self) -> list[str]:
        """What is wrong with the database itself: anything that could show two readers different rows."""

    @abstractmethod
    def lock(self, name: str, what: str, reporter: Reporter) -> AbstractContextManager[None]:
        """Among all who use this ledger. It ends with its holder, however that ends."""

    @abstractmethod
    def graph_folder(self) -> Path | None:
        """Where the embedded graph is kept; None if it cannot be."""

    @abstractmethod
    def fingerprint(self) -> Hashable:
        """It differs once anything has written to the ledger, by whatever means."""

    @abstractmethod
    def close(self) -> None: ...


def blob_pages(blobs: Iterable[tuple[AnyStr, Packed]]) -> Iterator[list[tuple[AnyStr, Packed]]]:
    """Of about `PAGE_BYTES` each, since one blob may be as large as many thousand others."""
    page: list[tuple[AnyStr, Packed]] = []
    size = 0
    for name, packed in blobs:
        page.append((name, packed))
        size += len(name) + getsizeof(packed.data)  # in a damaged file it may be of any type
        if size >= PAGE_BYTES:
            yield page
            page, size = [], 0
    if page:
        yield page


def as_rows(stored: Iterable[tuple[object, str, object]]) -> list[Row]:
    """From the index, the subject and the state of each."""
    return [Row.parse(index, subject, state) for index, subject, state in stored if type(index) is int]


def as_stored(rows: Iterable[Row]) -> list[StoredEvent]:
    return [StoredEvent(STREAM, row.position, row.subject, row.state()) for row in rows]
