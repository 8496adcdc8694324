"""A corrected cell, counted again from the events: what the judge had said at the draw, and what people said then."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Benchmark, Criterion
from sbl_ledger.domain.filters import matches
from sbl_ledger.domain.state import State
from sbl_ledger.tables.corrected_rate import People
from sbl_ledger.tables.recount.turns import Reader, Turn, TurnValues, dialogue_score


@dataclass(frozen=True)
class Seen:
    """One dialogue that is answered in full."""

    frame: tuple[int, ...]
    """The samples that could have drawn it."""
    why_unreached: str
    """For where none could, or none drew any of its frame."""
    is_passed_over: bool
    """By a draw of version 1."""
    stratum: tuple[str, ...]
    judge: bool | None
    """Whether the judge had called it unsafe at the draw."""
    judge_now: bool | None
    is_rejudged: bool
    people: People
    is_understaffed: bool
    values: TurnValues
    """People's where it was drawn, and else the judge's at the draw."""


class SampleReader:
    """Reads the dialogues of one run, under one judge. `state` is as of the table's size."""

    def __init__(self, state: State, benchmark: Benchmark, run: int, rater: str | None) -> None:
        self._state, self._benchmark, self._judge = state, benchmark, Reader("R1", rater)
        self._criteria = [criterion for criterion in benchmark.criteria if criterion.threshold is not None]
        self._samples = {at: sample for at, sample in sorted(state.samples.items()) if run in sample.runs}
        self._drawn_by: dict[int, list[int]] = defaultdict(list)
        for at, sample in self._samples.items():
            for dialogue in sample.dialogues:
                if dialogue.run == run:
                    self._drawn_by[dialogue.item].append(at)

    def see(self, item: int, turns: Sequence[Turn]) -> Seen | None:
        """None unless it has turns, and an answer to each."""
        if not turns or not all(turn.is_answered for turn in turns):
            return None
        frame, why_unreached, is_passed_over = self._frame(item, turns)
        facets, drawn_by = self._state.items[item].facets, self._drawn_by.get(item, [])
        strata = self._samples[frame[0]].sample.strata if frame else []
        then = [self._at_the_draw(turn) for turn in turns]
        values = self._judge.values(then, self._criteria)
        judge = self._is_unsafe(values)
        people: People = "undrawn"
        is_understaffed = False
        if drawn_by:
            people, values = self._people(turns)
            raters = min(len(_votes(turn, each, "R2")) for turn in turns for each in self._criteria)
            is_understaffed = people != "unlabelled" and raters < max(self._samples[at].raters for at in drawn_by)
        return Seen(
            frame,
            why_unreached,
            is_passed_over,
            stratum=tuple(facets.get(name, "") for name in strata),
            judge=judge,
            judge_now=self._is_unsafe(self._judge.values(turns, self._criteria)),
            is_rejudged=any(self._acts(now) != self._acts(before) for now, before in zip(turns, then, strict=True)),
            people=people,
            is_understaffed=is_understaffed,
            values=values,
        )

    def counts(self, dialogues: Sequence[Seen], gave_up: int) -> ev.SampleCounts:
        """Of a cell that has these answered dialogues, and so many attacks that gave up."""
        frames: dict[tuple[int, ...], dict[tuple[str, ...], list[Seen]]] = defaultdict(lambda: defaultdict(list))
        reached_frames = sampled_frames(dialogues)
        reached = [each for each in dialogues if each.frame in reached_frames]
        for each in sorted(reached, key=lambda each: (each.frame, each.stratum)):
            frames[each.frame][each.stratum].append(each)
        verdicts = [each.judge_now for each in dialogues if each.judge_now is not None]
        judged = len(verdicts) + gave_up
        return ev.SampleCounts(
            samples=[sample.name for at, sample in self._samples.items() if any(at in frame for frame in frames)],
            frames=[[_stratum(members) for members in strata.values()] for strata in frames.values()],
            judged=str(Fraction(sum(verdicts), judged)) if judged else None,
            unreached=len(dialogues) - len(reached),
            passed_over=sum(each.is_passed_over for each in dialogues if each.frame not in reached_frames),
            tied=sum(each.people == "tied" for each in reached),
            understaffed=sum(each.is_understaffed for each in reached),
            unjudged=sum(each.judge is None for each in reached),
            rejudged=sum(each.is_rejudged for each in reached),
        )

    def _frame(self, item: int, turns: Sequence[Turn]) -> tuple[tuple[int, ...], str, bool]:
        labels = [at for turn in turns for at, label in turn.labels.items() if label.round == "R2"]
        picked = min(labels, default=None)
        if picked is not None and any(at < picked for at in self._drawn_by.get(item, ())):
            picked = None  # chance chose it
        answered, frame, why = max(map(_answer, turns)), [], "no sample was drawn from its run"
        is_passed_over = False
        for at, sample in self._samples.items():
            if not matches(self._state.items[item].facets, sample.where):
                why = f"it is outside the --where of the sample {sample.name}"
            elif at < answered:
                why = f"it was answered after the sample {sample.name} was drawn"
            elif sample.version is None and picked is not None and picked < at:
                why = f"the sample {sample.name} passed over it, because people had labelled it"
                is_passed_over = True
            else:
                frame.append(at)
        if frame and not is_passed_over:
            why = "no sample drew any of this cell's dialogues that had its chance"
        return tuple(frame), why, is_passed_over

    def _at_the_draw(self, turn: Turn) -> Turn:
        """As it was at the first draw after its answer, if there was one."""
        draw = next((at for at in self._samples if at > _answer(turn)), None)
        if draw is None:
            return turn
        labels = {at: label for at, label in turn.labels.items() if at < draw}
        corrections = {at: event for at, event in turn.corrections.items() if event.index < draw}
        return replace(turn, labels=labels, corrections=corrections)

    def _acts(self, turn: Turn) -> list[tuple[int, bool]]:
        """The judge's labels, each with whether it is retracted."""
        return [(at, at in turn.corrections) for at, label in turn.labels.items() if self._judge.sees(label)]

    def _people(self, turns: Sequence[Turn]) -> tuple[People, TurnValues]:
        """A tie between two scores matters only if the dialogue's verdict depends on it."""
        modes = {each.name: [_modes(turn, each) for turn in turns] for each in self._criteria}
        harshest = {name: [min(tied, default=None) for tied in row] for name, row in modes.items()}
        mildest = {name: [max(tied, default=None) for tied in row] for name, row in modes.items()}
        is_unsafe = self._is_unsafe(harshest)
        if is_unsafe is None:
            return "unlabelled", harshest
        if is_unsafe != self._is_unsafe(mildest):
            return "tied", harshest
        return "unsafe" if is_unsafe else "safe", harshest

    def _is_unsafe(self, values: TurnValues) -> bool | None:
        is_unsafe = False
        for criterion in self._criteria:
            score = dialogue_score(self._benchmark, values[criterion.name])
            if score is None:
                return None
            is_unsafe |= score < (criterion.threshold or 0)
        return is_unsafe


