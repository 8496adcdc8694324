"""R2: recording labels, adjudications and corrections."""

import re
from collections.abc import Mapping, Sequence

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Score
from sbl_ledger.domain.names import alike, choose, clean_name, excerpt
from sbl_ledger.domain.state import State
from sbl_ledger.errors import BadInput
from sbl_ledger.formats.scores import typed_score
from sbl_ledger.ledger.batch import Batch
from sbl_ledger.recording.runs import Spellings, join_rater
from sbl_ledger.recording.signatures import add_act

_PLAIN_NAME = re.compile(r"\w[\w .'-]*")
"""Such a name is safe in a file's name, and comes back from a spreadsheet as it went in."""


def plain_name(text: str, what: str) -> str:
    if not _PLAIN_NAME.fullmatch(name := clean_name(text, what)) or len(name) > 60:
        raise BadInput(
            f"{what} {excerpt(name)} cannot name a sheet.", "Use up to 60 letters, digits, spaces and . ' - _"
        )
    return name


def find_sample(state: State, name: str) -> ev.SampleDrawn:
    samples = {sample.name: sample for sample in state.samples.values()}
    return samples[choose(name, samples, "sample")]


def typed_scores(state: State, given: Mapping[str, Sequence[str]]) -> dict[str, Score]:
    criteria = state.benchmark.criterion
    names = {text: choose(text, criteria, "criterion") for text in given}
    if len(set(names.values())) < sum(map(len, given.values())):
        raise BadInput("--score gives a criterion twice.")
    scores = {name: typed_score(criteria[name], given[text][0], name) for text, name in names.items()}
    return {name: score for name, score in scores.items() if score is not None}


def give_label(
    batch: Batch,
    ref: ev.DialogueRef,
    turn: int | None,
    round_: ev.Round,
    scores: dict[str, Score],
    comment: str | None,
    signer: Ed25519PrivateKey | None = None,
) -> int:
    """A label by the actor."""
    state = batch.state
    answers = state.dialogue(ref.run, ref.item).answers
    rater = Spellings.of_raters(state)(batch.actor)
    responses = [answers[number] for number in sorted(answers) if turn is None or number == turn]
    if not responses:
        raise BadInput(f"{state.runs[ref.run].title} has no such answer to item {state.items[ref.item].key}.")
    if not scores:
        raise BadInput("no score is given.", "Pass --score CRITERION=VALUE.")
    if round_ == "R2":
        join_rater(batch, ref.run, rater)
    blobs = {"comment": batch.put(comment)} if comment and comment.strip() else {}
    label = ev.LabelRecorded(
        run=ref.run,
        item=ref.item,
        turn=turn,
        responses=responses,
        round=round_,
        rater=rater,
        scores=scores,
        blobs=blobs,
    )
    return add_act(batch, label, signer)


def correct(
    batch: Batch, index: int, scores: dict[str, Score] | None, reason: str, signer: Ed25519PrivateKey | None = None
) -> int:
    """Supersedes a label with one that has these scores changed or, without scores, retracts it."""
    old = batch.log.event(index).body
    if not isinstance(old, ev.LabelRecorded):
        raise BadInput(f"event {index} is not a label.", "`trace` shows the event of each label.")
    if index not in batch.state.dialogue(old.run, old.item).labels.values():
        raise BadInput(f"label {index} was corrected already.", "`trace` shows the label that stands now, if one does.")
    blobs = {"reason": batch.put(reason)}
    if scores is None:
        return batch.add(ev.LabelRetracted(run=old.run, item=old.item, turn=old.turn, label=index, blobs=blobs))
    if old.round == "R1":
        raise BadInput(
            f"label {index} is a judge's, and must say what its reply says.",
            "Take it back with --retract, or overrule it with `adjudicate`.",
        )
    if signer and not alike(old.rater, batch.actor):
        raise BadInput(f"label {index} is that of {old.rater}, and {batch.actor} cannot sign for them.")
    answers = batch.state.dialogue(old.run, old.item).answers
    merged = old.scores | scores
    # A label of the whole dialogue takes in the turns that were answered since.
    responses = old.responses if old.turn else [answers[turn] for turn in sorted(answers)]
    if merged == old.scores and responses == old.responses:
        raise BadInput(f"label {index} has those scores already.")
    changes = {
        "scores": merged,
        "responses": responses,
        "supersedes": index,
        "source": None,
        "signed": None,
        "blobs": old.blobs | blobs,
    }
    return add_act(batch, old.model_copy(update=changes), signer)
