"""Events about the ledger itself."""

from typing import Annotated

from pydantic import Field

from sbl_ledger.domain.benchmark import Benchmark
from sbl_ledger.domain.events.base import FORMAT, Body, Duplicates, FileKind, Filters, Index, file_subject
from sbl_ledger.domain.names import Digest, Model, Name


class LedgerCreated(Body):
    TYPE, SCOPE, SUBJECT = "ledger.created/1", "ledger", "ledger"

    format: Annotated[int, Field(ge=FORMAT, le=FORMAT)]
    origin: Name
    key: str
    benchmark: Benchmark


class KeysChanged(Body):
    TYPE, SCOPE, SUBJECT = "keys.changed/1", "ledger", "ledger"

    keys: Annotated[list[str], Field(min_length=1)]
    writers: list[str] = []


class FileImported(Body):
    TYPE, SCOPE = "file.imported/1", "ledger"

    kind: FileKind
    name: Name
    sha256: Digest
    bytes: Index
    duplicates: Duplicates | None = None

    def subject(self) -> str:
        return file_subject(self.sha256)


class CheckpointTimestamped(Body):
    TYPE, SCOPE, SUBJECT = "checkpoint.timestamped/1", "ledger", "timestamps"
    ROLES, NEEDS = "reply", ("reply",)

    size: Index


class BundleExported(Body):
    """A bundle's last event. `members` has the hash of every file in it that does not follow from this event."""

    TYPE, SCOPE, SUBJECT = "bundle.exported/1", "ledger", "exports"

    where: Filters
    left_out: list[Index]
    withheld: bool
    tables: list[Index]
    members: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9._/-]{1,200}$")], Digest]


class ErasedText(Model):
    event: Index
    role: Name
    sha256: Digest


class TextErased(Body):
    """Texts that events of one scope name, and that the ledger no longer holds."""

    TYPE, SUBJECT = "text.erased/1", "erasures"
    ROLES, NEEDS = "reason", ("reason",)

    within: Annotated[str, Field(max_length=64, pattern=r"^[a-z0-9:]+$")]
    texts: Annotated[list[ErasedText], Field(min_length=1)]

    def scope(self, index: int) -> str:
        return self.within
