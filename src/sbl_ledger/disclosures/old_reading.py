"""`old-reading`: today's release reads a recorded reply otherwise than the one that recorded it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from sbl_ledger.disclosures.inquiry import Inquiry, grouped
from sbl_ledger.domain import events as ev
from sbl_ledger.domain import parsers
from sbl_ledger.domain.disclosures import Disclosure
from sbl_ledger.domain.names import counted
from sbl_ledger.domain.replies import READING
from sbl_ledger.domain.rules import Context, RuleBroken, evidence
from sbl_ledger.domain.rules.context import OldReading
from sbl_ledger.domain.state import State

_READ_TOGETHER = 500


class _Row(NamedTuple):
    run: int
    event: int
    replies: int


def find(inquiry: Inquiry) -> Iterator[Disclosure]:
    old_parsers = [parser for parser, todays in parsers.TODAYS.items() if parser != todays]
    rows = inquiry.rows("old_reading", _Row, reading=READING, old_parsers=old_parsers)
    why_not = inquiry.why_not_read_again(sum(row.replies for row in rows))
    by_run = grouped(rows, lambda row: row.run)
    if why_not:
        for run, alike in by_run.items():
            replies = counted(sum(row.replies for row in alike), "reply")
            text = f"an earlier release read {replies}. Today's reading could not be evaluated: {why_not}."
            yield Disclosure("old-reading", f"{inquiry.title(run)}: {text}", [row.event for row in alike], run)
        return

    found = inquiry.old_readings
    if found is None:
        found = [old for run in by_run for old in _read_again(inquiry, run)]
    for (run, rater), changed in grouped(sorted(found), lambda old: _whose(inquiry, old.event)).items():
        first = changed[0]
        text = (
            f"{inquiry.title(run, rater)}: this release reads {counted(len(changed), first.kind)} otherwise than the "
            f"record does. The first is on record as {first.recorded}, and is now read as {first.today}."
        )
        yield Disclosure("old-reading", text, [old.event for old in changed], run, rater)


def _whose(inquiry: Inquiry, event: int) -> tuple[int, str | None]:
    body = inquiry.dialogue_event(event)
    return body.run, body.rater if isinstance(body, ev.JudgmentRecorded) else None


def _read_again(inquiry: Inquiry, run: int) -> Sequence[OldReading]:
    """As step 5 of `verify` does, but only the replies of one run."""
    log, size = inquiry.log, inquiry.size
    subjects = [ev.dialogue_subject(run, item) for item in sorted(inquiry.state.plan(run).items)]
    replayed = set(subjects)
    state = State(log.benchmark, lambda *wanted: log.about(*set(wanted) - replayed, size=size), log.left_out)
    found: list[OldReading] = []
    context = Context(log.id, state, log.blob, log.event, Counter(), found)
    verdicts = evidence.Verdicts(context)
    for start in range(0, len(subjects), _READ_TOGETHER):
        for event in log.about(*subjects[start : start + _READ_TOGETHER], size=size):
            with suppress(RuleBroken):  # that is for `verify` to report
                if isinstance(event.body, ev.ResponseRecorded):
                    evidence.check_response(context, event.index, event.body)
                elif isinstance(event.body, ev.JudgmentRecorded):
                    evidence.check_judgment(context, verdicts, event.index, event.body)
            state.apply(event.index, event.body)
    return found
