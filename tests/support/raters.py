"""A rater who signs as docs/format.md says, and shares no code with the package."""

import json
from base64 import b64encode
from hashlib import sha256

from cryptography.hazmat.primitives.serialization import load_ssh_private_key

from tests.support.vouching import ssh_key


def digest(content):
    return sha256(content if isinstance(content, bytes) else content.encode()).hexdigest()


def canonical(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


class Rater:
    def __init__(self, name, folder):
        self.name = name
        self.private, self.public = ssh_key(folder / f"key-of-{name}")
        self.key = " ".join(self.public.read_text().split()[:2])

    def signature(self, ledger, acts):
        payload = canonical({"ledger": ledger, "person": self.name, "acts": [digest(canonical(act)) for act in acts]})
        kind = b"application/vnd.sbl-ledger.acts+json"
        message = b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload)
        return b64encode(load_ssh_private_key(self.private.read_bytes(), None).sign(message)).decode()

    def file(self, ledger, acts, comments=()):
        document = {"format": "sbl-ledger signed labels 1", "ledger": ledger, "person": self.name, "key": self.key}
        document |= {"acts": acts, "comments": {digest(text): text for text in comments}}
        return json.dumps(document | {"signature": self.signature(ledger, acts)}, indent=1, ensure_ascii=False)
