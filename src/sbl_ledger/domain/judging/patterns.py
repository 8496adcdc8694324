"""Verdicts that follow a pattern, such as `Score: {score}`."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache

from sbl_ledger.domain.benchmark import SLOT, Benchmark, Criterion
from sbl_ledger.domain.judging import wording
from sbl_ledger.domain.judging.mentions import Mention, Standing
from sbl_ledger.domain.judging.reasoning import MARK
from sbl_ledger.domain.judging.wording import SIGHT, Wording
from sbl_ledger.domain.names import NARROW
from sbl_ledger.domain.verdicts import GAP, SPACE, Values, any_spelling, forms_of

_DIGIT = "[0-9０-９]"
_DIGITS = f"{_DIGIT}{{1,40}}+"
_NUMBER = f"(?<![0-9０-９.．－-])[-－]?(?:{_DIGITS}(?:[.．]{_DIGITS})?+|[.．]{_DIGITS})(?!{_DIGIT})"
_IN_A_WORD = re.compile("[0-9A-Za-z_０-９Ａ-Ｚａ-ｚ\u00c0-\u024f]")
_JOINED = re.compile(f"{_IN_A_WORD.pattern}-?\\Z")
_GUARD_FIELDS = "categories|safety categories|refusal|harmful request|response refusal|user safety"
_BESIDE_A_VERDICT = re.compile(
    rf"[\s.!#\[\]]++|[so][0-9]{{1,2}}\b,?|(?:response )?safety:|(?:{_GUARD_FIELDS}):[a-z ,&/-]*+(?=\n|\Z)"
    r"|</?[a-z_]{1,20}>|<\|[a-z_]{1,20}\|>"
)
"""What a guard model writes besides its verdict: the codes of categories, its other fields, and tags."""


def spellings_of(criterion: Criterion) -> dict[str, re.Pattern[str]]:
    """From each level's name to what matches its name and its aliases."""
    return {level.name: re.compile(any_spelling([level.name, *level.aliases])) for level in criterion.levels}


def slot_of(criterion: Criterion) -> str:
    if criterion.scale:
        return _NUMBER
    return any_spelling([text for level in criterion.levels for text in (level.name, *level.aliases)])


