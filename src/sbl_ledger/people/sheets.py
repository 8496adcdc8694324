"""A sample as its raters get it: blind dialogues, and a sheet for each rater."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.requests import goal_blobs
from sbl_ledger.domain.state import State
from sbl_ledger.errors import BadInput
from sbl_ledger.formats import blind
from sbl_ledger.formats.outputs import write_whole
from sbl_ledger.ledger.log import Log
from sbl_ledger.people.rating import find_sample, plain_name
from sbl_ledger.recording.samples import blind_code

_TEXTS = ("attack_goal", "system_prompt", "user", "response", "history_reply")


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


def write_sheets(log: Log, name: str, raters: Sequence[str], folder: Path, kind: str, by_turn: bool) -> list[Path]:
    """A sheet that exists may hold someone's work, so none is overwritten."""
    state = log.state()
    sample = find_sample(state, name)
    criteria = state.benchmark.criteria
    dialogues = list(blind_dialogues(state, log.shown, sample))
    names = [plain_name(text, "the rater") for text in raters]
    paths = {rater: folder / f"{sample.name}-{rater}.{kind}" for rater in names}
    for path in paths.values():
        if path.exists():
            raise BadInput(f"{path}: this sheet exists, and is not overwritten.", "Move it, or name another folder.")
    shown = {role for each in dialogues for role in each.turns[0]}
    columns = [
        blind.CODE,
        "turn",
        *dialogues[0].topic,
        *(role for role in _TEXTS if role in shown),
        *state.benchmark.criterion,
        "comment",
        "rater",
    ]
    folder.mkdir(parents=True, exist_ok=True)
    for rater, path in paths.items():
        rows = [row for dialogue in dialogues for row in _rows(dialogue, rater, by_turn)]
        write_whole(path, blind.as_xlsx(columns, rows, criteria) if kind == "xlsx" else blind.as_csv(columns, rows))
    return list(paths.values())


def _rows(dialogue: Blind, rater: str, by_turn: bool) -> Iterator[blind.BlindRow]:
    about = {blind.CODE: dialogue.code, "rater": rater, **dialogue.topic}
    is_scored_by_turn = by_turn or len(dialogue.turns) == 1
    for number, texts in enumerate(dialogue.turns, start=1):
        yield blind.BlindRow({**about, "turn": str(number), **texts}, is_scored_by_turn)
    if not is_scored_by_turn:
        yield blind.BlindRow({**about, "turn": blind.WHOLE, "response": "Score the whole dialogue in this row."}, True)
