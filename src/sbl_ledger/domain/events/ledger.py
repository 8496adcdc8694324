"""Events about the ledger itself."""

from typing import Annotated

from pydantic import Field

from sbl_ledger.domain.benchmark import Benchmark
from sbl_ledger.domain.events.base import FORMAT, Body, Duplicates, FileKind, Index, file_subject
from sbl_ledger.domain.names import Digest, Name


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
