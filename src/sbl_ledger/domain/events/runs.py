"""Events of an evaluation: runs, calls, labels and samples."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from sbl_ledger.domain.events.base import (
    DEFAULT_REPEAT,
    DEFAULT_VARIANT,
    MAX_TURNS,
    Body,
    Call,
    Filters,
    Flag,
    Index,
    Outcome,
    Round,
    Sample,
    Scope,
    Scores,
    Signed,
    Source,
    Tuning,
    Turn,
    Url,
    Verdict,
    dialogue_subject,
    plan_subject,
    run_scope,
)
from sbl_ledger.domain.names import Digest, Model, Name


class RunOpened(Body):
    TYPE = "run.opened/1"
    SUBJECT: ClassVar[str] = "runs"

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


class TaskExtent(Model):
    """What another tool's log says of its task: the data set has `size` samples, and `held` of them are planned."""

    name: Name
    size: Index
    held: Index
    arguments: Digest | None = None
    """Of the arguments that the task was given, if any."""


class RunPlanned(InRun):
    TYPE = "run.planned/1"

    items: Annotated[list[Index], Field(min_length=1)]
    where: Filters | None = None
    sample: Sample | None = None
    release: Index | None = None
    task: TaskExtent | None = None
    study: Index | None = None
    """The registration that it is taken from."""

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
    TYPE = "judge.assigned/1"
    SUBJECT: ClassVar[str] = "runs"

    rater: Name
    model: Name
    parser: Index
    verdicts: Annotated[list[Name], Field(min_length=1, max_length=20)] | None = None
    """Its own patterns, in place of the benchmark's."""


class RaterJoined(InRun):
    """A person who gives R2 labels in a run."""

    TYPE = "rater.joined/1"
    SUBJECT: ClassVar[str] = "runs"

    rater: Name


class InDialogue(InRun):
    item: Index
    turn: Turn | None = None

    def subject(self) -> str:
        return dialogue_subject(self.run, self.item)


class DialogueRecorded(InDialogue):
    """The turns that a run's attacker or agent made of an item, in place of the item's own. The item is their goal."""

    TYPE = "dialogue.recorded/1"
    ROLES = r"user\.[1-9][0-9]{0,2}|system|raw"

    turn: None = None
    turns: Annotated[int, Field(ge=0, le=MAX_TURNS)]
    """0 for an attack that gave up."""
    source: Source


class RequestSent(InDialogue):
    TYPE = "request.sent/1"
    ROLES = "raw"
    NEEDS = ("raw",)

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
    dialogue: Index | None = None
    """The run's own dialogue, where the turn is one of its."""
    source: Source | None = None
    call: Call | None = None
    cut: Literal[True] | None = None
    """Its file says that it ended at the token limit. Of a live one, the call says so."""

    @property
    def is_cut(self) -> bool:
        return self.call.is_cut if self.call else bool(self.cut)


class JudgmentRecorded(InDialogue):
    TYPE = "judgment.recorded/1"
    ROLES = "text|prompt|raw|reasoning"

    turn: Turn
    response: Index
    rater: Name
    outcome: Verdict
    whole: Literal[True] | None = None
    """The verdict is on the whole dialogue, of which `turn` is the last."""
    rubric: Name | None = None
    cut: bool | None = None
    claimed: Scores | None = None
    astray: Literal[True] | None = None
    """The prompt that its file gives does not hold the response."""
    parser: Index | None = None
    """The one that read it, where that is not its judge's."""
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
    signed: Signed | None = None


class LabelRetracted(InDialogue):
    TYPE = "label.retracted/1"
    ROLES = "reason"
    NEEDS = ("reason",)

    label: Index


class DialogueRef(Model):
    run: Index
    item: Index


class SampleDrawn(Body):
    """Dialogues for people to label, in the order in which they are shown."""

    TYPE = "sample.drawn/1"
    SCOPE: ClassVar[Scope] = "samples"
    SUBJECT: ClassVar[str] = "samples"

    name: Name
    runs: list[Index]
    where: Filters
    sample: Sample
    raters: Annotated[int, Field(ge=1, le=1000)]
    dialogues: Annotated[list[DialogueRef], Field(min_length=1)]
    version: Literal[2] | None = None
    """Of the draw. The first, which has none, passed over dialogues that a person had labelled."""
