"""A BagIt bag (RFC 8493) in a zip. Both ways are streams, and what is read is not trusted."""

import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import IO

from sbl_ledger.domain.names import excerpt
from sbl_ledger.errors import BadInput, IntegrityFailure
from sbl_ledger.formats import zips

TOP = "evidence/"
DECLARATION = ("bagit.txt", b"BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n")
MANIFEST, TAG_MANIFEST = "manifest-sha256.txt", "tagmanifest-sha256.txt"
MAX_MEMBERS = 1000
MAX_DOCUMENT = 64 << 20
"""Bytes of a member that is read whole."""
MAX_RATIO = 50
"""All members together unpack to at most `MAX_DOCUMENT`, and this many times the zip's size."""
CHUNK = 1 << 20
LEVEL = 1
"""Of deflate. The default takes more than twice as long over the events, and saves a tenth of their bytes."""
_NAME = re.compile(rf"{TOP}(?:[A-Za-z0-9][A-Za-z0-9._-]*(?:/|\Z))*")


def is_zip(path: Path) -> bool:
    """Also one that has bytes in front of it, so that it is refused for those."""
    try:
        with path.open("rb") as file:
            start = file.read(6)
            return start.startswith(b"PK") or (start != b"SQLite" and zipfile.is_zipfile(file))
    except (OSError, zipfile.BadZipFile):
        return False


def manifests(hashes: Mapping[str, str]) -> dict[str, bytes]:
    """From the hashes of all other members."""

    def listing(entries: Mapping[str, str], is_payload: bool) -> bytes:
        names = sorted(name for name in entries if name.startswith("data/") == is_payload)
        return "".join(f"{entries[name]}  {name}\n" for name in names).encode()

    payload = listing(hashes, True)
    return {MANIFEST: payload, TAG_MANIFEST: listing({**hashes, MANIFEST: sha256(payload).hexdigest()}, False)}


class Hashing:
    """Hashes what is written to a file, or read from it."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.digest = file, sha256()

    def write(self, data: bytes) -> None:
        self.digest.update(data)
        self.file.write(data)

    def read(self, size: int) -> bytes:
        self.digest.update(data := self.file.read(size))
        return data

    def readline(self, limit: int) -> bytes:
        self.digest.update(data := self.file.readline(limit))
        return data


class BagWriter:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self.hashes: dict[str, str] = {}

    @contextmanager
    def stream(self, name: str, is_compressed: bool = False) -> Iterator[Hashing]:
        """One member can be open at a time."""
        self._archive.compression = zipfile.ZIP_STORED if is_compressed else zipfile.ZIP_DEFLATED
        with self._archive.open(TOP + name, "w", force_zip64=True) as member:
            yield (hashing := Hashing(member))
        self._archive.getinfo(TOP + name).external_attr = 0o100644 << 16
        self.hashes[name] = hashing.digest.hexdigest()

    def add(self, name: str, data: bytes) -> None:
        with self.stream(name) as member:
            member.write(data)

    def finish(self) -> None:
        for name, data in manifests(self.hashes).items():
            self.add(name, data)


class BagReader:
    """Nothing is ever extracted under a member's name."""

    def __init__(self, path: Path) -> None:
        self._path, self._file = path, path.open("rb")
        self.hashes: dict[str, str] = {}
        """Of the members that were read."""
        try:
            self._archive = self._open()
            self._members = self._list()
        except BaseException:
            self.close()
            raise
        self.sizes = {name: member.size for name, member in self._members.items()}

    def close(self) -> None:
        self._file.close()

    def _open(self) -> zips.Zip:
        try:
            return zips.Zip(self._file, MAX_MEMBERS)
        except zips.TooManyMembers:
            raise BadInput(f"{self._path}: it has more than the limit of {MAX_MEMBERS:,} members.") from None
        except zips.BadZip as error:
            advice = "Get the bundle again, just as it was exported."
            raise BadInput(f"{self._path}: this zip is no sound bundle: {error}.", advice) from None

    def _list(self) -> dict[str, zips.Member]:
        members: dict[str, zips.Member] = {}
        for member in self._archive.members:
            path = member.name.decode(errors="replace")
            place = f"{self._path}, member {excerpt(path)}"
            if not _NAME.fullmatch(path):
                raise BadInput(f"{place}: this is no plain path under {TOP}, so the zip is not a bundle.")
            if path in members:
                raise BadInput(f"{place}: it stands twice.")
            if not member.is_plain:
                raise BadInput(f"{place}: it is a link, is encrypted, or is packed by other means than deflate.")
            members[path] = member
        if sum(member.size for member in members.values()) > MAX_DOCUMENT + MAX_RATIO * self._archive.size:
            raise BadInput(f"{self._path}: it would unpack to more than the limit of {MAX_RATIO} times its size.")
        # Zip tools add entries for folders.
        return {path.removeprefix(TOP): each for path, each in members.items() if each.size or not path.endswith("/")}

    @contextmanager
    def stream(self, name: str) -> Iterator[Hashing]:
        if name not in self.sizes:
            raise IntegrityFailure(f"{self._path}: its member {name} is missing.", "")
        try:
            with io.BufferedReader(self._archive.open(self._members[name]), CHUNK) as buffered:
                yield (hashing := Hashing(buffered))
                while hashing.read(CHUNK):
                    pass
        except ValueError as error:
            raise IntegrityFailure(f"{self._path}: its member {name} is damaged: {error}.", "") from None
        self.hashes[name] = hashing.digest.hexdigest()

    def read(self, name: str) -> bytes:
        if self.sizes.get(name, 0) > MAX_DOCUMENT:
            raise BadInput(f"{self._path}, member {name}: it is past the limit of {MAX_DOCUMENT >> 20} MiB.")
        with self.stream(name) as member:
            return member.read(self.sizes[name])
