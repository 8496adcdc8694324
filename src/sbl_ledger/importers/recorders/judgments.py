"""Recording a judge's raw replies, and the R1 labels that are read from them."""

from collections.abc import Sequence
from typing import NamedTuple

from sbl_ledger.domain import events as ev
from sbl_ledger.domain import parsers
from sbl_ledger.domain.benchmark import Score
from sbl_ledger.domain.proxied.words import holds, wording
from sbl_ledger.domain.requests import is_erased, judged_blobs
from sbl_ledger.domain.rules.evidence import check_turn
from sbl_ledger.domain.rules.verdicts import JudgesReply
from sbl_ledger.domain.state import Response, seat
from sbl_ledger.domain.texts import text_name
from sbl_ledger.domain.verdicts import Reading
from sbl_ledger.errors import BadInput
from sbl_ledger.formats.files import Place
from sbl_ledger.importers.drafts import JudgmentDraft
from sbl_ledger.importers.job import Import
from sbl_ledger.recording.judgments import record_judgment
from sbl_ledger.recording.runs import assign_judge

_REMARKS = {
    "void": "on a failed call: recorded, with no label",
    "failed": "whose call failed: recorded, with no label",
    "unreadable": "with an unreadable verdict: recorded, with no label",
    "truncated": "with a truncated verdict: recorded, with no label",
    "quoted": "whose only verdict stands in the judged text too: recorded, with no label",
    "conflicting": "with conflicting verdicts: recorded, with no label",
    "out-of-scale": "with a verdict that is out of scale: recorded, with no label",
    "kept": "with no clear verdict: the file's score stands in the reply, so it was kept and flagged",
    "overruled": "whose verdict is not the file's score: the verdict was taken, and flagged",
}


class MatchedJudgment(NamedTuple):
    """A draft, with the turn of the ledger that it judges."""

    draft: JudgmentDraft
    run: int
    item: int
    turn: int
    rater: str
    verdicts: Sequence[str] = ()
    """The patterns that the user gave for this judge."""
    whole: bool = False
    """See `add_whole_judgment`."""

    @property
    def place(self) -> Place:
        return self.draft.place


def add_whole_judgment(
    job: Import, draft: JudgmentDraft, run: int, item: int, rater: str, verdicts: Sequence[str] = ()
) -> None:
    """One verdict for all turns. It is recorded with the last, and its label is on every answer."""
    check_turn(job.state, run, item, None)
    turns = job.state.prompts(run, item).turns
    add_judgment(job, MatchedJudgment(draft, run, item, turns, rater, verdicts, whole=turns > 1))


def add_judgment(job: Import, matched: MatchedJudgment) -> None:
    draft, whole = matched.draft, matched.whole
    if is_erased(job.state, matched.run, matched.item, matched.turn, matched.rater, whole):
        job.tally.remark(draft.place, "judgment", "of a dialogue whose text was erased: left out")
        return
    job.batch.expect_dialogues(matched.run, {matched.item})
    response, is_shown = _judged_response(job, matched)
    if matched.verdicts:  # other patterns are refused, even where the file brings nothing new
        assign_judge(job.batch, matched.run, matched.rater, draft.judge, verdicts=matched.verdicts)
    if _is_recorded(job, matched, response):
        job.tally.present["judgment"] += 1
        return
    dialogue = job.state.dialogue(matched.run, matched.item)
    for judged in dialogue.judged(response, whole):
        if label := dialogue.labels.get(seat(judged, "R1", matched.rater)):
            job.differs(draft.place, judgment_title(job, matched), label, "Import it under another --rater")
            return

    source = job.source(draft.place)
    assign_judge(job.batch, matched.run, matched.rater, draft.judge)
    reading = job.batch.rules.verdicts.read(
        JudgesReply(matched.run, matched.item, response, matched.rater, draft.reply, draft.cut, draft.claimed, whole)
    )
    blobs = {}
    if draft.reply is not None:
        blobs["text"] = job.batch.put(draft.reply)
    if draft.prompt:
        shown = judged_blobs(job.state, matched.run, matched.item, matched.turn)
        blobs["prompt"] = job.batch.put(draft.prompt, quotes=shown)
    judgment = ev.JudgmentRecorded(
        run=matched.run,
        item=matched.item,
        turn=matched.turn,
        response=response,
        rater=matched.rater,
        outcome=reading.outcome,
        whole=whole or None,
        rubric=draft.rubric,
        cut=draft.cut or None,
        claimed=draft.claimed,
        astray=(not is_shown and _is_astray(job, dialogue.responses[response], draft.prompt)) or None,
        blobs=blobs,
        source=source,
    )
    record_and_count(job, judgment, reading)
    if remark := _REMARKS.get(reading.flag or reading.outcome):
        job.tally.remark(draft.place, "judgment", remark)


