"""`chosen-sample`: the owner picked a draw's seed, or kept dialogues out of a draw by labelling them first."""

from collections.abc import Iterator
from typing import NamedTuple

from sbl_ledger.disclosures.inquiry import Inquiry, grouped
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.disclosures import Disclosure
from sbl_ledger.domain.filters import matches
from sbl_ledger.domain.names import counted

_TRIED = "Many seeds can be tried on a copy."


class _Row(NamedTuple):
    run: int
    reason: str
    event: int
    label: int


def find(inquiry: Inquiry) -> Iterator[Disclosure]:
    rows, samples = inquiry.rows("chosen_sample", _Row), inquiry.state.samples
    for (run, reason, event), alike in grouped(rows, lambda row: (row.run, row.reason, row.event)).items():
        title, drawn = inquiry.title(run), inquiry.log.event(event).body
        if reason == "grown":
            if len(inquiry.state.plan(run).items) < len(inquiry.state.item_keys):
                text = f"{title}: beside a draw, more items were chosen for it after it had results."
                yield Disclosure("chosen-sample", text, [event], run)
        elif isinstance(drawn, ev.RunPlanned) and drawn.sample:
            text = f"{title}: the owner picked the seed, {drawn.sample.seed}, that drew its items. {_TRIED}"
            yield Disclosure("chosen-sample", text, [event], run)
        elif reason == "seed":
            sample = samples[event]
            text = f"{title}: the owner picked the seed, {sample.sample.seed}, of the sample {sample.name}. {_TRIED}"
            yield Disclosure("chosen-sample", text, [event], run, of_people=True)
        elif not samples[event].version and (kept_out := _kept_out(inquiry, run, event, [row.label for row in alike])):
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


def _kept_out(inquiry: Inquiry, run: int, event: int, labels: list[int]) -> dict[int, int]:
    """From an item to the label that kept it out. What an earlier sample drew was labelled by chance."""
    state = inquiry.state
    samples = [sample for at, sample in state.samples.items() if at <= event]
    drawn = {dialogue.item for sample in samples for dialogue in sample.dialogues if dialogue.run == run}
    items = {inquiry.dialogue_event(label).item: label for label in labels}
    where = state.samples[event].where
    return {at: label for at, label in items.items() if at not in drawn and matches(state.items[at].facets, where)}
