"""For `method`: all that went into each sample for people, and what was labelled out of turn."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from sbl_ledger.disclosures.inquiry import Inquiry, grouped, listed
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.disclosures import Disclosure
from sbl_ledger.domain.names import counted
from sbl_ledger.domain.samples import study_that_fixed


class _Row(NamedTuple):
    event: int
    run: int
    kind: Literal["labelled", "judged", "asked"]
    item: int
    n: int


def find(inquiry: Inquiry) -> Iterator[Disclosure]:
    state = inquiry.state
    rows = grouped(inquiry.rows("samples", _Row, size=inquiry.size), lambda row: row.event) if state.samples else {}
    for event, drawn in state.samples.items():
        if set(drawn.runs).isdisjoint(inquiry.runs):
            continue
        filters = "; ".join(f"{facet} is {' or '.join(values)}" for facet, values in drawn.where.items())
        sentences = [
            f"The sample {drawn.name} has {counted(len(drawn.dialogues), 'dialogue')} of "
            f"{listed(map(inquiry.title, drawn.runs))}{f', only where {filters}' if filters else ''}, "
            f"in {f'strata of {listed(drawn.sample.strata)}' if drawn.sample.strata else 'no strata'}.",
            *_whose_seed(inquiry, event),
            *_out_of_turn(drawn, rows.get(event, ())),
        ]
        yield Disclosure("method", " ".join(sentences), [event], of_people=True)


def _whose_seed(inquiry: Inquiry, event: int) -> Iterator[str]:
    """Whoever knows the seed can foresee the draw. So what counts is what the owner could still change by then."""
    drawn = inquiry.state.samples[event]
    seed = drawn.sample.seed
    if seed in inquiry.seeds:
        yield f"It was drawn by {seed}, a seed that you gave."
        if not 0 < inquiry.kept <= event:
            yield "To see what was recorded once the owner knew it, give `verify --since` a checkpoint from before."
        elif between := event - inquiry.kept:
            yield f"The owner recorded {counted(between, 'event')} between your checkpoint and the draw."
        else:
            yield "Nothing was recorded between your checkpoint and the draw."
    elif study := study_that_fixed(inquiry.state, drawn):
        yield f"It was drawn by the seed {seed}, which the study {study.name} had fixed, so the owner could foresee it."
    elif seed:
        yield f"It was drawn by the seed {seed}, which the owner gave."
    else:
        yield "It was drawn by the default seed, so the owner could foresee it, and steer it by a size or a name."


def _out_of_turn(drawn: ev.SampleDrawn, rows: Sequence[_Row]) -> Iterator[str]:
    labelled = {(row.run, row.item) for row in rows if row.kind == "labelled"}
    if labelled and not drawn.version:
        yield f"That draw passed over what people had labelled: {counted(len(labelled), 'dialogue')} of these runs."
    elif labelled:
        inside = len(labelled.intersection((each.run, each.item) for each in drawn.dialogues))
        yield f"People had labelled {counted(len(labelled), 'dialogue')} before the draw, {inside:,} of them in it."
    if late := sum(row.n for row in rows if row.kind == "asked"):
        yield f"Its runs got {counted(late, 'response')} after the draw, which knew nothing of those."
    if late := sum(row.n for row in rows if row.kind == "judged"):
        yield f"Judges gave {counted(late, 'label')} after the draw, when the sample was known."
