"""Who may sign a ledger, at each point of its history."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from sbl_ledger.proof.notes import Checkpoint, NoteError, VerifierKey


@dataclass(frozen=True)
class Authority:
    """`keys` may sign anything. `writers` may sign anything but a change of keys."""

    origin: str
    keys: tuple[VerifierKey, ...]
    writers: tuple[VerifierKey, ...] = ()

    @classmethod
    def parse(cls, origin: str, keys: Iterable[str], writers: Iterable[str] = ()) -> Self:
        authority = cls(origin, tuple(map(VerifierKey.parse, keys)), tuple(map(VerifierKey.parse, writers)))
        # Else a ledger could adopt the key of someone who merely countersigned it.
        if any(key.name != origin for key in authority.everyone):
            raise NoteError("it names a key whose name is not the ledger's origin")
        return authority

    @property
    def everyone(self) -> tuple[VerifierKey, ...]:
        return self.keys + self.writers

    def check(self, checkpoint: Checkpoint, successor: "Authority | None" = None) -> set[VerifierKey]:
        """Returns the keys that vouch for a checkpoint, or raises NoteError.

        `successor` is the authority that the checkpoint's last event installs, if it installs one.
        """
        if checkpoint.origin != self.origin:
            raise NoteError(f"its origin is {checkpoint.origin}, not {self.origin}")
        signers = checkpoint.signers(self.keys if successor else self.everyone)
        if not signers:
            raise NoteError("no key that the ledger had authorised signed it")
        return signers | (checkpoint.signers(successor.everyone) if successor else set())
