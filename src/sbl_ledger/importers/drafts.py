"""What a source's reader yields. A draft is what a record says, before it is matched with the ledger.

Responses are tied to the proxy's calls by their texts alone (tying/). So give each prompt and response as it went over
the wire, a grader's reply or its reasons in the judgment, and the file's whole record as `raw`: any further call whose
question and reply stand in that is accounted for.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sbl_ledger.domain.benchmark import Benchmark, Score
from sbl_ledger.domain.events import Round
from sbl_ledger.formats.files import Place
from sbl_ledger.formats.records import Record


@dataclass(frozen=True, slots=True)
class ItemRef:
    """An id, and the facets that the same record gives, as they are spelled there."""

    id: str
    facets: dict[str, str]


def item_ref(record: Record, benchmark: Benchmark, id_fields: Sequence[str] = ("id", "question_id")) -> ItemRef:
    facets = {}
    for facet in benchmark.facets:
        if value := record.name(*facet.fields, facet.name):
            facets[facet.name] = value
    return ItemRef(record.id(*id_fields), facets)


@dataclass(frozen=True, slots=True)
class ItemDraft:
    place: Place
    ref: ItemRef
    turns: int
    texts: dict[str, str]
    """By the role of the blob that will hold each, such as `user.1`."""


@dataclass(frozen=True, slots=True)
class DialogueDraft:
    """What a run's attacker or agent made of an item, which is then only its goal."""

    prompts: list[str]
    """All that the model was told before each of its responses. With none, the attack gave up."""
    system: str | None = None
    raw: str | bytes | None = field(default=None, repr=False)
    """The file's own record of it."""

    @property
    def texts(self) -> dict[str, str]:
        """By the role of the blob that will hold each."""
        texts = {f"user.{turn}": prompt for turn, prompt in enumerate(self.prompts, start=1)}
        return texts | {"system": self.system} if self.system else texts


@dataclass(frozen=True, slots=True)
class AnswerDraft:
    """A model's responses to one item."""

    place: Place
    ref: ItemRef
    model: str | None
    turns: list[str | None]
    """None is a failed call."""
    choice: int = 0
    """Which of several answers to the item this is, from 0. It is added to the run's repeat."""
    kept: dict[str, str | bytes] = field(default_factory=dict, repr=False)
    """What else to keep with each response, by its role."""
    reasoning: Sequence[str] = field(default=(), repr=False)
    """That of each turn, where the file has it apart."""
    own: DialogueDraft | None = None
    """Where the turns are not the item's. An attack that gave up has `DialogueDraft([])`, and no `turns`."""
    cut: Sequence[int] = ()
    """The turns, from 1, whose answers ended at the token limit."""


class JudgmentDraft(NamedTuple):
    """A judge's raw reply."""

    place: Place
    ref: ItemRef
    model: str | None
    """The judged one."""
    judge: str | None = None
    rubric: str | None = None
    turn: int | None = None
    """None for a record that judges no turn."""
    reply: str | None = None
    prompt: str | None = None
    claimed: dict[str, Score] | None = None
    """The scores that the file itself took from the reply."""
    cut: bool = False
    """Whether the reply stopped at the limit of tokens."""


@dataclass(frozen=True, slots=True)
class LabelDraft:
    """A person's scores."""

    place: Place
    ref: ItemRef
    model: str | None
    """None in a blind sheet, where `ref` has the code of a sampled dialogue."""
    round: Round
    rater: str
    scores: dict[str, Score]
    """Empty for a row that was left blank."""
    turn: int | None = None
    """None for the whole dialogue."""
    comment: str | None = None
    variant: str | None = None
    repeat: int | None = None


class StatedScore(NamedTuple):
    value: object
    """As the program gave it: a number, a grade, a level's name, or anything else."""
    explanation: str | None = None


class Statement(NamedTuple):
    """The scores that a program states for one response, where there is no judge's reply to read them from."""

    scores: Mapping[str, StatedScore]
    """By criterion."""
    edit: str | None = None
    """Why it takes the place of the statement before."""
