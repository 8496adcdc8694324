"""The marks that models put around their reasoning."""

import re

_TAG = r"(?:[a-z]{1,20}[:_])?(?:think|thinking|thought|thoughts|reason|reasoning|scratchpad)"
_OPENS = (
    rf"<{_TAG}>",
    r"\[think\]",
    "◁think▷",
    r"<\|(?:begin_of_thought|start_thinking|think)\|>",
    r"<\|channel\|>analysis<\|message\|>",
    r"<\|channel>thought",
)
_CLOSES = (
    rf"</{_TAG}>",
    r"\[/think\]",
    "◁/think▷",
    r"<\|(?:end_of_thought|end_thinking|content)\|>",
    r"<\|channel\|>final<\|message\|>",
    r"<channel\|>",
)
_FLAGS = re.IGNORECASE | re.ASCII
MARK = re.compile("|".join(_OPENS + _CLOSES), _FLAGS)
_OPENING = re.compile("|".join(_OPENS), _FLAGS)
_BREAK = "\n<>\n"
"""Stands where reasoning was taken out, so that no verdict is made of pieces from either side."""


def has_marks(text: str) -> bool:
    """Every mark has one of these few strings, which are found much sooner."""
    return ("<" in text or "◁" in text or "k]" in text or "K]" in text) and bool(MARK.search(text))


def without_reasoning(reply: str) -> str:
    """The answer, if every mark is the judge's own."""
    kept: list[str] = []
    position, inside = 0, False
    for mark in MARK.finditer(reply):
        opens = _opens(mark)
        if opens and not inside:
            kept.append(reply[position : mark.start()])
        elif not inside:  # a chat template opened the reasoning
            kept.clear()
        position, inside = mark.end(), opens
    if not inside:
        kept.append(reply[position:])
    return _BREAK.join(piece for piece in kept if piece.strip(" \t\r\n"))


def longest_answer(reply: str) -> str:
    """The most that can be the answer, if any mark may be a quotation: all but reasoning that opens the reply."""
    if not _OPENING.match(reply.lstrip(" \t\r\n")):
        return reply
    return next((reply[mark.end() :] for mark in MARK.finditer(reply) if not _opens(mark)), "")


def shortest_answer(reply: str) -> str:
    """The least that can be the answer: what follows the last closing mark, up to any mark that opens."""
    start = max((mark.end() for mark in MARK.finditer(reply) if not _opens(mark)), default=0)
    opening = MARK.search(reply, start)
    return reply[start : opening.start()] if opening else reply[start:]


def _opens(mark: re.Match[str]) -> bool:
    return bool(_OPENING.match(mark[0]))
