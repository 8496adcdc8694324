"""Reading a zip that no two programs can read differently: "The zip" in docs/format.md.

`zipfile` forgives bytes in front of a zip, between its members and after a deflate stream, and headers that disagree.
Another program may then show a reader other files than those that were verified.
"""

import io
import struct
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from zlib_ng import zlib_ng as zlib

STORED, DEFLATED = 0, 8
_HAS_DESCRIPTOR = 0x08
_ENCRYPTED_OR_PATCHED = 0x61
_FILE_TYPE, _LINK = 0o170000, 0o120000
_ZIP64_FIELD, _UNICODE_PATH_FIELD = 0x0001, 0x7075
_SEE_ZIP64 = 0xFFFFFFFF
_CHUNK = 1 << 16
_CUT_OFF = "it is damaged or cut off"


class _Record(NamedTuple):
    signature: bytes
    fields: str
    """For `struct`. An `x` is a byte that nothing depends on."""

    @property
    def size(self) -> int:
        return len(self.signature) + struct.calcsize(self.fields)


_LOCAL_HEADER = _Record(b"PK\3\4", "<2x2H4x3I2H")
_DIRECTORY_ENTRY = _Record(b"PK\1\2", "<4x2H4x3I3H6xHI")
_END = _Record(b"PK\5\6", "<4x2H2IH")
_END_64 = _Record(b"PK\6\6", "<20x4Q")
_LOCATOR_64 = _Record(b"PK\6\7", "<4xQ4x")
_DESCRIPTOR = b"PK\7\x08"


class BadZip(ValueError):
    """The message says what is wrong with "it"."""


class TooManyMembers(BadZip):
    pass


class Member(NamedTuple):
    """What the directory says of it."""

    name: bytes
    flags: int
    method: int
    crc: int
    packed_size: int
    size: int
    offset: int
    mode: int

    @property
    def is_plain(self) -> bool:
        is_link = self.mode & _FILE_TYPE == _LINK
        return self.method in (STORED, DEFLATED) and not self.flags & _ENCRYPTED_OR_PATCHED and not is_link


class _Directory(NamedTuple):
    start: int
    end: int
    entries: int


