"""A BagIt bag (RFC 8493) in a zip. Both ways are streams, and what is read is not trusted."""

import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import IO, Any

from sbl_ledger.domain.names import excerpt
from sbl_ledger.errors import BadInput, IntegrityFailure

TOP = "evidence/"
DECLARATION = ("bagit.txt", b"BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n")
MANIFEST, TAG_MANIFEST = "manifest-sha256.txt", "tagmanifest-sha256.txt"
MAX_MEMBERS = 1000
MAX_DOCUMENT = 64 << 20
"""Bytes of a member that is read whole."""
MAX_RATIO = 50
"""All members together unpack to at most `MAX_DOCUMENT`, and this many times the zip's size."""
CHUNK = 1 << 20
_NAME = re.compile(rf"{TOP}(?:[A-Za-z0-9][A-Za-z0-9._-]*(?:/|\Z))*")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, struct.error, ValueError, OverflowError)


def is_zip(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(2) == b"PK"
    except OSError:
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
        info = zipfile.ZipInfo(TOP + name)
        info.compress_type = zipfile.ZIP_STORED if is_compressed else zipfile.ZIP_DEFLATED
        info.external_attr = 0o100644 << 16
        with self._archive.open(info, "w", force_zip64=True) as member:
            yield (hashing := Hashing(member))
        self.hashes[name] = hashing.digest.hexdigest()

    def add(self, name: str, data: bytes) -> None:
        with self.stream(name) as member:
            member.write(data)

    def finish(self) -> None:
        for name, data in manifests(self.hashes).items():
            self.add(name, data)


class _Guarded(io.BufferedReader):
    """`zipfile` reads a directory whole, whatever size it claims."""

    is_opening = True

    def read(self, size: int | None = -1, /) -> bytes:
        if self.is_opening and size is not None and size > CHUNK:
            raise BadInput(f"{self.name}: it has more than the limit of {MAX_MEMBERS:,} members.")
        return super().read(size)


class BagReader:
    """Nothing is ever extracted under a member's name."""

    def __init__(self, path: Path) -> None:
        self._path, self._file = path, _Guarded(io.FileIO(path))
        self.hashes: dict[str, str] = {}
        """Of the members that were read."""
        try:
            self._archive = zipfile.ZipFile(self._file)
            self._file.is_opening = False
            self.sizes = self._list()
        except (*_DAMAGE, OSError):
            self.close()
            raise BadInput(f"{path}: this zip is damaged or cut off.") from None
        except BadInput:
            self.close()
            raise

    def close(self) -> None:
        self._file.close()

    def _list(self) -> dict[str, int]:
        members, sizes = self._archive.infolist(), dict[str, int]()
        if len(members) > MAX_MEMBERS:
            raise BadInput(f"{self._path}: it has more than the limit of {MAX_MEMBERS:,} members.")
        for member in members:
            place, name = f"{self._path}, member {excerpt(member.orig_filename)}", member.filename.removeprefix(TOP)
            if not _NAME.fullmatch(member.orig_filename):
                raise BadInput(f"{place}: this is no plain path under {TOP}, so the zip is not a bundle.")
            if not 0 <= member.header_offset < self._archive.start_dir:
                raise zipfile.BadZipFile
            if name in sizes:
                raise BadInput(f"{place}: it stands twice.")
            is_link = (member.external_attr >> 16) & 0o170000 == 0o120000
            if (
                is_link
                or member.flag_bits & 1
                or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            ):
                raise BadInput(f"{place}: it is a link, is encrypted, or is packed by other means than deflate.")
            if not member.is_dir() or member.file_size:  # zip tools add entries for folders
                sizes[name] = member.file_size
        if sum(sizes.values()) > MAX_DOCUMENT + MAX_RATIO * self._path.stat().st_size:
            raise BadInput(f"{self._path}: it would unpack to more than the limit of {MAX_RATIO} times its size.")
        return sizes

    @contextmanager
    def stream(self, name: str) -> Iterator[Hashing]:
        if name not in self.sizes:
            raise IntegrityFailure(f"{self._path}: its member {name} is missing.", "")
        try:
            member: Any = self._archive.open(TOP + name)
            with io.BufferedReader(member, CHUNK) as buffered:
                yield (hashing := Hashing(buffered))
                while hashing.read(CHUNK):
                    pass
        except _DAMAGE as error:
            raise IntegrityFailure(f"{self._path}: its member {name} is damaged: {error}.", "") from None
        self.hashes[name] = hashing.digest.hexdigest()

    def read(self, name: str) -> bytes:
        if self.sizes.get(name, 0) > MAX_DOCUMENT:
            raise BadInput(f"{self._path}, member {name}: it is past the limit of {MAX_DOCUMENT >> 20} MiB.")
        with self.stream(name) as member:
            return member.read(self.sizes[name])
