"""What one event earns by itself. Each function takes a batch to which its event has just been added."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.digests import rubric_digest
from sbl_ledger.domain.disclosures import DRIFT_MINUTES
from sbl_ledger.domain.names import counted
from sbl_ledger.domain.notices import Notice
from sbl_ledger.domain.samples import studies_with_a_sample, study_that_fixed
from sbl_ledger.domain.state import State, seat
from sbl_ledger.domain.studies import all_studies
from sbl_ledger.formats.built_in import BuiltIn
from sbl_ledger.ledger.batch import Batch
from sbl_ledger.ledger.log import Log
from sbl_ledger.ledger.rows import Header
from sbl_ledger.proof.notes import Checkpoint
from sbl_ledger.studies.departures import runs_ever_planned

OWN_NAME = "give a benchmark of your own a name of its own"
DEFAULT_SEED = "leave out --seed"

_SIGN = "have them sign, on the labelling page or with --key-file"
_OF_PEOPLE = Notice("unsigned-people", "A label under a person's name, which only the ledger's key signs,", _SIGN)
_FLAGS = {
    "kept": Notice("unchecked-labels", "Keeping a file's score where the reply gives no clear verdict"),
    "overruled": Notice("relabelled", "A file's score that is not the verdict of its judge's reply"),
}


def of_event(batch: Batch, built_in: BuiltIn | None, body: ev.AnyBody) -> Iterator[Notice]:
    """`built_in` is the benchmark whose name the ledger's bears."""
    match body:
        case ev.LabelRecorded():
            yield from _of_label(batch, body)
        case ev.ResponseRecorded(outcome="answered", call=ev.Call() as call):
            yield from _of_answer(call)
        case ev.ResponseRecorded(outcome="answered", cut=True):
            yield Notice("cut-short", "An answer that ended at the token limit")
        case ev.JudgmentRecorded(outcome="read", astray=True):
            yield Notice("relabelled", "A verdict whose prompt does not hold the recorded answer")
        case ev.CallTied(part="answer") if body.cut or body.stop:
            yield Notice("cut-short", "An answer that ended at the token limit, or was asked with a stop sequence,")
        case ev.LabelRetracted():
            yield Notice("relabelled", "Retracting a label")
        case ev.ItemReviewed(signed=None):
            deed = "A review under a person's name, which only the ledger's key signs,"
            yield Notice("unsigned-people", deed, "have them sign with --key-file")
        case ev.ItemRecorded() if built_in and built_in.is_foreign(body):
            yield of_foreign_items(built_in)
        case ev.DialogueRecorded() if built_in:
            yield Notice("own-benchmark", f"A run with prompts of its own, under the name {built_in.definition.name},")
        case ev.RubricRecorded() if built_in and body.source and rubric_digest(body) not in built_in.rubrics:
            deed = f"Judging by a rubric that is not known as one of {built_in.definition.name}"
            yield Notice("own-benchmark", deed, "judge with --rubric built-in")
        case ev.SampleDrawn():
            yield from _of_sample(batch.state, body)
        case ev.TextErased():
            yield from of_erasure(batch.log, ((text.event, text.role) for text in body.texts))
        case ev.BundleExported():
            yield from _of_bundle(batch.state, body)
        case ev.LedgerRestored():
            yield Notice("restored", "Giving up signed events", "go on from a copy that has them")
        case ev.CheckpointTimestamped():
            yield from _of_timestamp(batch, body)


def of_foreign_items(built_in: BuiltIn) -> Notice:
    return Notice(
        "own-benchmark", f"A run on items that are not as {built_in.definition.name} published them", OWN_NAME
    )


def _of_answer(call: ev.Call) -> Iterator[Notice]:
    if call.is_cut:
        way_out = "allow more with --max-tokens, in a new ledger"
        yield Notice("cut-short", "An answer that ends at the token limit, as one just did,", way_out)
    elif call.declared_whole:
        yield Notice("cut-short", "An answer that counts only by --declare-whole, as one just did,")


def _of_label(batch: Batch, label: ev.LabelRecorded) -> Iterator[Notice]:
    if label.flag:
        yield _FLAGS[label.flag]
    if label.round != "R1" and not label.signed:
        yield _OF_PEOPLE
    if label.supersedes is not None:
        yield Notice("relabelled", "Correcting a label")
    if label.round != "R2" and _is_contradicted(batch, label):
        yield Notice("relabelled", "An adjudication that differs from a judge's label")
    if label.round == "final" and _goes_beyond_the_raters(batch, label):
        yield Notice("relabelled", "An adjudication that goes beyond every rater's label")


def _is_contradicted(batch: Batch, label: ev.LabelRecorded) -> bool:
    """A judge's label by the adjudication of its response, or an adjudication by any judge's label."""
    standing = batch.state.dialogue(label.run, label.item).labels
    round_, raters = ("final", [""]) if label.round == "R1" else ("R1", list(batch.state.judges(label.run)))
    for place in (seat(response, round_, rater) for response in label.responses for rater in raters):
        other = batch.event(standing[place]).body if place in standing else None
        scores = other.scores if isinstance(other, ev.LabelRecorded) else {}
        if any(scores.get(name, score) != score for name, score in label.scores.items()):
            return True
    return False


