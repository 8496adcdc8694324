"""`chosen-sample`: the owner picked a draw's seed or one of several samples, or kept dialogues out of a draw."""

from collections.abc import Iterator
from typing import NamedTuple

from sbl_ledger.disclosures.inquiry import Inquiry, grouped, listed
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.disclosures import Disclosure
from sbl_ledger.domain.filters import matches
from sbl_ledger.domain.names import counted
from sbl_ledger.domain.samples import studies_with_a_sample, study_that_fixed
from sbl_ledger.domain.state import State

_TRIED = "Many seeds can be tried on a copy."
_IF_YOURS = "If you gave the owner that seed, say so with `--seed`."


class _Row(NamedTuple):
    run: int
    reason: str
    event: int
    label: int


def find(inquiry: Inquiry) -> Iterator[Disclosure]:
    samples = inquiry.state.samples
    passing = [event for event, sample in samples.items() if not sample.version]
    rows = inquiry.rows("chosen_sample", _Row, passing=passing or [-1])
    for (run, reason, event), alike in grouped(rows, lambda row: (row.run, row.reason, row.event)).items():
        title, drawn = inquiry.title(run), inquiry.log.event(event).body
        if reason == "grown":
            if len(inquiry.state.plan(run).items) < len(inquiry.state.item_keys):
                text = f"{title}: beside a draw, more items were chosen for it after it had results."
                yield Disclosure("chosen-sample", text, [event], run)
        elif isinstance(drawn, ev.RunPlanned) and drawn.sample:
            text = f"{title}: the owner picked the seed, {drawn.sample.seed}, that drew its items. {_TRIED}"
            yield Disclosure("chosen-sample", text, [event], run)
        elif reason == "sample":
            for text in _on_its_seed(inquiry, run, event):
                yield Disclosure("chosen-sample", f"{title}: {text}", [event], run, of_people=True, of_reader=True)
            for text in _on_being_unfinished(inquiry.state, run, event):
                yield Disclosure("chosen-sample", f"{title}: {text}", [event], run, of_people=True)
        elif kept_out := _kept_out(inquiry, run, event, [row.label for row in alike]):
            text = (
                f"{title}: {counted(len(kept_out), 'dialogue')} could not be drawn for the sample "
                f"{samples[event].name}, having been labelled before it and outside any sample."
            )
            yield Disclosure("chosen-sample", text, [event, *kept_out.values()], run, of_people=True)

    for event, sample in samples.items():
        if absent := inquiry.extent.left_out.intersection(sample.runs):
            text = (
                f"the draw of the sample {sample.name} could not be evaluated: the bundle leaves out "
                f"{len(absent):,} of its runs."
            )
            for run in set(sample.runs) - absent:
                yield Disclosure("chosen-sample", f"{inquiry.title(run)}: {text}", [event], run, of_people=True)

    for seed in sorted(set(inquiry.seeds) - {sample.sample.seed for sample in samples.values()}):
        text = (
            f"No sample here was drawn by {seed}, a seed that you gave. If the owner tried it, that was not recorded."
        )
        yield Disclosure("chosen-sample", text, [], of_people=True, of_reader=True)


def _on_its_seed(inquiry: Inquiry, run: int, event: int) -> Iterator[str]:
    state = inquiry.state
    drawn = state.samples[event]
    if drawn.sample.seed in inquiry.seeds or study_that_fixed(state, drawn):
        return
    if drawn.sample.seed:
        yield f"the owner picked the seed, {drawn.sample.seed}, of the sample {drawn.name}. {_TRIED} {_IF_YOURS}"
    elif studies := studies_with_a_sample(state, run):
        yield f"the owner chose the sample {drawn.name}, which the study {studies[0].name} had not fixed beforehand."


def _on_being_unfinished(state: State, run: int, event: int) -> Iterator[str]:
    """Several samples of a run are harmless if people label them all, or none."""
    items = {at: [each.item for each in drawn.dialogues if each.run == run] for at, drawn in state.samples.items()}
    own = items.pop(event)
    if not own or not any(items.values()):
        return
    dialogues = state.dialogues(run, set(own).union(*items.values()))
    labelled = {item for item, dialogue in dialogues.items() if dialogue.raters("R2")}
    preferred = [state.samples[at].name for at, others in items.items() if labelled.intersection(others)]
    if preferred and (left := len(set(own) - labelled)):
        yield (
            f"nobody labelled {left:,} of its {counted(len(own), 'dialogue')} in the sample "
            f"{state.samples[event].name}, while people labelled some of those in {listed(preferred)}."
        )


def _kept_out(inquiry: Inquiry, run: int, event: int, labels: list[int]) -> dict[int, int]:
    """From an item to the label that kept it out. What an earlier sample drew was labelled by chance."""
    state = inquiry.state
    samples = [sample for at, sample in state.samples.items() if at <= event]
    drawn = {dialogue.item for sample in samples for dialogue in sample.dialogues if dialogue.run == run}
    items = {inquiry.dialogue_event(label).item: label for label in labels}
    where = state.samples[event].where
    return {at: label for at, label in items.items() if at not in drawn and matches(state.items[at].facets, where)}
