"""The event of a study: what will be done, and which result will count as a pass."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, StringConstraints

from sbl_ledger.domain.benchmark import Combine, Hundredths
from sbl_ledger.domain.events.base import Body, Filters, Index, Round, Sample, Scope, Tuning
from sbl_ledger.domain.names import Digest, Identifier, Model, Name

MAX_MODELS = 200
MAX_REPEATS = 100
MAX_REQUIREMENTS = 200

BoundedTable = Literal["asr", "scores", "rates", "corrected"]
"""The tables of which it is known how far missing dialogues could move a cell."""
Limit = Annotated[str, StringConstraints(pattern=r"^-?(0|[1-9][0-9]{0,3})(\.[0-9]{0,19}[1-9])?$")]


class Requirement(Model):
    """A pass rule. It has one of the two limits, and each cell that it matches must keep to that."""

    table: BoundedTable
    where: Filters
    by: list[Identifier]
    round: Round | None = None
    combine: Combine | None = None
    threshold: Hundredths | None = None
    at_most: Limit | None = None
    at_least: Limit | None = None
    confident: bool


class StudyRegistered(Body):
    """What is absent is left open. Only `where`, `sample` and `release` are absent where there are none."""

    TYPE = "study.registered/1"
    SCOPE: ClassVar[Scope] = "ledger"
    SUBJECT: ClassVar[str] = "studies"
    ROLES = "system|extra|judge_extra|reason"

    name: Name
    sha256: Digest
    """Of the file that it was read from."""
    amends: Index | None = None
    items: Annotated[list[Index], Field(min_length=1)] | None = None
    where: Filters | None = None
    sample: Sample | None = None
    release: Index | None = None
    models: Annotated[list[Name], Field(min_length=1, max_length=MAX_MODELS)]
    variant: Name
    repeats: Annotated[int, Field(ge=1, le=MAX_REPEATS)]
    settings: Tuning | None = None
    judge: Name | None = None
    rater: Name | None = None
    rubrics: Annotated[list[Index], Field(min_length=1)] | None = None
    verdicts: Annotated[list[Name], Field(min_length=1, max_length=20)] | None = None
    judge_settings: Tuning | None = None
    people: Sample | None = None
    """The sample that people will label, from all of its runs."""
    require: Annotated[list[Requirement], Field(min_length=1, max_length=MAX_REQUIREMENTS)]

    @property
    def run_keys(self) -> list[tuple[str, str, int]]:
        """The model, the variant and the repeat of each run that it plans."""
        return [(model, self.variant, repeat) for model in self.models for repeat in range(1, self.repeats + 1)]