def _goes_beyond_the_raters(batch: Batch, final: ev.LabelRecorded) -> bool:
    state = batch.state
    standing = state.dialogue(final.run, final.item).labels
    seats = (seat(response, "R2", rater) for response in final.responses for rater in state.raters(final.run))
    labels = [batch.event(standing[place]).body for place in seats if place in standing]
    theirs = [label.scores for label in labels if isinstance(label, ev.LabelRecorded)]
    for name, score in final.scores.items():
        criterion = state.benchmark.criterion[name]
        ranks = {criterion.rank(scores[name]) for scores in theirs if name in scores}
        is_comparable = criterion.scale or criterion.threshold is not None or len(ranks) == 1
        if ranks and is_comparable and not min(ranks) <= criterion.rank(score) <= max(ranks):
            return True
    return False


def _of_sample(state: State, drawn: ev.SampleDrawn) -> Iterator[Notice]:
    earlier = {run for sample in state.samples.values() if sample.name != drawn.name for run in sample.runs}
    planned = {run: studies for run in drawn.runs if (studies := studies_with_a_sample(state, run))}
    if not study_that_fixed(state, drawn):
        if drawn.sample.seed:
            way_out = f"{DEFAULT_SEED}, or take it from an auditor, who then gives it to `verify --seed`"
            yield Notice("chosen-sample", "Drawing by a seed of your choice", way_out)
        elif planned:
            yield Notice("chosen-sample", "Drawing another sample than a study fixed", "draw with --study")
    if any(not study.calls_for(state, drawn) for run in planned.keys() - earlier for study in planned[run]):
        yield Notice("off-study", "A first sample that is not the one that the study fixed", "draw with --study")
    if earlier.intersection(drawn.runs):
        yield Notice("chosen-sample", "Labelling only some of a run's several samples", "have each labelled in full")


def of_erasure(log: Log, texts: Iterable[tuple[int, str]]) -> Iterator[Notice]:
    """Each text is named by an event and its role there."""
    state = log.state()
    plans = [state.plan(run) for run in state.runs]
    in_use = {item for plan in plans for item in plan.items}
    in_use.update(rubric for plan in plans for each in plan.settings.values() for rubric in each.rubrics or ())
    for event, role in texts:
        body = log.event(event).body
        is_of_a_call = isinstance(
            body, ev.DialogueRecorded | ev.ResponseRecorded | ev.JudgmentRecorded | ev.RunConfigured
        )
        if is_of_a_call or (event in in_use and role != "reason"):
            yield Notice("unchecked-labels", "Erasing a text that a model or a judge was shown, or gave,")
            return


def _of_bundle(state: State, seal: ev.BundleExported) -> Iterator[Notice]:
    left_out, whole = set(seal.left_out), "export without --where"
    if left_out:
        yield Notice("left-out", f"A bundle that leaves out {counted(len(left_out), 'run')}", whole)
    if any(left_out & set(sample.runs) and set(sample.runs) - left_out for sample in state.samples.values()):
        yield Notice("chosen-sample", "A bundle with only some of the runs that a sample was drawn from", whole)
    if any(left_out.intersection(runs_ever_planned(state, study)) for study in all_studies(state)):
        yield Notice("off-study", "A bundle that leaves out a run of a registered study", whole)
    if seal.withheld and any(state.judges(run) or state.raters(run) for run in state.runs.keys() - left_out):
        yield Notice("unchecked-labels", "A bundle without its texts", "leave out --withhold-text")


def _of_timestamp(batch: Batch, body: ev.CheckpointTimestamped) -> Iterator[Notice]:
    from sbl_ledger.proof import timestamps  # slow to load

    log = batch.log
    checkpoint = Checkpoint(log.head.origin, body.size, log.root_at(body.size))
    stated = timestamps.stated_time(batch.blob(body.blobs["reply"]), checkpoint)
    if _is_behind(stated.isoformat(), Header.parse(log.row(body.size - 1).header).time):
        yield Notice("clock", "A timestamp that is dated before the events that it covers")


def of_clock(now: str, last: str) -> Iterator[Notice]:
    """Both are times of headers."""
    if now < last and _is_behind(now, last):
        deed = f"Recording while this machine's clock says {now}, though the last event is dated {last},"
        yield Notice("clock", deed, "set the clock that is wrong")


def _is_behind(time: str, earlier: str) -> bool:
    try:
        minute, reached = (datetime.fromisoformat(each).timestamp() // 60 for each in (time, earlier))
    except ValueError:  # a header's pattern admits dates that no calendar has
        return False
    return reached - minute > DRIFT_MINUTES
