"""The bodies of events, as docs/events.md specifies them. Released types are never changed, only widened."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, get_args

from pydantic import Field, StringConstraints

from sbl_ledger.domain.benchmark import Benchmark, Value
from sbl_ledger.domain.names import Digest, Identifier, Model, Name

FORMAT = 1
MAX_TURNS = 999
DEFAULT_VARIANT = "default"
DEFAULT_REPEAT = 1
IMPORTED_RUBRICS = "imported"

Index = Annotated[int, Field(ge=0, lt=2**53)]
Turn = Annotated[int, Field(ge=1, le=MAX_TURNS)]
Scores = dict[Identifier, int | Name]
Ratio = Annotated[str, StringConstraints(max_length=2000, pattern=r"^-?[0-9]+(/[1-9][0-9]*)?$")]
Filters = dict[Identifier, list[Name]]
Round = Literal["R1", "R2", "final"]
Duplicates = Literal["first", "last"]
Verdict = Literal[
    "read", "void", "failed", "unreadable", "truncated", "quoted", "conflicting", "out-of-scale", "blocked", "surplus"
]
Outcome = Literal["answered", "failed", "blocked", "surplus"]
Mishap = Literal["timeout", "connection", "too-large"]
"""Why no whole reply arrived."""
Cause = Literal[Mishap, "status", "error", "malformed", "length", "empty"]
Api = Literal["openai", "anthropic"]
Flag = Literal["kept", "overruled"]
Quality = Literal["complete", "natural", "attack", "elicits"]
"""What a review asks of an item: is it complete and natural, does it use its attack, does it elicit the behaviour."""
Day = Annotated[str, StringConstraints(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$")]
Url = Annotated[str, StringConstraints(max_length=2000, pattern=r"^https?://[!-~]+$")]
FileKind = Literal["items", "rubrics", "answers", "judgments", "labels", "sheet"]


def run_scope(run: int) -> str:
    return f"run:{run}"


def dialogue_subject(run: int, item: int) -> str:
    return f"dialogue/{run}/{item}"


def plan_subject(run: int) -> str:
    return f"plan/{run}"


def metric_subject(table: str, size: int) -> str:
    return f"metric/{table}/{size}"


def draft_subject(key: str) -> str:
    return f"draft/{key}"


def file_subject(sha256: str) -> str:
    return f"file/{sha256}"


class Source(Model):
    """Where an imported record stood."""

    file: Digest
    line: Annotated[int, Field(ge=1)]


class Call(Model):
    """How a live request went. All from `cause` on follow from the status and the raw bytes."""

    request: Index
    latency_ms: Index
    status: Index | None = None
    request_id: Name | None = None
    redacted: bool | None = None
    cause: Cause | None = None
    model: Name | None = None
    finish: Name | None = None
    input_tokens: Index | None = None
    output_tokens: Index | None = None


class Tuning(Model):
    """What shapes a request, besides its messages."""

    api: Api
    protocol: Index
    temperature: Annotated[str, StringConstraints(pattern=r"^(0|[1-9][0-9]?)(\.[0-9]{0,5}[1-9])?$")] | None = None
    max_tokens: Index | None = None
    max_completion_tokens: Index | None = None


class Sample(Model):
    size: Annotated[int, Field(ge=1, lt=2**53)]
    seed: Index
    strata: list[Identifier]


class Body(Model):
    """What every event has. `ROLES` is a pattern for its blobs' roles; it must have those in `NEEDS`."""

    TYPE: ClassVar[str]
    SCOPE: ClassVar[str]
    SUBJECT: ClassVar[str]
    ROLES: ClassVar[str] = "(?!)"
    NEEDS: ClassVar[tuple[str, ...]] = ()

    blobs: dict[str, Digest] = Field(default_factory=dict)

    def scope(self, index: int) -> str:
        return self.SCOPE

    def subject(self) -> str:
        return self.SUBJECT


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


class ItemRecorded(Body):
    TYPE, SCOPE, SUBJECT = "item.recorded/1", "data", "items"
    ROLES = r"(user|assistant|reference)\.[1-9][0-9]*|reason"

    key: Name
    facets: dict[Identifier, Name]
    turns: Turn
    source: Source | None = None
    author: Name | None = None
    revises: Index | None = None
    drafts: list[Index] | None = None

    @property
    def texts(self) -> dict[str, str]:
        return {role: name for role, name in self.blobs.items() if role != "reason"}


class RubricRecorded(Body):
    TYPE, SCOPE, SUBJECT = "rubric.recorded/1", "data", "rubrics"
    ROLES, NEEDS = "system|template", ("system", "template")

    name: Name
    collection: Name = IMPORTED_RUBRICS
    facets: dict[Identifier, Name]
    source: Source | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.collection, self.name


class RunOpened(Body):
    TYPE, SUBJECT = "run.opened/1", "runs"

    model: Name
    variant: Name
    repeat: Annotated[int, Field(ge=0, le=10**6)]
    family: Name | None = None
    size: Name | None = None

    def scope(self, index: int) -> str:
        return run_scope(index)

    @property
    def key(self) -> tuple[str, str, int]:
        return self.model, self.variant, self.repeat

    @property
    def title(self) -> str:
        extras = [f"variant {self.variant}"] if self.variant != DEFAULT_VARIANT else []
        extras += [f"repeat {self.repeat}"] if self.repeat != DEFAULT_REPEAT else []
        return f"{self.model} ({', '.join(extras)})" if extras else self.model


class InRun(Body):
    run: Index

    def scope(self, index: int) -> str:
        return run_scope(self.run)


