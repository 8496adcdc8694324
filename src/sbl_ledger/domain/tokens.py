"""Tokeniser 1 (docs/tables.md), and what it counts in items. `verify` counts again, so this never changes.

Its classes are ranges of code points: Python's own, such as \\w, grow with each version of Unicode.
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import count

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.names import NARROW

TOKENISER = 1
LENGTHS = (1, 2, 3)

_CHARACTER = "[\u3041-\u3096\u30a1-\u30fa\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
_WORD = "[0-9a-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u1fff\uac00-\ud7a3]+"
_TOKEN = re.compile(f"{_CHARACTER}|{_WORD}(?:'{_WORD})*")
_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}
_PLAIN = {ord("’"): ord("'"), **_LOWER, **{wide: _LOWER.get(code, code) for wide, code in NARROW.items()}}

Text = Callable[[str], str]
"""Gives a blob's text by its name."""


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.translate(_PLAIN))


def _said(item: ev.ItemRecorded, *speakers: str) -> Iterator[str]:
    return (name for role, name in item.blobs.items() if role.partition(".")[0] in speakers)


def length(index: int, item: ev.ItemRecorded, text: Text) -> ev.Length:
    user, assistant = ([len(tokens(text(name))) for name in _said(item, who)] for who in ("user", "assistant"))
    return ev.Length(item=index, user=sum(user), assistant=sum(assistant), replies=len(assistant))


def frequencies(items: Iterable[ev.ItemRecorded], text: Text) -> list[ev.Frequency]:
    """How many distinct n-grams are used once, twice, and so on. No n-gram spans two texts."""
    import numpy as np

    ids: dict[str, int] = defaultdict(count(1).__next__)
    stream = array("q")
    for name in (name for item in items for name in _said(item, "user", "assistant")):
        stream.extend(map(ids.__getitem__, tokens(text(name))))
        stream.append(0)
    single = grams = np.array(stream, dtype=np.int64)
    found = []
    for size in LENGTHS:
        if size > 1:
            # Each n-gram gets a number, from that of its start and its last token. 0 marks the end of a text.
            start, last = grams[:-1], single[size - 1 :]
            grams = np.where((start > 0) & (last > 0), start * (len(ids) + 1) + last, 0)
        distinct, uses = np.unique(grams[grams > 0], return_counts=True)
        if size == 2 and len(ids) >= 2**21:  # three ids would not fit in 63 bits
            grams = np.searchsorted(distinct, grams, side="right")
        spectrum = zip(*np.unique(uses, return_counts=True), strict=True)
        found += [ev.Frequency(length=size, uses=int(times), grams=int(number)) for times, number in spectrum]
    return found
