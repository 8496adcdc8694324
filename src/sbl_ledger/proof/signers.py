"""A person's Ed25519 public key, as OpenSSH writes it."""

import re
from dataclasses import dataclass
from hashlib import sha256
from typing import Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from sbl_ledger.proof.notes import NoteError, base64, unbase64

_LINE = re.compile(r"ssh-ed25519[ \t]+(\S+)(?:[ \t][^\n]*)?")
_PREFIX = b"\0\0\0\x0bssh-ed25519\0\0\0\x20"
"""The key's type and the length of what follows, in the wire form of RFC 8709."""


@dataclass(frozen=True)
class SignerKey:
    public: bytes

    @classmethod
    def parse(cls, line: str) -> Self:
        """The line of a .pub file. Its comment, if it has one, is dropped."""
        match = _LINE.fullmatch(line)
        if not match:
            raise NoteError("it is not one line that starts with `ssh-ed25519`")
        wire = unbase64(match[1])
        if not wire.startswith(_PREFIX) or len(wire) != len(_PREFIX) + 32:
            raise NoteError("it is cut off or damaged")
        return cls(wire.removeprefix(_PREFIX))

    @classmethod
    def of(cls, private: Ed25519PrivateKey) -> Self:
        return cls(private.public_key().public_bytes_raw())

    def __str__(self) -> str:
        return f"ssh-ed25519 {base64(_PREFIX + self.public)}"

    @property
    def fingerprint(self) -> str:
        """As `ssh-keygen -l` prints it."""
        return "SHA256:" + base64(sha256(_PREFIX + self.public).digest()).rstrip("=")

    def has_signed(self, message: bytes, signature: bytes) -> bool:
        try:
            Ed25519PublicKey.from_public_bytes(self.public).verify(signature, message)
        except InvalidSignature:
            return False
        return True