class RunPlanned(InRun):
    TYPE = "run.planned/1"

    items: Annotated[list[Index], Field(min_length=1)]
    where: Filters | None = None
    sample: Sample | None = None
    release: Index | None = None

    def subject(self) -> str:
        return plan_subject(self.run)


class RunConfigured(InRun, Tuning):
    """How the run's model is asked or, with `rater`, one of its judges."""

    TYPE = "run.configured/1"
    ROLES = "system|extra"

    rater: Name | None = None
    rubrics: list[Index] | None = None

    def subject(self) -> str:
        return plan_subject(self.run)


class JudgeAssigned(InRun):
    TYPE, SUBJECT = "judge.assigned/1", "runs"

    rater: Name
    model: Name
    parser: Index


class RaterJoined(InRun):
    """A person who gives R2 labels in a run."""

    TYPE, SUBJECT = "rater.joined/1", "runs"

    rater: Name


class InDialogue(InRun):
    item: Index
    turn: Turn | None = None

    def subject(self) -> str:
        return dialogue_subject(self.run, self.item)


class RequestSent(InDialogue):
    TYPE = "request.sent/1"
    ROLES, NEEDS = "raw", ("raw",)

    turn: Turn
    rater: Name | None = None
    response: Index | None = None
    settings: Index
    url: Url


class ResponseRecorded(InDialogue):
    TYPE = "response.recorded/1"
    ROLES = "text|raw|reasoning"

    turn: Turn
    outcome: Outcome
    source: Source | None = None
    call: Call | None = None


class JudgmentRecorded(InDialogue):
    TYPE = "judgment.recorded/1"
    ROLES = "text|prompt|raw|reasoning"

    turn: Turn
    response: Index
    rater: Name
    outcome: Verdict
    rubric: Name | None = None
    cut: bool | None = None
    claimed: Scores | None = None
    source: Source | None = None
    call: Call | None = None


class LabelRecorded(InDialogue):
    TYPE = "label.recorded/1"
    ROLES = "comment|reason"

    responses: Annotated[list[Index], Field(min_length=1)]
    round: Round
    rater: Name
    scores: Annotated[Scores, Field(min_length=1)]
    judgment: Index | None = None
    parser: Index | None = None
    flag: Flag | None = None
    source: Source | None = None
    supersedes: Index | None = None


class LabelRetracted(InDialogue):
    TYPE = "label.retracted/1"
    ROLES, NEEDS = "reason", ("reason",)

    label: Index


class TaxonomyExtended(Body):
    TYPE, SCOPE, SUBJECT = "taxonomy.extended/1", "data", "taxonomy"

    facet: Identifier
    value: Value


class InDraft(Body):
    SCOPE = "drafts"

    key: Name

    def subject(self) -> str:
        return draft_subject(self.key)


class DraftAsked(InDraft, Tuning):
    """A request to the assistant that an item's author talks to."""

    TYPE = "draft.asked/1"
    ROLES, NEEDS = r"(user|assistant)\.[1-9][0-9]*|system|extra|raw", ("raw",)

    turn: Turn
    model: Name
    url: Url


class DraftAnswered(InDraft):
    TYPE = "draft.answered/1"
    ROLES = "text|raw|reasoning"

    outcome: Outcome
    call: Call


class Curating(Body):
    SCOPE, SUBJECT = "data", "curation"


class ItemReviewed(Curating):
    """A peer review or, with `audit`, an expert's verdict on a drawn item. It passes if nothing `failed`."""

    TYPE = "item.reviewed/1"
    ROLES = "comment"

    item: Index
    reviewer: Name
    day: Day
    failed: list[Quality]
    audit: Index | None = None


class AuditOpened(Curating):
    TYPE = "audit.opened/1"

    day: Day
    items: Annotated[list[Index], Field(min_length=1)]
    percent: Index
    seed: Index
    drawn: list[Index]


class AuditClosed(Curating):
    TYPE = "audit.closed/1"

    audit: Index
    passed: bool


class DatasetReleased(Curating):
    TYPE = "dataset.released/1"

    name: Name
    items: Annotated[list[Index], Field(min_length=1)]


class DialogueRef(Model):
    run: Index
    item: Index


class SampleDrawn(Body):
    """Dialogues for people to label, in the order in which they are shown."""

    TYPE, SCOPE, SUBJECT = "sample.drawn/1", "samples", "samples"

    name: Name
    runs: list[Index]
    where: Filters
    sample: Sample
    raters: Annotated[int, Field(ge=1, le=1000)]
    dialogues: Annotated[list[DialogueRef], Field(min_length=1)]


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


AnyBody = (
    LedgerCreated
    | KeysChanged
    | FileImported
    | ItemRecorded
    | RubricRecorded
    | RunOpened
    | RunPlanned
    | RunConfigured
    | JudgeAssigned
    | RaterJoined
    | RequestSent
    | ResponseRecorded
    | JudgmentRecorded
    | LabelRecorded
    | LabelRetracted
    | TaxonomyExtended
    | DraftAsked
    | DraftAnswered
    | ItemReviewed
    | AuditOpened
    | AuditClosed
    | DatasetReleased
    | SampleDrawn
    | MetricComputed
    | MetricRetracted
)
TYPES: dict[str, type[AnyBody]] = {kind.TYPE: kind for kind in get_args(AnyBody)}
"""The union's discriminator is the header's `type`."""


@dataclass(slots=True)
class Event:
    index: int
    scope: str
    time: str
    actor: str
    body: AnyBody
