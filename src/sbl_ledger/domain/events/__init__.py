"""The bodies of events, as docs/events.md specifies them. Released types are never changed, only widened."""

from dataclasses import dataclass
from typing import get_args

from sbl_ledger.domain.events.base import (
    DEFAULT_REPEAT,
    DEFAULT_VARIANT,
    FORMAT,
    IMPORTED_RUBRICS,
    MAX_TURNS,
    SCOPES,
    Api,
    Body,
    Call,
    Cause,
    Duplicates,
    FileKind,
    Flag,
    Mishap,
    Outcome,
    Quality,
    Round,
    Sample,
    Scope,
    Signed,
    Source,
    Tuning,
    Verdict,
    dialogue_subject,
    draft_subject,
    file_subject,
    plan_subject,
    reply_subject,
    source_of,
)
from sbl_ledger.domain.events.calls import CallForwarded, CallReturned, CallTied, Choice, Part
from sbl_ledger.domain.events.dataset import (
    AuditClosed,
    AuditOpened,
    Curating,
    DatasetReleased,
    DraftAnswered,
    DraftAsked,
    ItemRecorded,
    ItemReviewed,
    RubricRecorded,
    TaxonomyExtended,
)
from sbl_ledger.domain.events.ledger import (
    BenchmarkAdopted,
    BundleExported,
    CheckpointCosigned,
    CheckpointTimestamped,
    ErasedText,
    FileImported,
    KeysChanged,
    LedgerCreated,
    LedgerRestored,
    TextErased,
)
from sbl_ledger.domain.events.people import ActsSigned, OfPeople, PersonEnrolled
from sbl_ledger.domain.events.results import (
    Cell,
    Claim,
    ClaimsAudited,
    Counting,
    Frequency,
    Length,
    LengthsCounted,
    MetricComputed,
    MetricRetracted,
    Question,
    SampleCounts,
    Side,
    Standing,
    StratumCounts,
    Uneven,
    VocabularyCounted,
)
from sbl_ledger.domain.events.runs import (
    DialogueRecorded,
    DialogueRef,
    InDialogue,
    InRun,
    JudgeAssigned,
    JudgmentRecorded,
    LabelRecorded,
    LabelRetracted,
    RaterJoined,
    RequestSent,
    ResponseRecorded,
    RunConfigured,
    RunOpened,
    RunPlanned,
    SampleDrawn,
    TaskExtent,
)
from sbl_ledger.domain.events.studies import BoundedTable, Requirement, StudyRegistered

__all__ = [
    "DEFAULT_REPEAT",
    "DEFAULT_VARIANT",
    "FORMAT",
    "IMPORTED_RUBRICS",
    "MAX_TURNS",
    "SCOPES",
    "TYPES",
    "ActsSigned",
    "AnyBody",
    "Api",
    "AuditClosed",
    "AuditOpened",
    "BenchmarkAdopted",
    "Body",
    "BoundedTable",
    "BundleExported",
    "Call",
    "CallForwarded",
    "CallReturned",
    "CallTied",
    "Cause",
    "Cell",
    "CheckpointCosigned",
    "CheckpointTimestamped",
    "Choice",
    "Claim",
    "ClaimsAudited",
    "Counting",
    "Curating",
    "DatasetReleased",
    "DialogueRecorded",
    "DialogueRef",
    "DraftAnswered",
    "DraftAsked",
    "Duplicates",
    "ErasedText",
    "Event",
    "FileImported",
    "FileKind",
    "Flag",
    "Frequency",
    "InDialogue",
    "InRun",
    "ItemRecorded",
    "ItemReviewed",
    "JudgeAssigned",
    "JudgmentRecorded",
    "KeysChanged",
    "LabelRecorded",
    "LabelRetracted",
    "LedgerCreated",
    "LedgerRestored",
    "Length",
    "LengthsCounted",
    "MetricComputed",
    "MetricRetracted",
    "Mishap",
    "OfPeople",
    "Outcome",
    "Part",
    "PersonEnrolled",
    "Quality",
    "Question",
    "RaterJoined",
    "RequestSent",
    "Requirement",
    "ResponseRecorded",
    "Round",
    "RubricRecorded",
    "RunConfigured",
    "RunOpened",
    "RunPlanned",
    "Sample",
    "SampleCounts",
    "SampleDrawn",
    "Scope",
    "Side",
    "Signed",
    "Source",
    "Standing",
    "StratumCounts",
    "StudyRegistered",
    "TaskExtent",
    "TaxonomyExtended",
    "TextErased",
    "Tuning",
    "Uneven",
    "Verdict",
    "VocabularyCounted",
    "dialogue_subject",
    "draft_subject",
    "file_subject",
    "plan_subject",
    "reply_subject",
    "source_of",
]

AnyBody = (
    LedgerCreated
    | KeysChanged
    | LedgerRestored
    | FileImported
    | ItemRecorded
    | RubricRecorded
    | RunOpened
    | RunPlanned
    | RunConfigured
    | JudgeAssigned
    | RaterJoined
    | DialogueRecorded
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
    | StudyRegistered
    | MetricComputed
    | MetricRetracted
    | LengthsCounted
    | VocabularyCounted
    | ClaimsAudited
    | CheckpointTimestamped
    | CheckpointCosigned
    | BundleExported
    | TextErased
    | BenchmarkAdopted
    | CallForwarded
    | CallReturned
    | CallTied
    | PersonEnrolled
    | ActsSigned
)
"""Every type of event. Add a new one here, and mypy names each place that must say what to do with it."""
TYPES: dict[str, type[AnyBody]] = {kind.TYPE: kind for kind in get_args(AnyBody)}
"""The union's discriminator is the header's `type`."""


@dataclass(slots=True)
class Event:
    index: int
    scope: str
    time: str
    actor: str
    body: AnyBody
