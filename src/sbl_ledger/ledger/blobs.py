"""Blobs: named by the hash of their bytes, stored compressed, whole or in parts (docs/format.md)."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from zlib_ng import zlib_ng as zlib

from sbl_ledger.domain.texts import name_of
from sbl_ledger.errors import BadInput

MAX_BLOB = 64 << 20
_CACHE = 16 << 20
_SHORT_LIST, _FEW_PARTS = 16 << 10, 64
"""The bytes and the parts of a list that is read ahead. They bound the memory that a page of lists takes."""
_WORTH_SHARING = 64
"""A shorter text costs less inline than the name that would stand for it."""

_MALFORMED_LIST = "has a malformed list of parts"
_CONTROLS = bytes(range(0x20))
_NEEDS_ESCAPE = re.compile(rb"[\x00-\x1f]")
_ESCAPES = {b"\b": b"\\b", b"\t": b"\\t", b"\f": b"\\f", b"\r": b"\\r"}


class Packed(NamedTuple):
    codec: str
    data: bytes


_Part = tuple[bytes, bytes | str]
"""Its letter, and its own bytes or the name of a blob."""


class BadBlob(ValueError):
    """The message continues "blob HASH "."""


class MissingBlob(BadBlob):
    pass


def json_escaped(data: bytes) -> bytes:
    """`data` as it stands between the quotes of a JSON string."""
    data = data.replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
    if len(data.translate(None, _CONTROLS)) == len(data):  # as in most texts, and much quicker than the pattern
        return data
    return _NEEDS_ESCAPE.sub(lambda match: _ESCAPES.get(match[0], b"\\u%04x" % match[0][0]), data)


def pack(data: bytes, quoted: Iterable[tuple[str, bytes]] = (), in_json: bool = False) -> Packed:
    """`quoted` has the names and bytes of whole blobs that `data` may hold, in the order it would hold them."""
    if len(data) > MAX_BLOB:
        raise BadInput(f"a text of {len(data):,} bytes is past the limit of {MAX_BLOB >> 20} MiB.")
    parts, position = [], 0
    for name, text in quoted:
        text = json_escaped(text) if in_json else text
        if len(text) >= _WORTH_SHARING and (found := data.find(text, position)) >= 0:
            parts += [_literal(data[position:found]), b"J" if in_json else b"B", bytes.fromhex(name)]
            position = found + len(text)
    if not parts:
        return Packed("zlib", zlib.compress(data))
    return Packed("parts", zlib.compress(b"".join([*parts, _literal(data[position:])])))


def _literal(data: bytes) -> bytes:
    return b"L" + len(data).to_bytes(4) + data if data else b""


def parts_of(packed: Packed) -> list[str]:
    """The blobs that it is made from."""
    return _names(_listing(_inflate(packed.data))) if packed.codec == "parts" else []


def _names(parts: Iterable[_Part]) -> list[str]:
    return [content for _, content in parts if isinstance(content, str)]


def _listing(data: bytes) -> Iterator[_Part]:
    position, end = 0, len(data)
    while position < end:
        kind, start = data[position : position + 1], position + 1
        if kind == b"L":
            start += 4
            position = start + int.from_bytes(data[start - 4 : start])
        elif kind == b"B" or kind == b"J":
            position = start + 32
        else:
            raise BadBlob(_MALFORMED_LIST)
        if position > end:
            raise BadBlob(_MALFORMED_LIST)
        yield kind, data[start:position] if kind == b"L" else data[start:position].hex()


class BlobReader:
    """Gives a blob's bytes only if they hash to its name."""

    def __init__(
        self,
        fetch: Callable[[str], Packed | None],
        fetch_many: Callable[[Collection[str]], Mapping[str, Packed]] = lambda names: {},
    ) -> None:
        """`fetch_many` may leave out any."""
        self._fetch = fetch
        self._fetch_many = fetch_many
        self._ahead: dict[str, Packed] = {}
        self._lists: dict[Packed, list[_Part]] = {}
        """Those that were read to find what to fetch ahead."""
        self._wholes: dict[str, bytes] = {}
        self._kept = 0

    def expect(self, names: Iterable[str]) -> None:
        """Fetches blobs that are about to be asked for, and their parts, in place of those expected before."""
        self._ahead, self._lists = {}, {}
        self._fetch_ahead(names)
        self._fetch_ahead(self._parts_of_all(self._ahead.values()))

    def expect_parts_of(self, blobs: Iterable[Packed]) -> None:
        self._ahead, self._lists = {}, {}
        self._fetch_ahead(self._parts_of_all(blobs))

    def parts_of(self, packed: Packed) -> list[str]:
        return _names(self._list(packed)) if packed.codec == "parts" else []

    def _parts_of_all(self, blobs: Iterable[Packed]) -> list[str]:
        """Of those with a short list that can be read. What is wrong with another is said when it is unpacked."""
        names = []
        for packed in blobs:
            if packed.codec == "parts":
                with suppress(BadBlob):
                    parts = list(islice(_listing(_inflate(packed.data, _SHORT_LIST)), _FEW_PARTS))
                    names += _names(parts)
                    if len(parts) < _FEW_PARTS:
                        self._lists[packed] = parts
        return names

    def _list(self, packed: Packed) -> Iterable[_Part]:
        return self._lists.get(packed) or _listing(_inflate(packed.data))

    def _fetch_ahead(self, names: Iterable[str]) -> None:
        if lacking := {name for name in names if name not in self._wholes and name not in self._ahead}:
            self._ahead.update(self._fetch_many(lacking))

    def get(self, name: str) -> bytes:
        if (data := self._wholes.get(name)) is None:
            data = self._keep(name, self._packed(name))
        return data

    def packed(self, name: str) -> Packed:
        """As it is stored."""
        self._keep(name, packed := self._packed(name))
        return packed

    def whole(self, name: str) -> bytes | None:
        """A blob that can be a part of another; None for one that is in parts itself."""
        if (data := self._wholes.get(name)) is None and (packed := self._packed(name)).codec != "parts":
            data = self._keep(name, packed)
        return data

    def forget(self) -> None:
        self._ahead, self._lists, self._wholes, self._kept = {}, {}, {}, 0

    def _keep(self, name: str, packed: Packed) -> bytes:
        data = self.unpack(name, packed)
        if self._kept > _CACHE:
            self._wholes, self._kept = {}, 0
        if packed.codec != "parts":
            self._wholes[name], self._kept = data, self._kept + len(data) + 200
        return data

    def unpack(self, name: str, packed: Packed) -> bytes:
        if packed.codec not in ("zlib", "parts"):
            raise BadBlob(f"has the unknown codec {packed.codec!r}")
        data = self._joined(self._list(packed)) if packed.codec == "parts" else _inflate(packed.data)
        if name_of(data) != name:
            raise BadBlob("does not match its name")
        return data

    def _packed(self, name: str) -> Packed:
        if (packed := self._ahead.get(name) or self._fetch(name)) is None:
            raise MissingBlob("is missing")
        return packed

    def _joined(self, parts: Iterable[_Part]) -> bytes:
        pieces, size = [], 0
        for kind, content in parts:
            part = content if isinstance(content, bytes) else self._wholes.get(content) or self._named_part(content)
            part = json_escaped(part) if kind == b"J" else part
            if (size := size + len(part)) > MAX_BLOB:
                raise BadBlob("is past the size limit")
            pieces.append(part)
        return b"".join(pieces)

    def _named_part(self, name: str) -> bytes:
        try:
            part = self.whole(name)
        except BadBlob as error:
            raise BadBlob(f"has a part, blob {name}, that {error}") from None
        if part is None:
            raise BadBlob(f"has a part, blob {name}, that is in parts itself")
        return part


def _inflate(data: bytes, limit: int = MAX_BLOB) -> bytes:
    stream = zlib.decompressobj()
    try:
        inflated = stream.decompress(data, limit + 1)
    except (zlib.error, TypeError):  # type: ignore[misc]  # its stub does not say that this is a class
        raise BadBlob("cannot be decompressed") from None
    if not stream.eof or stream.unused_data or len(inflated) > limit:
        raise BadBlob("is cut short, padded or past the size limit")
    return inflated
