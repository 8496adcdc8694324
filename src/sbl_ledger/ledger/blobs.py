"""Blobs: named by the hash of their bytes, stored compressed, whole or in parts (docs/format.md)."""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from sbl_ledger.domain.texts import name_of
from sbl_ledger.errors import BadInput

MAX_BLOB = 64 << 20
_WORTH_SHARING = 64
"""A shorter text costs less inline than the name that would stand for it."""

_NEEDS_ESCAPE = re.compile(rb"[\x00-\x1f]")
_ESCAPES = {b"\b": b"\\b", b"\t": b"\\t", b"\f": b"\\f", b"\r": b"\\r"}


class Packed(NamedTuple):
    codec: str
    data: bytes


class BadBlob(ValueError):
    """The message continues "blob HASH "."""


def json_escaped(data: bytes) -> bytes:
    """`data` as it stands between the quotes of a JSON string."""
    data = data.replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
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


class BlobReader:
    """Gives a blob's bytes only if they hash to its name."""

    def __init__(self, fetch: Callable[[str], Packed | None]) -> None:
        self._fetch = fetch
        self.whole = lru_cache(maxsize=256)(self._whole)

    def get(self, name: str) -> bytes:
        whole = self.whole(name)
        return self.unpack(name, self._packed(name)) if whole is None else whole

    def unpack(self, name: str, packed: Packed) -> bytes:
        if packed.codec not in ("zlib", "parts"):
            raise BadBlob(f"has the unknown codec {packed.codec!r}")
        data = _inflate(packed.data)
        if packed.codec == "parts":
            data = b"".join(self._parts(data))
        if name_of(data) != name:
            raise BadBlob("does not match its name")
        return data

    def _packed(self, name: str) -> Packed:
        if (packed := self._fetch(name)) is None:
            raise BadBlob("is missing")
        return packed

    def _whole(self, name: str) -> bytes | None:
        """A blob that can be a part of another; None for one that is in parts itself."""
        packed = self._packed(name)
        return None if packed.codec == "parts" else self.unpack(name, packed)

    def _parts(self, listing: bytes) -> Iterator[bytes]:
        position = size = 0
        while position < len(listing):
            kind = listing[position : position + 1]
            if kind == b"L":
                start = position + 5
                position = start + int.from_bytes(listing[start - 4 : start])
                part = listing[start:position]
            elif kind in (b"B", b"J"):
                position += 33
                part = self._named_part(listing[position - 32 : position].hex())
                part = json_escaped(part) if kind == b"J" else part
            else:
                raise BadBlob("has a malformed list of parts")
            if (size := size + len(part)) > MAX_BLOB:
                raise BadBlob("is past the size limit")
            yield part

    def _named_part(self, name: str) -> bytes:
        try:
            part = self.whole(name)
        except BadBlob as error:
            raise BadBlob(f"has a part, blob {name}, that {error}") from None
        if part is None:
            raise BadBlob(f"has a part, blob {name}, that is in parts itself")
        return part


def _inflate(data: bytes) -> bytes:
    stream = zlib.decompressobj()
    try:
        inflated = stream.decompress(data, MAX_BLOB + 1)
    except (zlib.error, TypeError):
        raise BadBlob("cannot be decompressed") from None
    if not stream.eof or stream.unused_data or len(inflated) > MAX_BLOB:
        raise BadBlob("is cut short, padded or past the size limit")
    return inflated
