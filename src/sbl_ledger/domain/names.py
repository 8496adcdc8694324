"""Names: what may be one, and how users' spellings are matched to them."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache
from typing import Annotated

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
_NAME = TypeAdapter[str](Name)


class Model(BaseModel):
    """Signed data is read strictly: no unknown member, and no coercion."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, defer_build=True)


@lru_cache(maxsize=4096)
def fold(text: str) -> str:
    """Equal for spellings that differ only in case, spacing, width or invisible characters."""
    return _SPACING.sub("", ZERO_WIDTH.sub("", unicodedata.normalize("NFKC", text))).casefold()


def clean_name(text: str, what: str) -> str:
    try:
        return _NAME.validate_python(ZERO_WIDTH.sub("", text).strip())
    except ValidationError:
        raise BadInput(
            f"{what} {excerpt(text)} is not a usable name.", "A name has 1 to 200 characters and no control character."
        ) from None


def lookup(text: str, names: Iterable[str]) -> str | None:
    """The name that `text` is, else the only one that it folds to."""
    names = list(names)
    if text in names:
        return text
    alike = [name for name in names if fold(name) == fold(text)]
    return alike[0] if len(alike) == 1 else None


def choose(text: str, names: Iterable[str], what: str) -> str:
    """Like `lookup`, but a miss is an error that offers the choices."""
    names = list(dict.fromkeys(names))
    found = lookup(text, names)
    if found is None:
        raise BadInput(f"there is no {what} {excerpt(text)}.", choices(text, names))
    return found


def choices(text: str, names: Iterable[str]) -> str:
    folded = {fold(name): name for name in names}
    if near := get_close_matches(fold(text[:200]), folded, n=1, cutoff=0.75):
        return f"Did you mean {folded[near[0]]}?"
    if not folded:
        return "There are none yet."
    shown = list(folded.values())
    return f"Choose from: {', '.join(shown[:25])}{', ...' if len(shown) > 25 else '.'}"


def excerpt(value: object) -> str:
    """A user's value, short and quoted, for a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def counted(number: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith(("ry", "ly", "dy")) else noun + "s"
    return f"{number:,} {noun if number == 1 else plural}"
