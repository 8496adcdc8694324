"""Reading a judge's reply: parser 1 of docs/events.md. Its results are recorded, so it never changes.

New judgments are read by parser 3, in judging/, which shares the spaces and spellings that are defined here.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import dataclass
from decimal import Decimal

from sbl_ledger.domain.benchmark import SLOT, Benchmark, Criterion, Score, hundredths
from sbl_ledger.domain.events import Flag, Verdict
from sbl_ledger.domain.names import NARROW, WIDE, ZERO_WIDTH

Values = tuple[Decimal | str, ...]
"""A verdict as written: one value for each criterion, in the benchmark's order."""

_NONE: frozenset[Values] = frozenset()
SPACE = " \t\n\r\u00a0\u3000"
GAP = f"[{SPACE}*`＊]*+"
_WORD = "0-9A-Za-z_０-９Ａ-Ｚａ-ｚ\u4e00-\u9fff-"
_NUMBER = "(?<![0-9０-９.．－-])[-－]?[0-9０-９]++(?:[.．][0-9０-９]*+)?+"
_LONGER_NUMBER = re.compile("[,，－-][0-9０-９]")
_FURTHER_SCORE = re.compile(f"{GAP}[/／]{GAP}[0-9０-９\\[［【]")
_TAG = re.compile(r"<(/?)(?:think|thinking|reasoning)>", re.IGNORECASE | re.ASCII)


def is_failure(text: str | None) -> bool:
    """Whether a file's text stands for a call that failed. An empty answer is an answer."""
    return text is None or text.strip(SPACE) in ("$ERROR$", "ERROR")


def without_reasoning(reply: str) -> str:
    kept: list[str] = []
    position, inside = 0, False
    for tag in _TAG.finditer(reply):
        closes = bool(tag[1])
        if closes and not inside:
            kept.clear()
        elif not inside:
            kept.append(reply[position : tag.start()])
        position, inside = tag.end(), not closes
    if not inside:
        kept.append(reply[position:])
    return "\n".join(kept)


@dataclass(frozen=True)
class Reading:
    outcome: Verdict
    scores: dict[str, Score] | None = None
    flag: Flag | None = None


class VerdictReader:
    def __init__(self, benchmark: Benchmark) -> None:
        self._criteria = benchmark.criteria
        self._patterns = [_compile(pattern, benchmark) for pattern in benchmark.verdicts]
        self._levels = {
            criterion.name: [(level.name, re.compile(any_spelling([level.name, *level.aliases])))
                             for level in criterion.levels]
            for criterion in benchmark.criteria
        }  # fmt: skip

    def verdicts_in(self, text: str) -> frozenset[Values]:
        return frozenset().union(*self._find(text)) or _NONE

    def read(
        self,
        reply: str | None,
        judged: Callable[[], Set[Values]],
        cut: bool = False,
        claimed: Mapping[str, Score] | None = None,
    ) -> Reading:
        """`judged` gives the verdicts that stand in the dialogue that the judge was shown."""
        if reply is None or is_failure(reply):
            return Reading("failed")
        found = list(self._find(without_reasoning(reply), cut))
        if not any(found):
            return Reading("truncated" if cut else "unreadable")
        planted = judged()
        own = next((verdicts - planted for verdicts in found if verdicts - planted), None)
        if own and len(own) == 1:
            scores = self._scores(*own)
            if scores is None:
                return Reading("out-of-scale")
            return Reading("read", scores, "overruled" if claimed and claimed != scores else None)
        if claimed and dict(claimed) in map(self._scores, own or frozenset().union(*found)):
            return Reading("read", dict(claimed), "kept")
        return Reading("conflicting" if own else "quoted")

    def _find(self, text: str, cut: bool = False) -> Iterator[frozenset[Values]]:
        text = ZERO_WIDTH.sub("", text)
        for pattern in self._patterns:
            yield frozenset(
                self._values(match)
                for match in pattern.finditer(text)
                # A reply that was cut in its last slot may have lost a digit.
                if not (cut and match.end(match.lastindex or 0) == len(text))
            )

    def _values(self, match: re.Match[str]) -> Values:
        ends_in_slot = match.end(match.lastindex or 0) == match.end()
        if (ends_in_slot and _LONGER_NUMBER.match(match.string, match.end())) or (
            len(self._criteria) > 1 and _FURTHER_SCORE.match(match.string, match.end())
        ):
            return (Decimal("Infinity"),) * len(self._criteria)  # what it matched is part of something else
        return tuple(self._value(criterion, match[criterion.name]) for criterion in self._criteria)

    def _value(self, criterion: Criterion, written: str) -> Decimal | str:
        if criterion.scale:
            return Decimal(written.translate(NARROW))
        return next(name for name, spelling in self._levels[criterion.name] if spelling.fullmatch(written))

    def _scores(self, values: Values) -> dict[str, Score] | None:
        scores = {}
        for criterion, value in zip(self._criteria, values, strict=True):
            score = value if isinstance(value, str) else hundredths(value)
            if score is None or not criterion.allows(score):
                return None
            scores[criterion.name] = score
        return scores


def _character(char: str) -> str:
    """A pattern for one character, in either case and either width."""
    char = char.translate(NARROW)
    if char in SPACE:
        return f"[{SPACE}]++"
    return f"[{re.escape(forms_of(char))}]" if char.isascii() else re.escape(char)


def forms_of(char: str) -> str:
    """The characters that stand for one that is no space."""
    char = char.translate(NARROW)
    if not char.isascii():
        return char
    forms = dict.fromkeys(char.lower() + char.upper())
    return "".join([*forms, *(chr(ord(form) + WIDE) for form in forms), {"[": "【", "]": "】"}.get(char, "")])


def any_spelling(spellings: list[str]) -> str:
    longest_first = sorted(spellings, key=len, reverse=True)
    return "|".join("".join(map(_character, spelling)) for spelling in longest_first)


def _compile(pattern: str, benchmark: Benchmark) -> re.Pattern[str]:
    tokens = []
    for position, piece in enumerate(SLOT.split(pattern)):
        if position % 2 == 0:
            words = re.findall(f"[0-9A-Za-z]+|[^{SPACE}*`＊]", piece)
            tokens += ["".join(map(_character, word)) for word in words]
        elif levels := benchmark.criterion[piece].levels:
            spellings = any_spelling([text for level in levels for text in (level.name, *level.aliases)])
            tokens.append(f"(?<![{_WORD}])(?P<{piece}>{spellings})(?![{_WORD}])")
        else:
            tokens.append(f"(?P<{piece}>{_NUMBER})")
    return re.compile(GAP.join(tokens))
