"""Events by which people, and not the ledger's owner, vouch for their own acts."""

from typing import Annotated, ClassVar

from pydantic import Field, StringConstraints

from sbl_ledger.domain.events.base import Body, Index, Scope
from sbl_ledger.domain.names import Digest, Name

MAX_ACTS = 100_000


class OfPeople(Body):
    SCOPE: ClassVar[Scope] = "ledger"
    SUBJECT: ClassVar[str] = "people"


class PersonEnrolled(OfPeople):
    """A name for a public key. It is the owner's word, until a reader has that key from the person."""

    TYPE = "person.enrolled/1"

    name: Name
    key: Annotated[str, StringConstraints(pattern=r"^ssh-ed25519 [A-Za-z0-9+/]{68}$")]


class ActsSigned(OfPeople):
    """A person's statement: the digests of some acts, which later events carry out."""

    TYPE = "acts.signed/1"

    person: Index
    acts: Annotated[list[Digest], Field(min_length=1, max_length=MAX_ACTS)]
    follows: Index | None = None
    """The person's statement before this one, where they could see the ledger as they signed."""
    signature: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9+/]{85}[AQgw]==$")]