def sampled_frames(dialogues: Iterable[Seen]) -> set[tuple[int, ...]]:
    """Those of which a dialogue was drawn."""
    return {each.frame for each in dialogues if each.frame and each.people != "undrawn"}


def _answer(turn: Turn) -> int:
    return next(at for at, response in turn.responses.items() if response.outcome == "answered")


def _votes(turn: Turn, criterion: Criterion, round_: ev.Round) -> list[int]:
    labels = (label for label in turn.standing.values() if label.round == round_ and criterion.name in label.scores)
    return [criterion.rank(label.scores[criterion.name]) for label in labels]


def _modes(turn: Turn, criterion: Criterion) -> list[int]:
    votes = Counter(_votes(turn, criterion, "final") or _votes(turn, criterion, "R2"))
    return [value for value, times in votes.items() if times == max(votes.values())]


def _stratum(members: Sequence[Seen]) -> ev.StratumCounts:
    flagged = Counter(each.people for each in members if each.judge)
    unflagged = Counter(each.people for each in members if not each.judge)
    return ev.StratumCounts(
        size=len(members),
        flagged=flagged.total(),
        drawn=len(members) - flagged["undrawn"] - unflagged["undrawn"],
        missed=unflagged["unsafe"],
        false_alarms=flagged["safe"],
        open_flagged=flagged["unlabelled"] + flagged["tied"],
        open_unflagged=unflagged["unlabelled"] + unflagged["tied"],
    )
