"""A reader of docs/format.md, which shares no code with the package, accepts a ledger."""

import json
from base64 import b64decode
from hashlib import sha256

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from sbl_ledger.domain.events import TYPES
from tests.support import ROOT
from tests.support.naive import blob


def root(leaves):
    if len(leaves) == 1:
        return leaves[0]
    k = 1 << (len(leaves) - 1).bit_length() - 1
    return sha256(b"\1" + root(leaves[:k]) + root(leaves[k:])).digest()


def test_the_demo_follows_the_specification(demo):
    sbl = demo
    with sbl.sql() as database:
        rows = database.execute("SELECT state FROM events ORDER BY originator_version").fetchall()
        stored = {name: rest for name, *rest in database.execute("SELECT name, codec, data FROM blobs")}
    name, key_id, key = (sbl.folder / "public.key").read_text().strip().split("+", 2)
    assert sha256(name.encode() + b"\n" + b64decode(key)).hexdigest()[:8] == key_id
    assert {codec for codec, _ in stored.values()} == {"zlib", "parts"}
    leaves = []
    for index, (state,) in enumerate(rows):
        header, body, nodes, note = state.split(b"\n", 3)
        for data in (header, body):
            assert (
                json.dumps(json.loads(data), sort_keys=True, separators=(",", ":"), ensure_ascii=False) == data.decode()
            )
        assert json.loads(header).keys() == {"v", "index", "type", "scope", "time", "body_sha256"}
        assert (json.loads(header)["index"], json.loads(header)["body_sha256"]) == (index, sha256(body).hexdigest())
        for digest in json.loads(body).get("blobs", {}).values():
            assert sha256(blob(stored, bytes.fromhex(digest))).hexdigest() == digest
        leaves.append(sha256(b"\0" + header).digest())
        subtrees = [root(leaves[-(2**k) :]) for k in range(4, 20) if len(leaves) % 2**k == 0]
        assert nodes.decode() == (leaves[-1][:4] + b"".join(subtrees)).hex()
        if note or index == len(rows) - 1:
            text, line = note.decode().split("\n\n")
            origin, size, signed_root = text.split("\n")
            assert (origin, int(size), b64decode(signed_root)) == (name, index + 1, root(leaves))
            Ed25519PublicKey.from_public_bytes(b64decode(key)[1:]).verify(
                b64decode(line.split()[2])[4:], f"{text}\n".encode()
            )


def test_the_specification_lists_every_member_of_every_type():
    lines = (ROOT / "docs" / "events.md").read_text(encoding="utf-8").splitlines()
    for name, kind in TYPES.items():
        line = next(line for line in lines if line.startswith(f"| `{name}`"))
        assert [member for member in kind.model_fields if member != "blobs" and f"`{member}" not in line] == []
