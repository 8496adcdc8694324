"""The room that text takes, in inches. A figure is laid out before it is drawn, so that no name is shrunk or cut."""

import re
import threading
from collections.abc import Sequence
from functools import cache, lru_cache

from matplotlib.font_manager import findfont
from matplotlib.ft2font import FT2Font

from sbl_ledger.formats.text import printable

FONT = "DejaVu Sans"
"""Matplotlib's own. It is wider than those that a browser would take in its place."""
TITLE, USUAL, SMALL, SMALLEST = 11, 9, 8, 7.5
"""The sizes of text, in points."""
SPACING = 1.2
_INCH = 72
_SPARE = 1.04
"""Hinting widens some letters."""
_FOREIGN_EMS = 1.1
"""A character that another font must supply, such as a Chinese one."""
_BREAKS = ("(?<= )(?=[^ ])", "(?<=[-/_])(?=[^ ])", "(?<=.)(?=[^ ])")
"""Where a line may end, from the best place to the worst."""
_LOCK = threading.Lock()


@cache
def _font() -> FT2Font:
    return FT2Font(findfont(FONT))


@lru_cache(maxsize=4096)
def _ems(character: str) -> float:
    with _LOCK:
        font = _font()
        if not font.get_char_index(ord(character)):
            return _FOREIGN_EMS
        font.set_size(100, _INCH)
        return font.load_char(ord(character)).linearHoriAdvance / 2**16 / 100


def width(text: str, points: float) -> float:
    return max(sum(map(_ems, line)) for line in text.split("\n")) * points * _SPARE / _INCH


def height(text: str, points: float) -> float:
    return (text.count("\n") + 1) * points * SPACING * _SPARE / _INCH if text else 0


def wrapped(text: str, points: float, room: float) -> str:
    """All of it, with its control characters spelled out. A word is broken only if it is longer than a line."""
    lines = [""]
    for piece in _pieces(re.sub("[\t\n]", " ", printable(text)), points, room, _BREAKS):
        if lines[-1] and width(lines[-1] + piece.rstrip(), points) > room:
            lines.append("")
        lines[-1] += piece
    return "\n".join(line.strip() for line in lines if line.strip())


def _pieces(text: str, points: float, room: float, breaks: Sequence[str]) -> list[str]:
    if not breaks or width(text.rstrip(), points) <= room:
        return [text]
    return [piece for part in re.split(breaks[0], text) for piece in _pieces(part, points, room, breaks[1:])]