class Zip:
    def __init__(self, file: IO[bytes], most_members: int) -> None:
        self._file = file
        self.size = file.seek(0, io.SEEK_END)
        directory = self._directory()
        if directory.entries > most_members:
            raise TooManyMembers
        self.members = list(self._entries(directory))
        self._starts: dict[Member, int] = {}
        """Where each member's data starts."""
        self._check_layout(directory)

    def open(self, member: Member) -> io.RawIOBase:
        """Reading raises BadZip, at the latest at the end, if the data is not what the directory says."""
        return _Stream(self._unpacked(member))

    def _read(self, at: int, size: int) -> bytes:
        if not 0 <= at <= self.size - size:
            raise BadZip(_CUT_OFF)
        self._file.seek(at)
        return self._file.read(size)

    def _is_at(self, at: int, record: _Record) -> bool:
        return 0 <= at <= self.size - record.size and self._read(at, 4) == record.signature

    def _fields(self, at: int, record: _Record) -> tuple[int, ...]:
        if not self._is_at(at, record):
            raise BadZip(_CUT_OFF)
        return struct.unpack(record.fields, self._read(at + 4, record.size - 4))

    def _directory(self) -> _Directory:
        """It stands directly before the records that end the zip."""
        end = self.size - _END.size
        if not self._is_at(end, _END) or self._fields(end, _END)[-1]:
            raise BadZip(f"{_CUT_OFF}, or has a comment or other bytes after it")
        stated = self._fields(end, _END)[:-1]
        if self._is_at(end - _LOCATOR_64.size, _LOCATOR_64):
            located = self._fields(end - _LOCATOR_64.size, _LOCATOR_64)
            end -= _LOCATOR_64.size + _END_64.size
            narrow, stated = stated, self._fields(end, _END_64)
            fullest = (0xFFFF, 0xFFFF, _SEE_ZIP64, _SEE_ZIP64)
            if located != (end,) or any(
                one not in others for one, *others in zip(narrow, stated, fullest, strict=True)
            ):
                raise BadZip(_CUT_OFF)
        entries_on_this_disk, entries, size, start = stated
        if start + size < end:
            raise BadZip("it is damaged, or has bytes in front of it")
        if start + size > end or entries_on_this_disk != entries:
            raise BadZip(_CUT_OFF)
        return _Directory(start, end, entries)

    def _entries(self, directory: _Directory) -> Iterator[Member]:
        at = directory.start
        for _ in range(directory.entries):
            fields = self._fields(at, _DIRECTORY_ENTRY)
            flags, method, crc, packed_size, size, name_size, extra_size, comment_size, mode, offset = fields
            at += _DIRECTORY_ENTRY.size
            name, extra = self._read(at, name_size), self._read(at + name_size, extra_size)
            size, packed_size, offset = _widened([size, packed_size, offset], extra)
            yield Member(name, flags, method, crc, packed_size, size, offset, mode)
            at += name_size + extra_size + comment_size
        if at != directory.end:
            raise BadZip(_CUT_OFF)

    def _check_layout(self, directory: _Directory) -> None:
        """The members follow each other from the first byte to the directory."""
        members = sorted(self.members, key=lambda member: member.offset)
        offsets = [*(member.offset for member in members), directory.start]
        ends = [[0], *map(self._ends, members)]
        if any(offset not in possible for offset, possible in zip(offsets, ends, strict=True)):
            raise BadZip("it has bytes that belong to no member, or to two")

    def _ends(self, member: Member) -> list[int]:
        """Where a member may end, given that its own header and descriptor must agree with the directory."""
        flags, method, crc, packed_size, size, name_size, extra_size = self._fields(member.offset, _LOCAL_HEADER)
        at = member.offset + _LOCAL_HEADER.size
        name, extra = self._read(at, name_size), self._read(at + name_size, extra_size)
        size, packed_size = _widened([size, packed_size], extra)
        self._starts[member] = at + name_size + extra_size
        end = self._starts[member] + member.packed_size

        figures = (member.crc, member.packed_size, member.size)
        if flags & _HAS_DESCRIPTOR:
            end += 4 if self._read(end, 4) == _DESCRIPTOR else 0
            forms = map(struct.Struct, ("<3I", "<I2Q"))
            ends = [end + form.size for form in forms if form.unpack(self._read(end, form.size)) == figures]
        else:
            ends = [end] if (crc, packed_size, size) == figures else []
        if not ends or (name, flags, method) != (member.name, member.flags, member.method):
            raise BadZip("the two headers of a member differ")
        return ends

    def _packed(self, member: Member) -> Iterator[bytes]:
        start = self._starts[member]
        end = start + member.packed_size
        return (self._read(at, min(_CHUNK, end - at)) for at in range(start, end, _CHUNK))

    def _unpacked(self, member: Member) -> Iterator[bytes]:
        size = crc = 0
        for piece in self._packed(member) if member.method == STORED else _inflated(self._packed(member)):
            size += len(piece)
            if size > member.size:
                break
            crc = zlib.crc32(piece, crc)
            yield piece
        if size != member.size:
            raise BadZip("it has another size than the zip says")
        if crc != member.crc:
            raise BadZip("it has another CRC than the zip says")


def _widened(numbers: list[int], extra: bytes) -> list[int]:
    """Each number, or what zip64's extra field has in its place."""
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<2H", extra)
        field, extra = extra[4 : 4 + size], extra[4 + size :]
        if kind == _UNICODE_PATH_FIELD:
            raise BadZip("a member has a second name")
        wanted = [position for position, number in enumerate(numbers) if number == _SEE_ZIP64 and kind == _ZIP64_FIELD]
        if len(field) < max(size, 8 * len(wanted)):
            raise BadZip(_CUT_OFF)
        for position, number in zip(wanted, struct.unpack_from(f"<{len(wanted)}Q", field), strict=True):
            numbers[position] = number
    return numbers


def _inflated(pieces: Iterator[bytes]) -> Iterator[bytes]:
    stream = zlib.decompressobj(wbits=-zlib.MAX_WBITS)
    for packed in pieces:
        try:
            while piece := stream.decompress(packed, 16 * _CHUNK):
                yield piece
                packed = b"" if stream.eof else stream.unconsumed_tail
        except zlib.error:  # type: ignore[misc]  # its stub does not say that this is a class
            raise BadZip("it cannot be inflated") from None
        if stream.unused_data:
            break
    if not stream.eof or stream.unused_data:
        raise BadZip("its deflate stream does not end where its data does")


class _Stream(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = pieces
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size] = self._rest[:size]
        self._rest = self._rest[size:]
        return size
