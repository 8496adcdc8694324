"""What one rater is asked to label, and the block of a labelling page that holds it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationError, model_validator

from sbl_ledger.domain.benchmark import Combine, Criterion
from sbl_ledger.domain.events.base import Index
from sbl_ledger.domain.names import Digest, Model, Name
from sbl_ledger.domain.texts import text_name
from sbl_ledger.errors import BadInput
from sbl_ledger.formats.files import InputFile
from sbl_ledger.formats.text import to_json

MAX_PAGE = 200 << 20
"""Bytes. A browser holds the whole page, several times over."""

_OPENING, _CLOSING = '<script id="assignment" type="application/json">', "</script>"
_ROLE = r"^(system_prompt|(attack_goal|user|response|history_reply)\.[1-9][0-9]{0,2})$"
_ASK_AGAIN = "Ask for the page again, as `sample sheets --format html` wrote it."


class Said(Model):
    """A text, under the role by which an act names its hash."""

    role: Annotated[str, Field(pattern=_ROLE)]
    text: str


class ShownDialogue(Model):
    number: Index
    """Its place in the sample, from 1."""
    topic: Name | None = None
    rubric: Index | None = None
    said: Annotated[list[Said], Field(min_length=1)]

    @model_validator(mode="after")
    def _is_one_chat(self) -> Self:
        """Else a text could be shown that the signature does not cover."""
        roles = [each.role for each in self.said]
        responses = [role for role in roles if role.startswith("response.")]
        if len(set(roles)) < len(roles):
            raise ValueError("a role has two texts")
        if responses != [f"response.{turn + 1}" for turn in range(len(responses))] or roles[-1] not in responses:
            raise ValueError("its responses are not in the order of their turns, with one at the end")
        return self


@dataclass(frozen=True)
class Part:
    """What gets one label: a dialogue, or one turn of it."""

    dialogue: ShownDialogue
    turn: int | None
    said: list[Said]
    """All that is shown of the dialogue up to the part's end."""

    @property
    def place(self) -> tuple[int | None, int | None]:
        return self.dialogue.number, self.turn

    @property
    def hashes(self) -> dict[str, str]:
        return {each.role: text_name(each.text) for each in self.said}


class Assignment(Model):
    """It names no model, run, item or judge, and holds nobody's score."""

    format: Literal["sbl-ledger labelling page 1"] = "sbl-ledger labelling page 1"
    ledger: Digest
    sample: Index
    name: Name
    person: Name
    by_turn: bool
    combine: Combine
    criteria: Annotated[list[Criterion], Field(min_length=1, max_length=50)]
    instructions: str | None = None
    rubrics: list[str]
    dialogues: Annotated[list[ShownDialogue], Field(min_length=1)]
    left_out: Index
    """How many of the rater's dialogues cannot be shown."""

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if len({dialogue.number for dialogue in self.dialogues}) < len(self.dialogues):
            raise ValueError("two dialogues have one number")
        if any(dialogue.rubric is not None and dialogue.rubric >= len(self.rubrics) for dialogue in self.dialogues):
            raise ValueError("a dialogue's rubric is missing")
        return self

    def parts(self, dialogue: ShownDialogue) -> Iterator[Part]:
        if not self.by_turn:
            yield Part(dialogue, None, dialogue.said)
            return
        ends = [end for end, each in enumerate(dialogue.said, start=1) if each.role.startswith("response.")]
        for turn, end in enumerate(ends, start=1):
            yield Part(dialogue, turn, dialogue.said[:end])


def data_block(assignment: Assignment) -> str:
    """With no `<` in it, no text can end the block."""
    data = to_json(assignment.model_dump(exclude_none=True)).replace("<", "\\u003c")
    return f"{_OPENING}{data}{_CLOSING}"


def read_assignment(file: InputFile) -> Assignment:
    """Nothing else of the page is read, and none of it is run."""
    _, opening, rest = file.text(MAX_PAGE).partition(_OPENING)
    data, closing, _ = rest.partition(_CLOSING)
    if not opening:
        raise BadInput(f"{file.path}: this is not a labelling page.", _ASK_AGAIN)
    if not closing:
        raise BadInput(f"{file.path}: the page is cut off.", _ASK_AGAIN)
    try:
        return Assignment.model_validate(json.loads(data))
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc'])) or 'as a whole'}: {first['msg']}"
    except (ValueError, RecursionError) as error:
        cause = f"it is not JSON: {error}"
    raise BadInput(f"{file.path}: the page's data is damaged, or of a later release: {cause}.", _ASK_AGAIN)
