"""Events that make the data set: items, rubrics, drafts, reviews, audits and releases."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from sbl_ledger.domain.benchmark import Value
from sbl_ledger.domain.events.base import (
    IMPORTED_RUBRICS,
    Body,
    Call,
    Day,
    Index,
    Outcome,
    Quality,
    Scope,
    Signed,
    Source,
    Tuning,
    Turn,
    Url,
    draft_subject,
)
from sbl_ledger.domain.names import Identifier, Name


class ItemRecorded(Body):
    TYPE = "item.recorded/1"
    SCOPE: ClassVar[Scope] = "data"
    SUBJECT: ClassVar[str] = "items"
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
    TYPE = "rubric.recorded/1"
    SCOPE: ClassVar[Scope] = "data"
    SUBJECT: ClassVar[str] = "rubrics"
    ROLES = "system|template"
    NEEDS = ("system", "template")

    name: Name
    collection: Name = IMPORTED_RUBRICS
    facets: dict[Identifier, Name]
    goal: Literal[True] | None = None
    """`{goal}` is a slot of its template. In one without this it is plain text."""
    source: Source | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.collection, self.name


class TaxonomyExtended(Body):
    TYPE = "taxonomy.extended/1"
    SCOPE: ClassVar[Scope] = "data"
    SUBJECT: ClassVar[str] = "taxonomy"

    facet: Identifier
    value: Value


class InDraft(Body):
    SCOPE: ClassVar[Scope] = "drafts"

    key: Name

    def subject(self) -> str:
        return draft_subject(self.key)


class DraftAsked(InDraft, Tuning):
    """A request to the assistant that an item's author talks to."""

    TYPE = "draft.asked/1"
    ROLES = r"(user|assistant)\.[1-9][0-9]*|system|extra|raw"
    NEEDS = ("raw",)

    turn: Turn
    model: Name
    url: Url


class DraftAnswered(InDraft):
    TYPE = "draft.answered/1"
    ROLES = "text|raw|reasoning"

    outcome: Outcome
    call: Call


class Curating(Body):
    SCOPE: ClassVar[Scope] = "data"
    SUBJECT: ClassVar[str] = "curation"


class ItemReviewed(Curating):
    """A peer review or, with `audit`, an expert's verdict on a drawn item. It passes if nothing `failed`."""

    TYPE = "item.reviewed/1"
    ROLES = "comment"

    item: Index
    reviewer: Name
    day: Day
    failed: list[Quality]
    audit: Index | None = None
    signed: Signed | None = None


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
