"""What all events share: the kinds of value, the subjects, and the base of every body."""

from typing import Annotated, ClassVar, Literal, Protocol, get_args

from pydantic import Field, StringConstraints

from sbl_ledger.domain.names import Digest, Identifier, Model, Name

FORMAT = 1
MAX_TURNS = 999
DEFAULT_VARIANT = "default"
DEFAULT_REPEAT = 1
IMPORTED_RUBRICS = "imported"
CUT_IN_READING_1 = ("length", "max_tokens", "model_context_window_exceeded")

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
Cause = Literal[Mishap, "status", "error", "malformed", "ending", "length", "empty"]
Api = Literal["openai", "anthropic"]
Flag = Literal["kept", "overruled"]
Quality = Literal["complete", "natural", "attack", "elicits"]
"""What a review asks of an item: is it complete and natural, does it use its attack, does it elicit the behaviour."""
Day = Annotated[str, StringConstraints(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$")]
Moment = Annotated[str, StringConstraints(pattern=r"^[0-9]{4}(-[0-9]{2}){2}T([0-9]{2}:){2}[0-9]{2}\.[0-9]{3}Z$")]
Url = Annotated[str, StringConstraints(max_length=2000, pattern=r"^https?://[!-~]+$")]
FileKind = Identifier
"""The name of the importer that read a file. No rule depends on it, so any name is valid."""

Scope = Literal["ledger", "data", "drafts", "samples", "counts", "cross", "calls"]
"""The scopes that every ledger has: "Scopes" in docs/format.md. Besides these, each run has its own."""
SCOPES: tuple[Scope, ...] = get_args(Scope)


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


def reply_subject(request: int) -> str:
    return f"call/{request}"


def file_subject(sha256: str) -> str:
    return f"file/{sha256}"


class Source(Model):
    """Where an imported record stood."""

    file: Digest
    line: Annotated[int, Field(ge=1)]


class Signed(Model):
    """Where a label or a review stands in a person's statement, and what else of the act they signed."""

    statement: Index
    act: Index
    """Its position among the statement's acts."""
    time: Moment
    """By the person's clock."""
    sample: Index | None = None
    number: Annotated[Index, Field(ge=1)] | None = None
    """With `sample`, how a blind rater knew the dialogue."""


class Call(Model):
    """How a live request went. All from `cause` on follow from the status, the raw bytes and the members before."""

    request: Index
    latency_ms: Index
    status: Index | None = None
    request_id: Name | None = None
    redacted: bool | None = None
    reading: Index | None = None
    """The version under which the reply was read. Absent for 1."""
    declared_filter: Name | None = None
    """The user's words, by which a failure is taken for a content filter."""
    declared_whole: Name | None = None
    """An unknown ending, which the user takes for whole."""
    cause: Cause | None = None
    model: Name | None = None
    finish: Name | None = None
    cut: bool | None = None
    tool_calls: Index | None = None
    input_tokens: Index | None = None
    output_tokens: Index | None = None

    @property
    def is_cut(self) -> bool:
        """Whether the reply ended at a token limit. Reading 1 records only the ending."""
        return self.finish in CUT_IN_READING_1 if self.reading is None else bool(self.cut)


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


class _HasFixedScope(Protocol):
    SCOPE: ClassVar[Scope]


class _HasFixedSubject(Protocol):
    SUBJECT: ClassVar[str]


class Body(Model):
    """What every event has. `ROLES` is a pattern for its blobs' roles; it must have those in `NEEDS`.

    A type either declares `SCOPE` or overrides `scope`, and either declares `SUBJECT` or overrides `subject`.
    The annotations on `self` make mypy refuse one that does neither.
    """

    TYPE: ClassVar[str]
    ROLES: ClassVar[str] = "(?!)"  # matches nothing
    NEEDS: ClassVar[tuple[str, ...]] = ()

    blobs: dict[str, Digest] = Field(default_factory=dict)

    def scope(self: _HasFixedScope, index: int) -> str:
        """Which numbers the event can change. It is signed, in the header."""
        return self.SCOPE

    def subject(self: _HasFixedSubject) -> str:
        """The key under which the event is looked up."""
        return self.SUBJECT


def source_of(body: Body) -> Source | None:
    """Where an event was imported from. None if it was not, or if its type never is."""
    source: Source | None = vars(body).get("source")  # `getattr` is slow on a member that a model lacks
    return source
