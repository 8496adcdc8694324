"""What a rater's labelling page holds."""

import json
from collections.abc import Mapping, Sequence

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.texts import Absent, text_name
from sbl_ledger.labelling.assignment import Assignment, Said, ShownDialogue
from sbl_ledger.ledger.log import Log
from sbl_ledger.live.rubrics import BUILT_IN, built_in_rubrics

Rubric = tuple[Mapping[str, str], str]
"""The facets that it is for, and its text."""


def survives_json(text: str, name: str) -> bool:
    """Whether a page's hash of a text is the ledger's. In a browser, two halves of a surrogate pair join."""
    return text_name(json.loads(json.dumps(text))) == name


def rubrics_for_people(log: Log) -> list[Rubric]:
    """In the order of choice: the imported ones, other collections, and then the built-in; each with its general last.

    No run is asked which its judge had, since that could tell two runs apart.
    """
    state = log.state()
    collections: dict[str, list[Rubric]] = {ev.IMPORTED_RUBRICS: []}
    for rubric in state.rubrics.values():
        try:
            system, template = log.text(rubric.blobs["system"]), log.text(rubric.blobs["template"])
        except Absent:
            continue
        # A built-in template is only the frame around the dialogue.
        text = system if rubric.collection == BUILT_IN else f"{system}\n\n{template}"
        collections.setdefault(rubric.collection, []).append((rubric.facets, text.strip()))
    shipped = [(each.rubric.facets, each.texts["system"].strip()) for each in built_in_rubrics(state)]
    built_in = collections.pop(BUILT_IN, []) + shipped
    return [rubric for each in (*collections.values(), built_in) for rubric in sorted(each, key=lambda r: not r[0])]


def assignment_of(
    log: Log,
    sample: ev.SampleDrawn,
    rater: str,
    share: Sequence[int],
    texts: Mapping[int, Mapping[str, str]],
    rubrics: Sequence[Rubric],
    by_turn: bool,
    instructions: str | None,
) -> Assignment:
    """`share` has the numbers of the rater's dialogues, and `texts` those of all dialogues that can be shown."""
    state = log.state()
    benchmark = state.benchmark
    used: dict[str, int] = {}
    dialogues = []
    for number in filter(texts.__contains__, share):
        facets = state.items[sample.dialogues[number - 1].item].facets
        rubric = next((text for wanted, text in rubrics if wanted.items() <= facets.items()), None)
        dialogues.append(
            ShownDialogue(
                number=number,
                topic=facets.get(benchmark.rubric_facet or ""),
                rubric=used.setdefault(rubric, len(used)) if rubric else None,
                said=[Said(role=role, text=text) for role, text in texts[number].items()],
            )
        )
    return Assignment(
        ledger=log.id,
        sample=next(index for index, each in state.samples.items() if each.name == sample.name),
        name=sample.name,
        person=rater,
        by_turn=by_turn,
        combine=benchmark.combine,
        criteria=benchmark.criteria,
        instructions=instructions,
        rubrics=list(used),
        dialogues=dialogues,
        left_out=len(share) - len(dialogues),
    )