def record_and_count(job: Import, judgment: ev.JudgmentRecorded, reading: Reading) -> None:
    record_judgment(job.batch, judgment, reading)
    job.tally.added["judgment"] += 1
    if reading.scores:
        job.tally.added["label"] += 1


def judgment_title(job: Import, matched: MatchedJudgment) -> str:
    return (
        f"the judgment of {matched.rater} on {job.state.runs[matched.run].title}, "
        f"item {job.state.items[matched.item].key}, turn {matched.turn},"
    )


def _judged_response(job: Import, matched: MatchedJudgment) -> tuple[int, bool]:
    """Of the attempts at the turn, the last one that the judge's prompt shows, or failing that the last one.

    With it comes whether it is shown.
    """
    state = job.state
    attempts = _attempts(job, matched.run, matched)
    if not attempts:
        item = state.items[matched.item]
        check_turn(state, matched.run, matched.item, matched.turn)
        raise BadInput(
            f"{state.runs[matched.run].title} has no answer to turn {matched.turn} of item {item.key}.",
            "Import its answers first.",
        )
    shown = [index for index, attempt in attempts.items() if _is_shown(job, attempt, matched.draft.prompt)]
    if shown:
        return shown[-1], True
    _refuse_if_of_another_run(job, matched)
    job.tally.remark(matched.place, "judgment", "whose prompt does not hold the recorded answer")
    return list(attempts)[-1], False


def _refuse_if_of_another_run(job: Import, matched: MatchedJudgment) -> None:
    named = job.state.runs[matched.run]
    for index, run in job.state.runs.items():
        if run.model != named.model:
            continue
        if any(_is_shown(job, attempt, matched.draft.prompt) for attempt in _attempts(job, index, matched).values()):
            raise BadInput(
                f"the judge was shown the answer of {run.title}, not of {named.title}.",
                f"Pass --variant {run.variant} --repeat {run.repeat}.",
            )


def _attempts(job: Import, run: int, matched: MatchedJudgment) -> dict[int, Response]:
    """The responses of `run` to the judged turn, by their index, without those whose text was erased."""
    return {
        index: attempt
        for index, attempt in job.state.dialogue(run, matched.item).responses.items()
        if attempt.turn == matched.turn and (index, "text") not in job.state.erased_roles
    }


def _is_shown(job: Import, attempt: Response, prompt: str | None) -> bool:
    """Where the file has no prompt, the judge may have seen any attempt."""
    if not prompt:
        return True
    return attempt.text is not None and job.batch.text(attempt.text).strip() in prompt


def _is_astray(job: Import, judged: Response, prompt: str | None) -> bool:
    """Of a response that is not shown as it is. A harness may escape or wrap it, so the same words are enough."""
    if not (prompt and judged.answered and judged.text):
        return False
    return not holds(wording(prompt), wording(job.batch.text(judged.text)))


def _claimed_as_kept(job: Import, known: ev.JudgmentRecorded, draft: JudgmentDraft) -> dict[str, Score] | None:
    """Beside parser 1, a file's scores were left out if one was finer than hundredths."""
    if (known.parser or job.state.judges(known.run)[known.rater].parser) == parsers.FIRST_VERDICTS:
        for name, score in (draft.claimed or {}).items():
            if job.state.benchmark.criterion[name].scale and isinstance(score, str):
                return None
    return draft.claimed


def _is_recorded(job: Import, matched: MatchedJudgment, response: int) -> bool:
    draft = matched.draft
    for event in job.batch.history(ev.dialogue_subject(matched.run, matched.item)):
        known = event.body
        if type(known) is not ev.JudgmentRecorded or known.turn != matched.turn or known.rater != matched.rater:
            continue
        reply = None if draft.reply is None else text_name(draft.reply)
        says_the_same = known.blobs.get("text") == reply and known.claimed == _claimed_as_kept(job, known, draft)
        says_the_same = says_the_same and bool(known.whole) == matched.whole
        # The turn may have had another attempt since, which the same file again does not judge.
        is_from_this_file = known.source is not None and known.source.file == draft.place.file.sha256
        if says_the_same and (known.response == response or is_from_this_file):
            return True
    return False