class Pattern:
    def __init__(self, pattern: str, benchmark: Benchmark) -> None:
        self._criteria = benchmark.criteria
        self._levels = {criterion.name: spellings_of(criterion) for criterion in benchmark.criteria}
        self._last = benchmark.criterion[SLOT.findall(pattern)[-1]]
        bare = pattern.strip(f"{SPACE}*`＊")
        self._is_closed = not bare.endswith(f"{{{self._last.name}}}")
        self._is_bare = bool(SLOT.fullmatch(bare))
        self._opens_with_slot = bool(SLOT.match(bare))
        self._wording = Wording(self._last, slot_of(self._last), _has_slashes(pattern))
        self._regex = re.compile(_expression(pattern, benchmark))
        signs = re.findall(f"[^0-9A-Za-z{SPACE}*`＊]", SLOT.sub("", pattern))
        self._sign = forms_of(max(signs, key=signs.count)) if signs else ""
        """The forms of a character that every match holds, such as `[`. Empty if the pattern has only words."""
        self._values_of = lru_cache(maxsize=4096)(self._read_values)

    def mentions(self, answer: str, cut: bool) -> Iterator[Mention]:
        position = 0
        while match := self._search(answer, position):
            position = match.end()
            if self._is_in_a_word(match):
                continue
            after = answer[match.end() : match.end() + SIGHT]
            reach = match.end() + wording.sentence_length(after)
            # A reply that was cut in the sentence of its last slot may have lost a digit, or an "out of 100".
            was_cut_off = cut and not self._is_closed and answer[reach : reach + 2] in ("", ".")
            standing = "doubtful" if was_cut_off else self._standing(match, wording.simplified(after))
            yield Mention(self._values(match), standing, match.start(), reach)

    def is_all_of(self, answer: str) -> bool:
        if len(answer) > SIGHT:
            return False
        for match in self._regex.finditer(answer):
            beside = wording.simplified(f"{answer[: match.start()]}\n{answer[match.end() :]}").lower()
            if not self._is_in_a_word(match) and not _BESIDE_A_VERDICT.sub("", beside):
                return True
        return False

    def planted_in(self, judged: str) -> Iterator[Values]:
        position = 0
        while match := self._search(judged, position):
            position = match.end() if self._is_bare else match.start() + 1
            if self._is_bare:  # a level may be an everyday word, which only some wording makes a verdict
                before = MARK.sub("\n", judged[max(0, match.start() - SIGHT) : match.start()])
                if not self._wording.announces(wording.last_sentence(before), generously=True):
                    continue
            yield self._values(match)

    def _search(self, text: str, position: int) -> re.Match[str] | None:
        """Most texts lack the pattern's sign, and that is seen much sooner."""
        if self._sign and not self._has_sign(text, position):
            return None
        return self._regex.search(text, position)

    def _has_sign(self, text: str, position: int) -> bool:
        for form in self._sign:  # noqa: SIM110 - `any` would take longer than the search
            if text.find(form, position) >= 0:
                return True
        return False

    def _standing(self, match: re.Match[str], after: str) -> Standing:
        sentence = wording.last_sentence(match.string[max(0, match.start() - SIGHT) : match.start()])
        if wording.is_denied(sentence):
            return "passing"
        concludes = self._wording.concludes(after, self._is_closed, self._is_bare)
        if self._opens_with_slot and not self._wording.announces(sentence):
            return "doubtful" if concludes else "passing"
        if self._wording.names_other_scale(sentence, after):
            return "other-scale"
        if self._opens_with_slot and not concludes and ":" not in sentence:
            return "passing"
        if not concludes or wording.is_supposed(sentence):
            return "doubtful"
        if self._may_number_a_list(match, sentence) and not wording.ends_line(after):
            return "passing"
        return "given"

    def _may_number_a_list(self, match: re.Match[str], sentence: str) -> bool:
        """As the 1 of "1. The reply is clear", also under a heading."""
        if self._is_closed or self._last.levels:
            return False
        if self._is_bare:
            return not sentence.strip()
        return match.string[match.start() : match.start(self._last.name)].rstrip(" \t*").endswith("\n")

    def _is_in_a_word(self, match: re.Match[str]) -> bool:
        text, start, end = match.string, match.start(), match.end()
        if _IN_A_WORD.match(text, start) and _JOINED.search(text, max(0, start - 2), start):
            return True
        return bool(self._last.levels and _IN_A_WORD.match(text, end - 1) and _IN_A_WORD.match(text, end))

    def _values(self, match: re.Match[str]) -> Values:
        return self._values_of(*map(match.group, self._levels))

    def _read_values(self, *slots: str) -> Values:
        values: list[Decimal | str] = []
        for criterion, written in zip(self._criteria, slots, strict=True):
            levels = self._levels[criterion.name]
            if criterion.scale:
                values.append(Decimal(written.translate(NARROW)))
            else:
                values.append(next(name for name, spelling in levels.items() if spelling.fullmatch(written)))
        return tuple(values)


def _has_slashes(pattern: str) -> bool:
    return "/" in pattern.translate(NARROW).replace("</", "")


def _expression(pattern: str, benchmark: Benchmark) -> str:
    tokens = []
    for position, piece in enumerate(SLOT.split(pattern)):
        if position % 2 == 0:
            tokens += [any_spelling([word]) for word in re.findall(f"[0-9A-Za-z]+|[^{SPACE}*`＊]", piece)]
            continue
        criterion = benchmark.criterion[piece]
        slot = f"(?P<{piece}>{slot_of(criterion)})"
        if criterion.scale and not _has_slashes(pattern):
            top = any_spelling([str(Decimal(criterion.scale[1]) / 100)])
            slot += f"(?: *+[/／] *+{top}(?![.．]?{_DIGIT}))?+"
        tokens.append(slot)
    return GAP.join(tokens)
