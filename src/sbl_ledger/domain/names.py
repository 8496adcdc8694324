"""Names: what may be one, and how users' spellings are matched to them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import lru_cache
from itertools import pairwise
from typing import Annotated, Final, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, StringConstraints, TypeAdapter, ValidationError

from sbl_ledger.errors import BadInput

Name = Annotated[str, StringConstraints(max_length=200, pattern=r"^[^ \p{Cc}](?:\P{Cc}*[^ \p{Cc}])?$")]
Identifier = Annotated[str, StringConstraints(max_length=64, pattern=r"^[a-z][a-z0-9_]*$")]
Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]

ZERO_WIDTH = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
WIDE = ord("！") - ord("!")
NARROW = {code + WIDE: code for code in range(ord("!"), ord("~") + 1)}
"""Translates full-width forms to ASCII. Verdict parser 1 rests on this and ZERO_WIDTH, so neither changes."""

_SPACING = re.compile(r"[\s_]+|(?<=\w)-")
_WORD_BREAK = re.compile(r"(?:[\s_]|(?<=[^\W_])-(?=.))+")
_OTHER_WIDTHS = re.compile("[\uff01-\uffee]+")
_NAME = TypeAdapter[str](Name)

Matching = Literal[1, 2]
"""A version of the rule for which spellings are one name. Recorded results name theirs, so neither changes."""
FOLDED: Final = 1
WORD_BY_WORD: Final = 2


class Model(BaseModel):
    """Signed data is read strictly: no unknown member, and no coercion."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, defer_build=True)


def without_zero_width(text: str) -> str:
    return text if text.isascii() else ZERO_WIDTH.sub("", text)


@lru_cache(maxsize=4096)
def fold(text: str) -> str:
    """Drops case, spacing and all that NFKC does. Recorded readings rest on it, so it never changes.

    It suits the product's own words. It is too coarse for users' names, which `alike` compares.
    """
    return _SPACING.sub("", ZERO_WIDTH.sub("", unicodedata.normalize("NFKC", text))).casefold()


class _Words(NamedTuple):
    joined: str
    """With a space only where two numbers would otherwise run together."""
    breaks: frozenset[int]
    """Where in that one word ends and the next starts, both with a letter."""


@lru_cache(maxsize=4096)
def _words(text: str) -> _Words:
    text = _OTHER_WIDTHS.sub(lambda found: unicodedata.normalize("NFKC", found[0]), ZERO_WIDTH.sub("", text))
    words = _WORD_BREAK.split(unicodedata.normalize("NFC", text.casefold()).strip())
    joined, breaks = words[0], set()
    for before, word in pairwise(words):
        if before[-1:].isdigit() and word[:1].isdigit():
            joined += " "
        elif before[-1:].isalpha() and word[:1].isalpha():
            breaks.add(len(joined))
        joined += word
    return _Words(joined, frozenset(breaks))


@lru_cache(maxsize=4096)
def field_key(text: str) -> str:
    """Equal for the spellings of one field or column. Unlike `fold`, it tells `q1_12` from `q11_2`."""
    return _words(text).joined


def alike(one: str, other: str, matching: Matching = WORD_BY_WORD) -> bool:
    """Whether two spellings are one name.

    Case, width and the kind of a word break do not matter, and a break may be left out, as in `RolePlay` or `gpt4`.
    But none may be moved, or be left out between two digits: `Qwen-27B` is not `Qwen2-7B`. Nor is `x²` `x2`.
    """
    if fold(one) != fold(other):
        return False
    if matching == FOLDED:
        return True
    first, second = _words(one), _words(other)
    return first.joined == second.joined and (first.breaks <= second.breaks or second.breaks <= first.breaks)


class Names:
    """Finds names by their spellings, quickly enough for each record of a file."""

    def __init__(self, names: Iterable[str] = (), aliases: Mapping[str, str] | None = None) -> None:
        """`aliases` leads from further spellings to their names."""
        self._by_fold: dict[str, dict[str, str]] = defaultdict(dict)
        for spelling, name in (aliases or {}).items():
            self._by_fold[fold(spelling)][spelling] = name
        for name in names:
            self._by_fold[fold(name)][name] = name

    def find(self, text: str, matching: Matching = WORD_BY_WORD) -> str | None:
        """The name that is spelled just so, else the only one that is spelled alike."""
        near = self._by_fold.get(fold(text), {})
        if text in near:
            return near[text]
        fitting = {name for spelling, name in near.items() if alike(spelling, text, matching)}
        return fitting.pop() if len(fitting) == 1 else None

    def adopt(self, text: str) -> str:
        """The name that `find` gives. Failing that, the text is a name from here on."""
        name = self.find(text)
        if name is None:
            name = self._by_fold[fold(text)][text] = text
        return name


def clean_name(text: str, what: str) -> str:
    try:
        return _NAME.validate_python(ZERO_WIDTH.sub("", text).strip())
    except ValidationError:
        raise BadInput(
            f"{what} {excerpt(text)} is not a usable name.", "A name has 1 to 200 characters and no control character."
        ) from None


def lookup(text: str, names: Iterable[str], matching: Matching = WORD_BY_WORD) -> str | None:
    """As `Names.find`, for one text."""
    names = list(names)
    return text if text in names else Names(names).find(text, matching)


def choose(text: str, names: Iterable[str], what: str, matching: Matching = WORD_BY_WORD) -> str:
    """Like `lookup`, but a miss is an error that offers the choices."""
    names = list(dict.fromkeys(names))
    found = lookup(text, names, matching)
    if found is None:
        raise BadInput(f"there is no {what} {excerpt(text)}.", choices(text, names))
    return found


def choices(text: str, names: Iterable[str]) -> str:
    shown = list(dict.fromkeys(names))
    if near := get_close_matches(fold(text[:200]), set(map(fold, shown)), n=1, cutoff=0.75):
        meant = [name for name in shown if fold(name) == near[0]]
        return f"Did you mean {' or '.join(meant[:25])}?"
    if not shown:
        return "There are none yet."
    return f"Choose from: {', '.join(shown[:25])}{', ...' if len(shown) > 25 else '.'}"


def excerpt(value: object) -> str:
    """A user's value, short and quoted, for a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def counted(number: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith(("ry", "ly", "dy")) else noun + "s"
    return f"{number:,} {noun if number == 1 else plural}"
