"""Proofs that stand alone, as text: C2SP's tlog-proof for inclusion, and its tlog-witness request for consistency."""

import re
from dataclasses import dataclass

from sbl_ledger.proof import merkle
from sbl_ledger.proof.notes import Checkpoint, NoteError, base64, unbase64

_INCLUSION = "c2sp.org/tlog-proof@v1"
_HEAD = re.compile(rf"(?:{_INCLUSION}\nextra (\S+)\nindex|old) (0|[1-9][0-9]{{0,17}})((?:\n\S+){{0,64}})")


@dataclass(frozen=True)
class Inclusion:
    index: int
    header: bytes
    body: bytes
    path: list[bytes]
    checkpoint: Checkpoint

    def text(self) -> bytes:
        extra = base64(self.header + b"\n" + self.body)
        return _text([_INCLUSION, f"extra {extra}", f"index {self.index}"], self.path, self.checkpoint)

    def check(self) -> None:
        """Raises ProofError. Who signed the checkpoint is for the caller to check."""
        leaf = merkle.leaf_hash(self.header)
        merkle.verify_inclusion(self.index, self.checkpoint.size, leaf, self.path, self.checkpoint.root)


@dataclass(frozen=True)
class Consistency:
    old_size: int
    path: list[bytes]
    checkpoint: Checkpoint

    def text(self) -> bytes:
        return _text([f"old {self.old_size}"], self.path, self.checkpoint)

    def check(self, old: Checkpoint) -> None:
        """Raises ProofError unless the checkpoint extends `old`."""
        if (old.origin, old.size) != (self.checkpoint.origin, self.old_size):
            raise merkle.ProofError(f"it starts from size {self.old_size}, not from size {old.size} of {old.origin}")
        merkle.verify_consistency(old.size, self.checkpoint.size, self.path, old.root, self.checkpoint.root)


def _text(head: list[str], path: list[bytes], checkpoint: Checkpoint) -> bytes:
    return "\n".join([*head, *map(base64, path), "", ""]).encode() + checkpoint.note()


def parse_proof(text: str) -> Inclusion | Consistency:
    head, _, note = text.partition("\n\n")
    if not (match := _HEAD.fullmatch(head)):
        raise NoteError(f"it starts with neither `{_INCLUSION}` and its two lines, nor `old SIZE`")
    path, checkpoint = list(map(unbase64, match[3].split())), Checkpoint.parse(note.encode(errors="replace"))
    if match[1] is None:
        return Consistency(int(match[2]), path, checkpoint)
    header, _, body = unbase64(match[1]).partition(b"\n")
    return Inclusion(int(match[2]), header, body, path, checkpoint)
