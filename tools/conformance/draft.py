"""A bundle taken apart, to be changed and signed again by someone who has its keys. It follows docs/format.md."""

import csv
import io
import json
import zipfile
import zlib
from base64 import b64decode, b64encode
from copy import deepcopy
from dataclasses import dataclass, field
from hashlib import sha256

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tools.conformance.zips import Entry, zip_of

EVENTS, BLOBS, SEAL = "data/ledger/events.txt", "data/ledger/blobs.bin", "data/ledger/seal.txt"
CHECKPOINT, MANIFEST, TAG_MANIFEST = "data/checkpoint.txt", "manifest-sha256.txt", "tagmanifest-sha256.txt"


def canonical(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def digest(data):
    return sha256(data).hexdigest()


def root_of(leaves):
    if len(leaves) == 1:
        return leaves[0]
    split = 1 << (len(leaves) - 1).bit_length() - 1
    return sha256(b"\1" + root_of(leaves[:split]) + root_of(leaves[split:])).digest()


@dataclass(frozen=True)
class Key:
    name: str
    seed: bytes

    @classmethod
    def parse(cls, secret):
        _, _, name, _, seed = secret.split("+", 4)
        return cls(name, b64decode(seed)[1:])

    @property
    def material(self):
        return b"\1" + Ed25519PrivateKey.from_private_bytes(self.seed).public_key().public_bytes_raw()

    @property
    def id(self):
        return sha256(f"{self.name}\n".encode() + self.material).digest()[:4]

    @property
    def public(self):
        return f"{self.name}+{self.id.hex()}+{b64encode(self.material).decode()}"

    def line(self, text):
        signature = Ed25519PrivateKey.from_private_bytes(self.seed).sign(text.encode())
        return f"— {self.name} {b64encode(self.id + signature).decode()}\n"


@dataclass
class Event:
    index: int
    header: dict
    """Its `index` and `body_sha256` are set as it is signed."""
    body: dict | None
    signers: list[Key] = field(default_factory=list)
    """Those who sign its checkpoint, if it has one."""
    is_here: bool = True
    """Whether the bundle has its body."""
    spell_body: object = canonical
    spell_header: object = canonical
    spell_note: object = str
    """These give what is signed for the body, for the header, and for the three lines of its checkpoint."""


@dataclass
class Blob:
    name: str
    codec: bytes
    data: bytes


class Draft:
    def __init__(self, data, key, secrets):
        self.key = key
        """The one that the reader gives."""
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            files = {name.removeprefix("evidence/"): archive.read(name) for name in archive.namelist()}
        keys = [Key.parse(secret) for secret in secrets]
        lines = (files.pop(EVENTS) + files.pop(SEAL)).split(b"\n")[:-1]
        self.events = [_event(line, keys) for line in lines]
        self.events[-1].signers = _signers(files.pop(CHECKPOINT), keys)
        self.origin = self.events[0].body["origin"]
        self.blobs = list(_blobs(files.pop(BLOBS)))
        self.tables = {
            name: list(csv.DictReader(io.StringIO(files.pop(name).decode(), newline="")))
            for name in list(files)
            if name.startswith("data/tables/")
        }
        """The rows of each CSV file."""
        del files[MANIFEST], files[TAG_MANIFEST]
        self.documents = files
        """The other members."""
        self.spell_member = {}
        """For a member's name, what becomes of its bytes before they are signed."""

    @property
    def seal(self):
        return self.events[-1].body

    @property
    def id(self):
        return digest(b"\0" + canonical(self.events[0].header))

    def all(self, kind, **members):
        """The events of a type, such as `label.recorded`, whose bodies have those members."""
        of_kind = (event for event in self.events if event.header["type"] == f"{kind}/1" and event.body)
        return [event for event in of_kind if all(event.body.get(name) == value for name, value in members.items())]

    def first(self, kind, **members):
        return self.all(kind, **members)[0]

    def metric(self, table):
        """The body of the one that the seal lists."""
        return next(self.events[at].body for at in self.seal["tables"] if self.events[at].body["table"] == table)

    def rows(self, table):
        return self.tables[f"data/tables/{table}.csv"]

    def number_rows(self, table):
        for position, row in enumerate(self.rows(table)):
            row["cell"] = f"{row['cell'].partition('.')[0]}.{position}"

    def add(self, like, kind=None, is_seen=True, **members):
        """Records an event like another, just before the seal's tables. Those then claim to have seen it."""
        at = min(self.seal["tables"])
        header = self.events[at - 1].header | {"type": kind or like.header["type"], "scope": like.header["scope"]}
        body = deepcopy(like.body) if kind is None else {name: like.body[name] for name in ("actor", "salt")}
        body = {name: value for name, value in (body | members).items() if value is not None}
        for event in self.events[at:]:
            event.index += 1
            if is_seen and event.body and "cells" in event.body:
                event.body["size"] = at + 1
        self.events.insert(at, Event(at, header, body))
        self.seal["tables"] = [index + 1 for index in self.seal["tables"]]
        for row in (row for rows in self.tables.values() for row in rows):
            metric, _, position = row["cell"].partition(".")
            row["cell"] = f"{int(metric) + 1}.{position}"
        return self.events[at]

    def blob(self, name):
        return next(blob for blob in self.blobs if blob.name == name)

    def text(self, event, role="text"):
        """Of a blob that is in one piece."""
        return zlib.decompress(self.blob(event.body["blobs"][role]).data).decode()

    def store(self, text):
        """Returns its name."""
        name = digest(text.encode())
        if not self.seal["withheld"] and all(blob.name != name for blob in self.blobs):
            self.blobs.append(Blob(name, b"Z", zlib.compress(text.encode())))
        return name

    def rewrite(self, event, text, role="text"):
        """Gives an event another text. The old one goes, unless another event names it."""
        old, event.body["blobs"][role] = event.body["blobs"][role], self.store(text)
        if not any(old in each.body.get("blobs", {}).values() for each in self.events if each.body):
            self.blobs = [blob for blob in self.blobs if blob.name != old]

    def files(self):
        """Every member, signed as it stands now."""
        leaves = []
        lines = [self._line(event, leaves) for event in self.events[:-1]]
        files = {
            **self.documents,
            **{name: _csv(rows) for name, rows in self.tables.items()},
            EVENTS: b"".join(b"%s\t%s\t%s\n" % (header, body, b64encode(note)) for header, body, note in lines),
            BLOBS: b"".join(bytes.fromhex(b.name) + b.codec + len(b.data).to_bytes(4) + b.data for b in self.blobs),
        }
        files |= {name: spell(files[name]) for name, spell in self.spell_member.items()}
        self.seal["members"] = {name: digest(data) for name, data in files.items()}
        header, body, note = self._line(self.events[-1], leaves)
        return with_manifests(files | {SEAL: b"%s\t%s\t\n" % (header, body), CHECKPOINT: note})

    def entries(self):
        return entries_of(self.files())

    def zip(self):
        return zip_of(self.entries())

    def _line(self, event, leaves):
        """Its header, body and checkpoint. Its leaf is added to the `leaves`."""
        body = b"" if event.body is None else event.spell_body(event.body)
        derived = {"index": event.index} | ({"body_sha256": digest(body)} if body else {})
        header = event.spell_header(event.header | derived)
        leaves.append(sha256(b"\0" + header).digest())
        note = ""
        if event.signers:
            text = event.spell_note(f"{self.origin}\n{len(leaves)}\n{b64encode(root_of(leaves)).decode()}\n")
            note = f"{text}\n{''.join(key.line(text) for key in event.signers)}"
        return header, body if event.is_here else b"", note.encode()


def with_manifests(files):
    """Anyone can make these anew."""
    files = {name: data for name, data in files.items() if name not in (MANIFEST, TAG_MANIFEST)}
    for manifest, is_payload in ((MANIFEST, True), (TAG_MANIFEST, False)):
        names = sorted(name for name in files if name.startswith("data/") == is_payload)
        files[manifest] = "".join(f"{digest(files[name])}  {name}\n" for name in names).encode()
    return files


def entries_of(files):
    return [Entry(f"evidence/{name}", data) for name, data in files.items()]


def _event(line, keys):
    header, body, note = line.split(b"\t")
    header = json.loads(header)
    return Event(header["index"], header, json.loads(body) if body else None, _signers(b64decode(note), keys))


def _signers(note, keys):
    ids = [b64decode(line.split(b" ")[2])[:4] for line in note.partition(b"\n\n")[2].split(b"\n")[:-1]]
    return [key for id_ in ids for key in keys if key.id == id_]


def _blobs(data):
    while data:
        end = 37 + int.from_bytes(data[33:37])
        yield Blob(data[:32].hex(), data[32:33], data[37:end])
        data = data[end:]


def _csv(rows):
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()
