"""Reading an import's files so that, of several records of the same thing, one is kept."""

from collections.abc import Callable, Hashable, Iterable, Iterator, MutableMapping
from hashlib import blake2b
from typing import NamedTuple, Protocol, TypeVar

from sbl_ledger.errors import BadInput
from sbl_ledger.formats.files import InputFile, Place
from sbl_ledger.importers.job import Bookmark, Import


class Placed(Protocol):
    @property
    def place(self) -> Place: ...


D = TypeVar("D", bound=Placed)


class Identity(NamedTuple):
    """Records with the same `key` are duplicates. They are identical if their `content` is too."""

    key: Hashable
    """Equal keys must have the same `repr`, and hold nothing that cannot be pickled."""
    title: str
    """What an error calls the record."""
    content: object


class _First(NamedTuple):
    """The first record with a key. Its content may be long, so only a digest is held."""

    digest: bytes
    bookmark: Bookmark


def unique(
    job: Import, read: Callable[[InputFile], Iterable[D]], identify: Callable[[D], Identity], noun: str
) -> Iterator[D]:
    """The drafts of all files, with one of each key: the first, or under `--duplicates last` the last.

    Duplicates that differ are refused, unless the user chose between them.
    """
    keeps_last = job.duplicates == "last"
    last_positions: MutableMapping[Hashable, int] = job.new_table()
    if keeps_last:
        for position, (_, identity) in enumerate(_identified(job, read, identify)):
            last_positions[identity.key] = position

    firsts: MutableMapping[Hashable, _First] = job.new_table()
    for position, (draft, identity) in enumerate(_identified(job, read, identify)):
        digest = blake2b(repr(identity.content).encode(), digest_size=16).digest()
        first = firsts.get(identity.key)
        if first is None:
            firsts[identity.key] = _First(digest, job.bookmark(draft.place))
        elif first.digest == digest:
            job.tally.present[noun] += 1
        elif job.duplicates:
            job.tally.remark(draft.place, "duplicate", f"that differed: the {job.duplicates} was kept")
        else:
            raise _conflict(identity.title, draft.place, job.place(first.bookmark))

        is_first = first is None
        is_kept = position == last_positions[identity.key] if keeps_last else is_first
        if is_kept:
            job.batch.next_record()
            yield draft


def _identified(
    job: Import, read: Callable[[InputFile], Iterable[D]], identify: Callable[[D], Identity]
) -> Iterator[tuple[D, Identity]]:
    for file in job.files:
        with file.reporter.task(f"Reading {file.path.name}", file.size) as advance:
            file.advance = advance
            for draft in read(file):
                with draft.place:
                    identity = identify(draft)
                yield draft, identity


def _conflict(title: str, place: Place, first: Place) -> BadInput:
    where = f"{first.unit} {first.line}" if first.file is place.file else str(first)
    return place.error(
        f"{title} differs from the one at {where}.",
        "Remove one, or choose with --duplicates first or --duplicates last.",
    )
