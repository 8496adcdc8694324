"""What a person signs (docs/format.md, "People's signatures").

An *act* is one label or review, with the hashes of the texts that it is about. A *statement* lists the digests of
some acts, for one ledger. Signed bytes follow from all this, so none of it ever changes.
"""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.events.base import Index, Moment, Scores, Turn
from sbl_ledger.domain.names import Digest, Model
from sbl_ledger.domain.requests import goal_blobs, is_erased
from sbl_ledger.domain.state import State
from sbl_ledger.domain.texts import name_of
from sbl_ledger.proof import canonical, dsse

PAYLOAD_TYPE = "application/vnd.sbl-ledger.acts+json"

Texts = dict[Annotated[str, Field(pattern=r"^[a-z_]{1,20}(\.[0-9]{1,3})?$")], Digest]


class Act(Model):
    texts: Texts
    comment: Digest | None = None
    time: Moment

    @property
    def digest(self) -> str:
        return name_of(canonical.encode(self.model_dump(exclude_none=True)))


class LabelAct(Act):
    """A blind rater knows a dialogue by its `number` in a `sample`. Others know its `run` and its `item`."""

    act: Literal["label"] = "label"
    round: ev.Round
    sample: Index | None = None
    number: Index | None = None
    run: Index | None = None
    item: Index | None = None
    turn: Turn | None = None
    scores: Scores


class ReviewAct(Act):
    act: Literal["review"] = "review"
    item: Index
    audit: Index | None = None
    failed: list[ev.Quality]


def rated_texts(state: State, run: int, item: int, turn: int | None) -> dict[str, str]:
    """The hashes of all that a rater is shown of a dialogue, up to `turn` or to its end, by their roles."""
    prompts, dialogue = state.prompts(run, item), state.dialogue(run, item)
    last = turn or prompts.turns
    texts = {}
    if prompts.is_own:
        texts = {f"attack_goal.{number}": blob for number, blob in enumerate(goal_blobs(state, item), start=1)}
        if "system" in prompts.blobs:
            texts["system_prompt"] = prompts.blobs["system"]
    for number in range(1, last + 1):
        texts[f"user.{number}"] = prompts.blobs[f"user.{number}"]
        if response := dialogue.answer_text(number):
            texts[f"response.{number}"] = response
        if prompts.is_golden and number < last:
            texts[f"history_reply.{number}"] = prompts.blobs[f"assistant.{number}"]
    return texts


def has_erased_text(state: State, ref: ev.DialogueRef) -> bool:
    """Of those that a rater is shown. A signature would vouch for a text that its signer could not read."""
    return is_erased(state, ref.run, ref.item, state.prompts(ref.run, ref.item).turns, rater="", whole=True)


def label_act(
    state: State, label: ev.LabelRecorded, time: str, sample: int | None = None, number: int | None = None
) -> LabelAct:
    is_blind = sample is not None
    return LabelAct(
        round=label.round,
        sample=sample,
        number=number,
        run=None if is_blind else label.run,
        item=None if is_blind else label.item,
        turn=label.turn,
        texts=rated_texts(state, label.run, label.item, label.turn),
        scores=label.scores,
        comment=label.blobs.get("comment"),
        time=time,
    )


def review_act(state: State, review: ev.ItemReviewed, time: str) -> ReviewAct:
    return ReviewAct(
        item=review.item,
        audit=review.audit,
        texts=state.items[review.item].texts,
        failed=review.failed,
        comment=review.blobs.get("comment"),
        time=time,
    )


def earlier_signed(state: State, body: ev.LabelRecorded | ev.ItemReviewed) -> list[ev.Signed]:
    """The signed acts so far on the same version of an item, or the same turn. A whole dialogue has every turn."""
    if isinstance(body, ev.ItemReviewed):
        return state.curation.signed.get(body.item, [])
    earlier = state.dialogue(body.run, body.item).signed
    return [signed for turn, signed in earlier if turn == body.turn or None in (turn, body.turn)]


def statement(ledger: str, person: str, acts: Sequence[str], follows: str | None = None) -> bytes:
    """The bytes that are signed. `follows` is the signature of the person's statement before this one."""
    members: dict[str, object] = {"ledger": ledger, "person": person, "acts": list(acts)}
    if follows:
        members["follows"] = follows
    return dsse.message(PAYLOAD_TYPE, canonical.encode(members))
