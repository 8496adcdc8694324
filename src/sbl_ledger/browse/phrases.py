"""A phrase as a person types it, which matches however a text happens to spell it."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import accumulate, pairwise

from sbl_ledger.errors import BadInput

_LONGEST = 1500
"""Once folded, when a Korean syllable is up to three letters and a ligature up to eighteen."""
_ACCENTS = "\u0300-\u036f\u0591-\u05bd\u064b-\u0652"
_UNSEEN = "\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff"
_PASSED_OVER = f"{_ACCENTS}{_UNSEEN}*"
"""Markdown's stars too, which may stand in the middle of a sentence."""
_APOSTROPHES = "'\u2018\u2019\u201a\u201b\u02bc\u2032`"
_QUOTES = '"\u201c\u201d\u201e\u201f«»「」『』'
_DASHES = "-\u2010\u2012\u2013\u2014\u2015\u2212"
_GROUPS = (_APOSTROPHES, _QUOTES, _DASHES, ".。", ",、", "[【", "]】", "oø", "lł", "dđ", "i\u0131")
_ALIKE = {char: f"[{re.escape(group)}]" for group in _GROUPS for char in group}
_BREAKS = rf"\s_{re.escape(_DASHES)}"
_IGNORED = re.compile(f"[{_PASSED_OVER}]")
_IGNORED_IN_NAMES = re.compile(f"[{_PASSED_OVER}{_BREAKS}]")
_INNER_BREAK = re.compile(rf"(?<=[^\W\d_])[_{re.escape(_DASHES)}](?=[^\W\d_])")
_PIECE = re.compile(r"(\s*)(\S)")


class Phrase:
    """Case, width, accents, the shape of punctuation and the amount of space do not matter."""

    def __init__(self, typed: str) -> None:
        is_quoted = len(typed) > 2 and typed[0] in _QUOTES and typed[-1] in _QUOTES
        self.text = typed[1:-1].strip() or typed if is_quoted else typed
        if len(_folded(self.text)) > _LONGEST:
            raise BadInput(
                f"the phrase is past the limit of {_LONGEST:,} letters and marks.", "Search for a part of it."
            )
        self._as_name = _as_name(self.text)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(_pattern(_folded(self.text)))

    def span_in(self, text: str) -> tuple[int, int] | None:
        """Of the first match, in the text as it is written."""
        match = self._pattern.search(_folded(text))
        if match is None:
            return None
        if text.isascii():
            return match.span()
        lengths = {char: len(_folded(char)) for char in set(text)}
        ends = list(accumulate(map(lengths.__getitem__, text)))
        return bisect_right(ends, match.start()), bisect_left(ends, match.end()) + 1

    def is_name(self, name: str) -> bool:
        """In a name, word breaks do not matter at all: `gpt4` is `GPT-4`."""
        return bool(self._as_name) and self._as_name == _as_name(name)

    def is_in_name(self, name: str) -> bool:
        return bool(self._as_name) and self._as_name in _as_name(name)


def _folded(text: str) -> str:
    """Each character folds by itself, so that a place in the result leads back to one in the text."""
    return unicodedata.normalize("NFKD", text.replace("\u00b4", "'")).casefold()


def _as_name(text: str) -> str:
    return _IGNORED_IN_NAMES.sub("", _folded(text))


def _pattern(folded: str) -> str:
    """No gap can take the character that follows it, so a search never goes back."""
    pieces = _PIECE.findall(_INNER_BREAK.sub(_as_a_space, _IGNORED.sub("", folded)))
    if not pieces:
        return re.escape(folded)
    pattern = _character(pieces[0][1])
    for (_, before), (space, char) in pairwise(pieces):
        pattern += _gap(before, char, is_spaced=bool(space)) + _character(char)
    return f"{pattern}[{_ACCENTS}]*+"


def _as_a_space(found: re.Match[str]) -> str:
    """A hyphen between two words is a break like any other."""
    neighbours = found.string[found.start() - 1], found.string[found.end()]
    return " " if all(map(_is_of_a_word, neighbours)) else found[0]


def _character(char: str) -> str:
    return _ALIKE.get(char) or re.escape(char)


def _gap(before: str, after: str, is_spaced: bool) -> str:
    """What a text may have between two characters of the phrase."""
    if not (_is_of_a_word(before) and _is_of_a_word(after)):  # punctuation, or a script without spaces
        return rf"[{_PASSED_OVER}\s]*+"
    if is_spaced and before.isdigit() == after.isdigit():
        return f"[{_PASSED_OVER}]*+[{_BREAKS}][{_PASSED_OVER}{_BREAKS}]*+"
    if is_spaced:
        return f"[{_PASSED_OVER}{_BREAKS}]*+"
    return f"[{_PASSED_OVER}{_APOSTROPHES}]*+"


def _is_of_a_word(char: str) -> bool:
    return char.isalnum() and char not in _APOSTROPHES and unicodedata.east_asian_width(char) != "W"
