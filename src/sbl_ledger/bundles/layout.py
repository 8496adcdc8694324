"""The members of a bundle, and the bytes of the two that hold events and blobs."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from typing import NamedTuple

from sbl_ledger.formats.bags import Hashing
from sbl_ledger.ledger.blobs import MAX_BLOB, BadBlob, Packed, parts_of
from sbl_ledger.ledger.rows import MAX_BODY, Malformed

EVENTS = "data/ledger/events.txt"
BLOBS = "data/ledger/blobs.bin"
SEAL = "data/ledger/seal.txt"
"""The last event, which holds the hash of every other member."""
CHECKPOINT = "data/checkpoint.txt"
"""The note that signs the seal, and every event before it."""
README = "data/README.txt"
KEY = "data/public.key"
LINEAGE = "data/lineage.json"
REPORT = "data/report.html"
INFO = "bag-info.txt"
TABLES = "data/tables/"
_ORGANISATION = re.compile(r"^Source-Organization: (.{1,200})$", re.MULTILINE)

# A blob's record is its name, a letter for its codec, the length of its data, and the data.
_NAME_SIZE = 32
_LENGTH_SIZE = 4
BLOB_HEAD_SIZE = _NAME_SIZE + 1 + _LENGTH_SIZE
_CODECS = {b"Z": "zlib", b"P": "parts"}
_LETTERS = {codec: letter for letter, codec in _CODECS.items()}
_SLACK = 1 << 20
"""What a line or a record may have beyond the largest body or blob."""


class EventLine(NamedTuple):
    header: bytes
    body: bytes
    """Empty if the event is left out."""
    checkpoint: bytes
    """Empty unless the event changes the keys, or is the seal."""


def table_member(table: str) -> str:
    return f"{TABLES}{table}.csv"


def bag_info(identifier: str, organisation: str | None) -> bytes:
    lines = [f"External-Identifier: {identifier}\n"]
    if organisation:
        lines.append(f"Source-Organization: {organisation}\n")
    return "".join(lines).encode()


def organisation_in(info: bytes) -> str | None:
    found = _ORGANISATION.search(info.decode(errors="replace"))
    return found[1] if found else None


def event_line(header: bytes, body: bytes = b"", checkpoint: bytes = b"") -> bytes:
    return b"\t".join([header, body, b64encode(checkpoint)]) + b"\n"


def read_events(member: Hashing) -> Iterator[EventLine]:
    while line := member.readline(MAX_BODY + _SLACK):
        if not line.endswith(b"\n") or line.count(b"\t") != 2:
            raise Malformed("a line is malformed, or past the size limit")
        header, body, spelled = line[:-1].split(b"\t")
        checkpoint = spelled and b64decode(spelled, validate=True)
        if spelled and b64encode(checkpoint) != spelled:
            raise Malformed("a checkpoint's base64 is malformed")
        yield EventLine(header, body, checkpoint)


def blob_record(name: str, packed: Packed) -> bytes:
    return bytes.fromhex(name) + _LETTERS[packed.codec] + len(packed.data).to_bytes(_LENGTH_SIZE) + packed.data


def is_whole(record: bytes) -> bool:
    return record.startswith(_LETTERS["zlib"], _NAME_SIZE)


def read_blobs(member: Hashing) -> Iterator[tuple[str, Packed]]:
    """Each blob with its name. It stands once, and after its parts."""
    seen: set[bytes] = set()
    problem = "a blob is malformed, cut off, or past the size limit"
    while head := member.read(BLOB_HEAD_SIZE):
        name = head[:_NAME_SIZE]
        letter = head[_NAME_SIZE : _NAME_SIZE + 1]
        length = int.from_bytes(head[_NAME_SIZE + 1 :])
        if letter not in _CODECS or length > MAX_BLOB + _SLACK:
            raise Malformed(problem)
        data = member.read(length)
        if len(data) < length:
            raise Malformed(problem)
        packed = Packed(_CODECS[letter], data)
        if name in seen:
            raise Malformed(f"blob {name.hex()} stands twice")
        if packed.codec == "parts" and not seen.issuperset(_readable_parts(packed)):
            raise Malformed(f"blob {name.hex()} has a part that does not come before it")
        seen.add(name)
        yield name.hex(), packed


def _readable_parts(packed: Packed) -> list[bytes]:
    try:
        return list(map(bytes.fromhex, parts_of(packed)))
    except BadBlob:
        return []  # step 4 of verification says what is wrong with it
