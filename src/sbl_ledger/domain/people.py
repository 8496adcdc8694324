"""Who is enrolled, and what each has signed."""

from collections.abc import Collection
from dataclasses import dataclass, field

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.names import alike
from sbl_ledger.proof.signers import SignerKey


@dataclass(frozen=True)
class Known:
    """What a reader got from a person by a route of its own: their key, and perhaps a file that they signed."""

    key: SignerKey
    given: str
    """As the reader gave it: the key's line, or a file's name."""
    acts: Collection[str] = ()
    """The digests of that file's acts."""
    sample: int | None = None
    """The one that they are on."""


@dataclass
class People:
    enrolled: dict[int, ev.PersonEnrolled] = field(default_factory=dict)
    statements: dict[int, ev.ActsSigned] = field(default_factory=dict)

    def with_key(self, key: str) -> int | None:
        return next((index for index, person in self.enrolled.items() if person.key == key), None)

    def named(self, name: str) -> list[int]:
        return [index for index, person in self.enrolled.items() if alike(person.name, name)]

    def statements_of(self, person: int) -> list[int]:
        return [index for index, statement in self.statements.items() if statement.person == person]

    def signer_of(self, signed: ev.Signed) -> int:
        return self.statements[signed.statement].person

    def digest_of(self, signed: ev.Signed) -> str:
        return self.statements[signed.statement].acts[signed.act]

    def latest(self, person: int, earlier: list[ev.Signed]) -> str:
        """When a person made the last of their acts among these. Empty if they made none."""
        return max((signed.time for signed in earlier if self.signer_of(signed) == person), default="")
