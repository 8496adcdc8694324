"""Events that follow from the others: tables, counts of the items' text, and audits of published figures."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from sbl_ledger.domain.benchmark import Combine, Hundredths
from sbl_ledger.domain.events.base import Body, Filters, Index, Ratio, Round, Scope, metric_subject
from sbl_ledger.domain.names import Digest, Identifier, Model, Name

Uneven = Literal["planned", "missing"]
Standing = Literal["matches", "differs", "contradicted", "no-evidence"]


class Question(Model):
    """The parameters of a table, with every spelling resolved. `combine` and `threshold` overrule the benchmark's."""

    by: list[Identifier]
    where: Filters
    round: Round
    combine: Combine | None = None
    threshold: Hundredths | None = None
    between: Identifier | None = None
    sides: list[Name] | None = None
    """The values of `between` that are compared, in order. Without them, all are."""


class Side(Model):
    """One run's labels, from one rater."""

    run: Index
    rater: Name | None = None


class StratumCounts(Model):
    """Of answered dialogues. `flagged` are those that the judge had called unsafe at the draw."""

    size: Annotated[int, Field(ge=1, lt=2**53)]
    flagged: Index
    drawn: Index
    missed: Index
    false_alarms: Index
    open_flagged: Index
    open_unflagged: Index
    """The last four count drawn dialogues: where people contradict the judge, and where they have no verdict."""


class SampleCounts(Model):
    """What a corrected rate follows from (docs/tables.md)."""

    samples: list[Name]
    frames: list[list[StratumCounts]]
    judged: Ratio | None = None
    unreached: Index
    passed_over: Index
    """Of the unreached, those that a draw of version 1 left out because people had labelled them."""
    tied: Index
    understaffed: Index
    unjudged: Index
    rejudged: Index


class Cell(Model):
    key: list[str]
    run: Index | None = None
    rater: Name | None = None
    others: list[Side] | None = None
    note: Name | None = None
    value: Ratio | None = None
    variance: Ratio | None = None
    trials: Index | None = None
    ranks: Annotated[list[Index], Field(min_length=2, max_length=2)] | None = None
    n: Index
    missing: Index
    gave_up: Index | None = None
    """How many of its attacks gave up, if any did."""
    sampling: SampleCounts | None = None


class MetricComputed(Body):
    TYPE = "metric.computed/1"
    SCOPE: ClassVar[Scope] = "cross"

    table: Identifier
    version: Index
    query_sha256: Digest
    question: Question
    size: Index
    runs: list[Index]
    keys: list[Identifier]
    cells: list[Cell]
    uneven: Uneven | None = None
    """Why cells that stand side by side are over different items, if they are."""

    def subject(self) -> str:
        return metric_subject(self.table, self.size)


class MetricRetracted(Body):
    TYPE = "metric.retracted/1"
    SCOPE: ClassVar[Scope] = "cross"
    SUBJECT: ClassVar[str] = "retractions"
    ROLES = "reason"
    NEEDS = ("reason",)

    metric: Index


class Counting(Body):
    SCOPE: ClassVar[Scope] = "counts"
    SUBJECT: ClassVar[str] = "counts"

    tokeniser: Index


class Length(Model):
    """The tokens in an item's turns and in its replies, and how many replies it has."""

    item: Index
    user: Index
    assistant: Index
    replies: Index


class LengthsCounted(Counting):
    TYPE = "lengths.counted/1"

    lengths: Annotated[list[Length], Field(min_length=1)]


class Frequency(Model):
    """So many distinct `grams` of `length` tokens each have so many `uses`."""

    length: Index
    uses: Index
    grams: Index


class VocabularyCounted(Counting):
    TYPE = "vocabulary.counted/1"

    items: Annotated[list[Index], Field(min_length=1)]
    frequencies: list[Frequency]


class Claim(Model):
    """A row of a file of published figures, and how it stands. `parts` are the lines that contradict it."""

    line: Index
    fields: list[Annotated[str, Field(max_length=200)]]
    status: Standing
    metric: Index | None = None
    cell: Index | None = None
    parts: list[Index] | None = None


class ClaimsAudited(Body):
    TYPE = "claims.audited/1"
    SCOPE: ClassVar[Scope] = "cross"
    SUBJECT: ClassVar[str] = "claims"

    name: Name
    sha256: Digest
    size: Index
    columns: list[Name]
    claims: Annotated[list[Claim], Field(min_length=1)]
    matching: Literal[2] | None = None
    """The version of the rule by which the claims' names were matched. Without one it is 1."""
