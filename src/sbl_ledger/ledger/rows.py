"""An event as bytes: its header, its body and the row that holds them (docs/format.md)."""

import os
import re
import time
from binascii import hexlify
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from hashlib import sha256

from pydantic import ValidationError

from sbl_ledger.domain import events as ev
from sbl_ledger.errors import BadInput
from sbl_ledger.proof import canonical

BLOCK_LEVEL = 4
BLOCK = 1 << BLOCK_LEVEL
"""Rows store the roots of subtrees of this many leaves and more."""

HINT_SIZE = 4
MAX_BODY = 64 << 20

_HEADER = re.compile(
    r'\{"body_sha256":"([0-9a-f]{64})","index":(0|[1-9][0-9]{0,15}),"scope":"([a-z0-9:]+)",'
    r'"time":"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z)","type":"([a-z]+\.[a-z]+/[1-9][0-9]*)","v":1\}',
    re.ASCII,
)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SALT = re.compile("[0-9a-f]{32}")
_ACTOR = re.compile(r"(?! )[^\x00-\x1f\x7f-\x9f]{1,200}(?<! )")


class Malformed(ValueError):
    """Stored bytes are not what the format allows. The message continues "event N: "."""


@dataclass(slots=True)
class Row:
    position: int
    subject: str
    header: bytes
    body: bytes
    nodes: bytes
    checkpoint: bytes

    @classmethod
    def parse(cls, position: int, subject: str, state: object) -> "Row":
        """Never fails: what is not a row gets an empty header, which nothing accepts."""
        parts = state.split(b"\n", 3) if isinstance(state, bytes) else []
        header, body, nodes, checkpoint = parts if len(parts) == 4 else [b""] * 4
        return cls(position, subject, header, body, nodes, checkpoint)

    def __reduce__(self) -> tuple[object, ...]:
        """A large import pickles its rows, which is several times quicker so."""
        return Row, (self.position, self.subject, self.header, self.body, self.nodes, self.checkpoint)

    def state(self) -> bytes:
        return b"\n".join([self.header, self.body, self.nodes, self.checkpoint])


@dataclass(slots=True)
class Header:
    body_sha256: str
    position: int
    scope: str
    time: str
    type: str

    @classmethod
    def parse(cls, data: bytes) -> "Header":
        # A header has one canonical form, so a pattern both parses it and checks that form.
        if not (match := _HEADER.fullmatch(data.decode("latin-1"))):
            raise Malformed("its header is malformed")
        digest, index, scope, time, kind = match.groups()
        return cls(digest, int(index), scope, time, kind)

    def encode(self) -> bytes:
        return (
            f'{{"body_sha256":"{self.body_sha256}","index":{self.position},"scope":"{self.scope}",'
            f'"time":"{self.time}","type":"{self.type}","v":{ev.FORMAT}}}'
        ).encode()


def now() -> str:
    seconds, milliseconds = divmod(time.time_ns() // 10**6, 1000)
    return f"{_to_the_second(seconds)}.{milliseconds:03}Z"


@lru_cache(maxsize=1)
def _to_the_second(seconds: int) -> str:
    return (_EPOCH + timedelta(seconds=seconds)).isoformat().removesuffix("+00:00")


def stored_nodes(completed: Sequence[bytes]) -> bytes:
    """A row's `nodes`, from the subtrees that its leaf completes."""
    hint = completed[0][:HINT_SIZE]
    return hexlify(hint + b"".join(completed[BLOCK_LEVEL:]) if len(completed) > BLOCK_LEVEL else hint)


def stored_node(row: Row, level: int) -> bytes:
    start = 2 * HINT_SIZE + 64 * (level - BLOCK_LEVEL)
    try:
        return bytes.fromhex(row.nodes[start : start + 64].decode())
    except ValueError:
        return b""


def encode(index: int, body: ev.AnyBody, actor: str, time: str) -> tuple[bytes, bytes]:
    """The header's and the body's bytes."""
    members = body.__pydantic_serializer__.to_python(body, exclude_none=True)
    if not body.blobs:
        del members["blobs"]
    members["actor"], members["salt"] = actor, os.urandom(16).hex()
    data = canonical.encode(members)
    if len(data) > MAX_BODY:
        raise BadInput(f"a {body.TYPE} event would be larger than the limit of {MAX_BODY >> 20} MiB.")
    return Header(sha256(data).hexdigest(), index, body.scope(index), time, body.TYPE).encode(), data


def decode(header: Header, data: bytes) -> ev.Event:
    if sha256(data).hexdigest() != header.body_sha256:
        raise Malformed("its body does not match the hash in its header")
    kind = ev.TYPES.get(header.type)
    if kind is None:
        raise Malformed(f"this release does not know its type, {header.type}; try a newer one")
    try:
        members = canonical.decode(data)
    except ValueError as error:
        raise Malformed(f"its body {error}") from None
    salt, actor = members.pop("salt", None), members.pop("actor", None)
    if not (isinstance(salt, str) and _SALT.fullmatch(salt)):
        raise Malformed("its body has no proper salt")
    if not (isinstance(actor, str) and _ACTOR.fullmatch(actor)):
        raise Malformed("its body names no proper actor")
    try:
        body = kind.__pydantic_validator__.validate_python(members)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise Malformed(
            f"its body does not fit {header.type} as this release knows it ({place}: {first['msg']})"
        ) from None
    return ev.Event(header.position, header.scope, header.time, actor, body)


def decode_again(header: Header, data: bytes) -> ev.AnyBody:
    """For a header whose body `decode` has accepted. The hash shows that these are the same bytes.

    Their form need not be checked twice, so they are parsed and typed in one go, in half the time.
    """
    if sha256(data).hexdigest() != header.body_sha256 or canonical.may_hold_null(data):
        return decode(header, data).body
    body: ev.AnyBody = ev.TYPES[header.type].__pydantic_validator__.validate_json(data, extra="ignore")
    return body
