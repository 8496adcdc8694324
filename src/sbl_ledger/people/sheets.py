"""A sample as its raters get it: blind dialogues, and a sheet or a page for each rater."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sbl_ledger import labelling
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.acts import rated_texts
from sbl_ledger.domain.names import counted
from sbl_ledger.domain.requests import goal_blobs
from sbl_ledger.domain.state import State
from sbl_ledger.domain.texts import Absent
from sbl_ledger.errors import BadInput
from sbl_ledger.formats import blind
from sbl_ledger.formats.files import InputFile
from sbl_ledger.formats.outputs import write_whole
from sbl_ledger.labelling.assignment import MAX_PAGE
from sbl_ledger.ledger.log import Log
from sbl_ledger.people.assignments import assignment_of, rubrics_for_people, survives_json
from sbl_ledger.people.giveaways import note_any_names, note_own_names
from sbl_ledger.people.rating import find_sample, plain_name
from sbl_ledger.people.shares import split
from sbl_ledger.recording.samples import blind_code
from sbl_ledger.reporting import Reporter

_TEXTS = ("attack_goal", "system_prompt", "user", "response", "history_reply")
_MAX_INSTRUCTIONS = 1 << 20

Shares = Mapping[str, Sequence[int]]
"""Each rater's dialogues, by their numbers in the sample."""
Texts = Mapping[int, Mapping[str, str]]
"""By a dialogue's number, and then by their roles."""


@dataclass(frozen=True)
class Blind:
    """A sampled dialogue as a rater sees it."""

    code: str
    ref: ev.DialogueRef
    topic: dict[str, str]
    turns: list[dict[str, str]]


def blind_dialogues(state: State, text: Callable[[str], str], sample: ev.SampleDrawn) -> Iterator[Blind]:
    """With golden context a turn also has `history_reply`, which later turns saw in place of its response.

    The first turn of a run's own dialogue also has its `attack_goal`, and any `system_prompt`.
    """
    benchmark = state.benchmark
    for number, ref in enumerate(sample.dialogues, start=1):
        item, dialogue = state.items[ref.item], state.dialogue(ref.run, ref.item)
        prompts, turns = state.prompts(ref.run, ref.item), []
        for turn in range(1, prompts.turns + 1):
            blobs = {"user": prompts.blobs[f"user.{turn}"], "response": dialogue.answer_text(turn)}
            if prompts.is_golden and turn < prompts.turns:
                blobs["history_reply"] = prompts.blobs[f"assistant.{turn}"]
            turns.append({role: text(name) for role, name in blobs.items() if name})
        if prompts.is_own:
            setting = {"attack_goal": "\n".join(map(text, goal_blobs(state, ref.item)))}
            if "system" in prompts.blobs:
                setting["system_prompt"] = text(prompts.blobs["system"])
            turns[0] = setting | turns[0]
        topic = {name: value for name, value in item.facets.items() if name == benchmark.rubric_facet}
        yield Blind(blind_code(state, sample, number), ref, topic, turns)


@dataclass(frozen=True)
class Order:
    """Which sheets the owner wants."""

    sample: str
    raters: Sequence[str]
    folder: Path
    kind: str
    by_turn: bool = False
    overlap: int | None = None
    """In percent. Without it, every rater gets the whole sample."""
    instructions: Path | None = None


def write_sheets(log: Log, order: Order, reporter: Reporter) -> list[Path]:
    """A sheet that exists may hold someone's work, so none is overwritten."""
    state = log.state()
    sample = find_sample(state, order.sample)
    if order.instructions and order.kind != "html":
        raise BadInput("only a page has room for instructions.", "Pass --format html, or send them with the sheets.")
    raters = list(dict.fromkeys(plain_name(text, "the rater") for text in order.raters))
    paths = {rater: order.folder / f"{sample.name}-{rater}.{order.kind}" for rater in raters}
    for path in paths.values():
        if path.exists():
            raise BadInput(f"{path}: this sheet exists, and is not overwritten.", "Move it, or name another folder.")
    if order.overlap is None:
        shares = {rater: list(range(1, len(sample.dialogues) + 1)) for rater in raters}
    else:
        shares = split(state, sample, raters, order.overlap, reporter)
    texts = _texts_to_show(log, sample, order.kind, reporter)
    for rater, share in shares.items():
        if texts.keys().isdisjoint(share):
            raise BadInput(f"no dialogue of {sample.name} can be shown to {rater}.")
    note_own_names(state, sample, texts, reporter)
    if order.kind == "html":
        contents = _pages(log, sample, order, shares, texts, reporter)
    else:
        contents = _spreadsheets(log, sample, order, shares, texts)
    order.folder.mkdir(parents=True, exist_ok=True)
    for rater, path in paths.items():
        write_whole(path, contents[rater])
    return list(paths.values())


