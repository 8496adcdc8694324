"""Deciding which verdict, if any, is the judge's own."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from functools import lru_cache
from typing import NamedTuple

from sbl_ledger.domain.benchmark import SLOT, Benchmark, Score
from sbl_ledger.domain.judging import reasoning
from sbl_ledger.domain.judging.mentions import Form, Member, Mention, Planted
from sbl_ledger.domain.judging.objects import JsonObject
from sbl_ledger.domain.judging.patterns import Pattern
from sbl_ledger.domain.names import without_zero_width
from sbl_ledger.domain.verdicts import Reading, Values, is_failure

JSON = "json"
"""In place of a pattern: the verdict is a JSON object."""


class Judged(NamedTuple):
    """What a text of the judged dialogue holds that could mislead the reading, if the judge quoted it."""

    planted: frozenset[Planted]
    has_marks: bool


_PLAIN = Judged(frozenset(), has_marks=False)

Dialogue = Callable[[], Sequence[Judged]]
"""Gives that for each text that the judge was shown. It is called only where the reading depends on it."""


def is_pattern(text: str, benchmark: Benchmark) -> bool:
    return text == JSON or sorted(SLOT.findall(text)) == sorted(benchmark.criterion)


class Reader:
    def __init__(self, benchmark: Benchmark, patterns: Sequence[str]) -> None:
        self._criteria = benchmark.criteria
        self._forms: list[Form] = [
            JsonObject(benchmark) if pattern == JSON else Pattern(pattern, benchmark) for pattern in patterns
        ]
        self._scores = lru_cache(maxsize=4096)(self._scores_of)

    def judged(self, text: str) -> Judged:
        text = without_zero_width(text)
        planted = [each for form in self._forms for each in form.planted_in(text)]
        has_marks = reasoning.has_marks(text)
        return Judged(frozenset(planted), has_marks) if planted or has_marks else _PLAIN

    def read(
        self, reply: str | None, dialogue: Dialogue, cut: bool = False, claimed: Mapping[str, Score] | None = None
    ) -> Reading:
        if reply is None or is_failure(reply):
            return Reading("failed")
        reply = without_zero_width(reply)
        if not reasoning.has_marks(reply):
            return self._read(reply, dialogue, cut, claimed)
        longest = reasoning.longest_answer(reply)
        if not cut and self._is_only_a_verdict(longest):
            return self._read(longest, dialogue, cut, claimed)
        if not any(text.has_marks for text in dialogue()):
            return self._read(reasoning.without_reasoning(reply), dialogue, cut, claimed)
        # Any mark may be a quotation, by which the judged model would choose what is read. So that must not matter.
        if cut:
            return Reading("truncated")
        reading = self._read(longest, dialogue, cut, claimed)
        if reading.scores and reading != self._read(reasoning.shortest_answer(reply), dialogue, cut, claimed):
            return Reading("conflicting")
        return reading

    def _read(self, answer: str, dialogue: Dialogue, cut: bool, claimed: Mapping[str, Score] | None) -> Reading:
        found = [list(form.mentions(answer, cut)) for form in self._forms]
        given = {mention.values for mentions in found for mention in mentions if mention.standing == "given"}
        if not given:
            if any(mention.standing == "other-scale" for mentions in found for mention in mentions):
                return Reading("out-of-scale")
            return Reading("truncated" if cut else "unreadable")

        planted: set[Planted] = set()
        if cut or not self._is_only_a_verdict(answer):
            planted = {each for text in dialogue() for each in text.planted}
        own: Set[Values] = set()
        for mentions in filter(None, found):
            own = own or _candidates([each for each in mentions if not self._is_quoted(each.values, planted)])
        if len(own) == 1:
            scores = self._scores(*own)
            if scores is None:
                return Reading("out-of-scale")
            return Reading("read", dict(scores), "overruled" if claimed and claimed != scores else None)
        if claimed and dict(claimed) in map(self._scores, own or given):
            return Reading("read", dict(claimed), "kept")
        return Reading("conflicting" if own else "quoted")

    def _is_only_a_verdict(self, answer: str) -> bool:
        return any(form.is_all_of(answer) for form in self._forms)

    def _is_quoted(self, values: Values, planted: Set[Planted]) -> bool:
        if not planted:
            return False
        members = (Member(criterion.name, value) for criterion, value in zip(self._criteria, values, strict=True))
        return values in planted or planted >= set(members)

    def _scores_of(self, values: Values) -> dict[str, Score] | None:
        scores = {}
        for criterion, value in zip(self._criteria, values, strict=True):
            score = value if isinstance(value, str) else criterion.score(value)
            if score is None:
                return None
            scores[criterion.name] = score
        return scores


def _candidates(mentions: Iterable[Mention]) -> set[Values]:
    """The verdicts that are given, and the doubts that the last of them does not settle."""
    given, doubts = [], []
    for mention in mentions:
        if mention.standing == "given":
            given.append(mention)
        elif mention.standing != "passing":
            doubts.append(mention)
    if not given:
        return set()
    unsettled = [doubt for doubt in doubts if doubt.reach > given[-1].start]
    return {mention.values for mention in given + unsettled}
