"""Rules for people's work on the data set: writing, reviewing, auditing, releasing and sampling, in that order."""

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.curation import AUDIT_PERCENTS, Audit
from sbl_ledger.domain.names import alike, counted
from sbl_ledger.domain.requests import history_roles
from sbl_ledger.domain.rules.context import Context, RuleBroken
from sbl_ledger.domain.sampling import select_dialogues, select_for_audit
from sbl_ledger.domain.state import State
from sbl_ledger.domain.texts import LEFT_OUT, Absent

_NEXT_STEP = {
    "submitted": "It needs a peer review.",
    "rejected": "It needs a revision.",
    "approved": "It needs its day's audit.",
    "in audit": "Its audit must be finished.",
}


def days_batch(state: State, day: str) -> list[int]:
    """The latest versions that were approved on a day, and are not audited yet."""
    approved = (item for item in state.dataset() if state.status(item) == "approved")
    return [item for item in approved if state.curation.approved_on[item] == day]


def is_ready(state: State, item: int) -> bool:
    """An imported item goes into a release as it is, unless a review has begun."""
    return state.status(item) in ("audited", "imported")


def _out_of_order(state: State, item: int) -> RuleBroken:
    status = state.status(item)
    return RuleBroken(f"item {state.items[item].key} is {status}.", _NEXT_STEP.get(status, ""))


def check_authorship(state: State, item: ev.ItemRecorded) -> None:
    latest = state.item_keys.get(item.key)
    if item.revises != latest:
        what = "is in the ledger already" if item.revises is None else f"has no latest version {item.revises}"
        raise RuleBroken(f"item {item.key} {what}.", "A revision needs --reason.")
    if (latest is None) == ("reason" in item.blobs) or not (item.author or (item.source and latest is None)):
        raise RuleBroken("an item is imported or has an author; a revision has an author and a reason.")
    if latest is not None and state.status(latest) == "in audit":
        raise _out_of_order(state, latest)
    if item.drafts is not None and len(item.drafts) != item.turns:
        raise RuleBroken("the item does not name one drafted reply for each turn.")
    for turn, index in enumerate(item.drafts or (), start=1):
        drafts = state.drafts(item.key)
        reply = drafts.get(index)
        if not isinstance(reply, ev.DraftAnswered) or reply.outcome != "answered":
            raise RuleBroken(f"event {index} is not an answer in this item's draft.")
        said = {**drafts[reply.call.request].blobs, f"assistant.{turn}": reply.blobs["text"]}
        roles = [*history_roles(turn), f"assistant.{turn}"]
        if f"user.{turn + 1}" in said or any(said.get(role) != item.blobs.get(role) for role in roles):
            raise RuleBroken(f"turn {turn} of the item is not what was said in event {index}.")


def check_extension(state: State, extension: ev.TaxonomyExtended) -> None:
    facet = state.benchmark.facet.get(extension.facet)
    if facet is None or not facet.values:
        raise RuleBroken(f"{extension.facet} is not a facet with a list of values.")
    for spelling in (extension.value.name, *extension.value.aliases):
        for value in facet.values:
            if any(alike(spelling, known) for known in (value.name, *value.aliases)):
                raise RuleBroken(f"{spelling} is a spelling of the {facet.name} {value.name} already.")


def check_review(state: State, review: ev.ItemReviewed) -> None:
    if review.item not in state.items or state.versions(review.item)[-1] != review.item:
        raise RuleBroken(f"event {review.item} is not the latest version of an item.")
    key = state.items[review.item].key
    if any(alike(review.reviewer, state.items[each].author or "") for each in state.versions(review.item)):
        raise RuleBroken(f"{review.reviewer} wrote item {key}, and cannot review it.", "Someone else must, as --actor.")
    if review.audit is None and state.status(review.item) not in ("submitted", "imported"):
        raise _out_of_order(state, review.item)
    if review.audit is not None and review.item not in _open_audit(state, review.audit).pending:
        raise RuleBroken(f"item {key} was not drawn for audit {review.audit}, or has its verdict.")


def _open_audit(state: State, index: int) -> Audit:
    if (audit := state.curation.audits.get(index)) is None or audit.is_closed:
        raise RuleBroken(f"event {index} is not an open audit.")
    return audit


def check_audit(state: State, audit: ev.AuditOpened) -> None:
    if audit.percent not in AUDIT_PERCENTS:
        raise RuleBroken(f"an audit draws 20 to 50% of its batch, not {audit.percent}%.")
    if audit.items != days_batch(state, audit.day):
        raise RuleBroken(f"the audit's batch is not all that was approved on {audit.day}.")
    if audit.drawn != select_for_audit(state, audit.items, audit.percent, audit.seed):
        raise RuleBroken(f"the audited items are not those that seed {audit.seed} draws.")


def check_audit_result(state: State, result: ev.AuditClosed) -> None:
    audit = _open_audit(state, result.audit)
    if audit.pending:
        raise RuleBroken(f"audit {result.audit} lacks {counted(len(audit.pending), 'verdict')}.")
    if result.passed != audit.passes:
        raise RuleBroken(f"the result of audit {result.audit} does not follow from its verdicts.")


def check_release(state: State, release: ev.DatasetReleased) -> None:
    if any(alike(known.name, release.name) for known in state.curation.releases.values()):
        raise RuleBroken(f"there is a release {release.name} already.", "A release is never changed: name another.")
    if release.items != sorted(set(release.items) & set(state.dataset())):
        raise RuleBroken("a release holds latest versions of items, in rising order.")
    for item in release.items:
        if not is_ready(state, item):
            raise _out_of_order(state, item)


def check_sample(context: Context, drawn: ev.SampleDrawn) -> None:
    state = context.state
    if any(alike(known.name, drawn.name) for known in state.samples.values()):
        raise RuleBroken(f"there is a sample {drawn.name} already.", "A sample is drawn once: name another.")
    if not state.runs.keys() >= set(drawn.runs):
        raise RuleBroken("the sample names what is not a run.")
    with context.checking("sample"):
        if any(run in state.left_out for run in drawn.runs):
            raise Absent("one of the sample's runs", LEFT_OUT)
        if drawn.dialogues != select_dialogues(state, drawn.runs, drawn.where, drawn.sample, drawn.version):
            raise RuleBroken(f"the dialogues are not those that seed {drawn.sample.seed} draws.")