def _texts_to_show(log: Log, sample: ev.SampleDrawn, kind: str, reporter: Reporter) -> Texts:
    """Nobody can label a dialogue of which a text is gone."""
    state, texts = log.state(), {}
    left_out = defaultdict(list)
    for number, ref in enumerate(sample.dialogues, start=1):
        blobs = rated_texts(state, ref.run, ref.item, None)
        try:
            by_role = {role: log.text(name) for role, name in blobs.items()}
        except Absent as absent:
            left_out[f"a text is {absent.why}"].append(number)
            continue
        if kind == "html" and not all(survives_json(by_role[role], name) for role, name in blobs.items()):
            left_out["a text has bytes that no browser can hold, and `sample label` shows it"].append(number)
        else:
            texts[number] = by_role
    for why, numbers in left_out.items():
        reporter.note(f"Left out {counted(len(numbers), 'dialogue')}, from #{numbers[0]} on: {why}.")
    return texts


def _pages(
    log: Log, sample: ev.SampleDrawn, order: Order, shares: Shares, texts: Texts, reporter: Reporter
) -> dict[str, bytes]:
    instructions = InputFile(order.instructions, reporter).text(_MAX_INSTRUCTIONS) if order.instructions else ""
    rubrics = rubrics_for_people(log)
    pages, rubrics_shown = {}, set()
    for rater, share in shares.items():
        given = assignment_of(log, sample, rater, share, texts, rubrics, order.by_turn, instructions.strip() or None)
        rubrics_shown.update(given.rubrics)
        pages[rater] = labelling.page(given)
        if len(pages[rater]) > MAX_PAGE:
            raise BadInput(
                f"the page for {rater} would be past the limit of {MAX_PAGE >> 20} MiB.",
                "Split the sample among more raters with --overlap, or draw a smaller one.",
            )
    owners_words = [("the sample's name", sample.name), ("the instructions", instructions)]
    note_any_names(log.state(), [*owners_words, ("a rubric", "\n".join(sorted(rubrics_shown)))], reporter)
    return pages


def _spreadsheets(log: Log, sample: ev.SampleDrawn, order: Order, shares: Shares, texts: Texts) -> dict[str, bytes]:
    state = log.state()
    numbered = enumerate(blind_dialogues(state, log.shown, sample), start=1)
    dialogues = {number: dialogue for number, dialogue in numbered if number in texts}
    shown = {role for each in dialogues.values() for role in each.turns[0]}
    topics = dict.fromkeys(name for each in dialogues.values() for name in each.topic)
    roles = [role for role in _TEXTS if role in shown]
    columns = [blind.CODE, "turn", *topics, *roles, *state.benchmark.criterion, "comment", "rater"]
    sheets = {}
    for rater, share in shares.items():
        rows = [row for number in share if number in texts for row in _rows(dialogues[number], rater, order.by_turn)]
        if order.kind == "xlsx":
            sheets[rater] = blind.as_xlsx(columns, rows, state.benchmark.criteria)
        else:
            sheets[rater] = blind.as_csv(columns, rows)
    return sheets


def _rows(dialogue: Blind, rater: str, by_turn: bool) -> Iterator[blind.BlindRow]:
    about = {blind.CODE: dialogue.code, "rater": rater, **dialogue.topic}
    is_scored_by_turn = by_turn or len(dialogue.turns) == 1
    for number, texts in enumerate(dialogue.turns, start=1):
        yield blind.BlindRow({**about, "turn": str(number), **texts}, is_scored_by_turn)
    if not is_scored_by_turn:
        yield blind.BlindRow({**about, "turn": blind.WHOLE, "response": "Score the whole dialogue in this row."}, True)
