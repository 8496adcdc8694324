"""Events about the ledger itself, and the tables that it records."""

from typing import Annotated

from pydantic import Field

from sbl_ledger.domain.benchmark import Benchmark
from sbl_ledger.domain.events.base import (
    FORMAT,
    Body,
    Duplicates,
    FileKind,
    Filters,
    Index,
    Ratio,
    Round,
    file_subject,
    metric_subject,
)
from sbl_ledger.domain.names import Digest, Identifier, Model, Name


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


class Question(Model):
    """The parameters of a table, with every default and spelling resolved."""

    by: list[Identifier]
    where: Filters
    round: Round


class Cell(Model):
    key: list[str]
    run: Index | None = None
    rater: Name | None = None
    note: Name | None = None
    value: Ratio | None = None
    variance: Ratio | None = None
    n: Index
    missing: Index


class MetricComputed(Body):
    TYPE, SCOPE = "metric.computed/1", "cross"

    table: Identifier
    version: Index
    query_sha256: Digest
    question: Question
    size: Index
    runs: list[Index]
    keys: list[Identifier]
    cells: list[Cell]

    def subject(self) -> str:
        return metric_subject(self.table, self.size)


class MetricRetracted(Body):
    TYPE, SCOPE, SUBJECT = "metric.retracted/1", "cross", "retractions"
    ROLES, NEEDS = "reason", ("reason",)

    metric: Index
