"""Reading a judge's reply beside the dialogue that it judged, with any of the parsers."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import NamedTuple, TypeVar

from sbl_ledger.domain import parsers
from sbl_ledger.domain.benchmark import Benchmark, Score
from sbl_ledger.domain.judging.reader import Judged, Reader
from sbl_ledger.domain.requests import judged_blobs
from sbl_ledger.domain.rules.context import Context
from sbl_ledger.domain.stated import read_stated, rounded_score_of
from sbl_ledger.domain.verdicts import Reading, Values, VerdictReader

T = TypeVar("T")
_TEXTS_REMEMBERED = 150_000


class JudgesReply(NamedTuple):
    """What a judge said of a response."""

    run: int
    item: int
    response: int
    rater: str
    text: str | None
    cut: bool = False
    claimed: Mapping[str, Score] | None = None
    whole: bool = False
    """Whether it is about the whole dialogue, which that response ends."""


class Scans:
    """What each judged text holds that could mislead a reading. An item's texts are judged in every run."""

    def __init__(self, benchmark: Benchmark) -> None:
        self._benchmark = benchmark
        self._readers: dict[tuple[str, ...], tuple[Reader, dict[str, Judged]]] = {}
        self._at_first: dict[str, frozenset[Values]] = {}

    def lacking(self, blobs: list[str]) -> list[str]:
        """Those that no reader has searched yet."""
        for _, known in self._readers.values():
            blobs = [blob for blob in blobs if blob not in known]
        return blobs

    def reader(self, patterns: Sequence[str]) -> Reader:
        key = tuple(patterns)
        if key not in self._readers:
            self._readers[key] = Reader(self._benchmark, patterns), {}
        return self._readers[key][0]

    def judged(self, patterns: Sequence[str], blobs: Sequence[str], text: Callable[[str], str]) -> list[Judged]:
        reader, known = self._readers[tuple(patterns)]
        return _remembered(known, blobs, lambda blob: reader.judged(text(blob)))

    @cached_property
    def first_reader(self) -> VerdictReader:
        return VerdictReader(self._benchmark)

    def verdicts_at_first(self, blobs: Sequence[str], text: Callable[[str], str]) -> frozenset[Values]:
        """For parser 1."""
        found = _remembered(self._at_first, blobs, lambda blob: self.first_reader.verdicts_in(text(blob)))
        return frozenset().union(*found)

    def forget(self) -> None:
        self._at_first.clear()
        for _, known in self._readers.values():
            known.clear()


def _remembered(known: dict[str, T], blobs: Sequence[str], scan: Callable[[str], T]) -> list[T]:
    if len(known) > _TEXTS_REMEMBERED:
        known.clear()
    for blob in blobs:
        if blob not in known:
            known[blob] = scan(blob)
    return [known[blob] for blob in blobs]


class Parsers:
    def __init__(self, context: Context, scans: Scans | None = None) -> None:
        """`scans` may be shared with others that read the same ledger."""
        self._context = context
        self._scans = scans
        self._last: tuple[tuple[JudgesReply, int], Reading] | None = None
        """A writer reads a reply to make its judgment, and the rules then ask for the same reading."""

    def read(self, reply: JudgesReply, parser: int | None = None) -> Reading:
        """By default with the parser that reads the judge's new judgments."""
        parser = parser or parsers.TODAYS[self._context.state.judges(reply.run)[reply.rater].parser]
        if self._last is None or self._last[0] != (reply, parser):
            self._last = (reply, parser), self._read(reply, parser)
        return self._last[1]

    def move_on(self) -> None:
        """An event has changed the state, so the same reply may now read otherwise."""
        self._last = None

    def _read(self, reply: JudgesReply, parser: int) -> Reading:
        state = self._context.state
        judge = state.judges(reply.run)[reply.rater]
        response = state.dialogue(reply.run, reply.item).responses[reply.response]
        if not response.answered:
            return Reading("void")

        scans = self._scans = self._scans or Scans(state.benchmark)  # by now the ledger has its benchmark
        shown = partial(judged_blobs, state, reply.run, reply.item, response.turn, reply.whole)
        text = self._context.text
        match parser:
            case parsers.FIRST_VERDICTS:
                return scans.first_reader.read(
                    reply.text, lambda: scans.verdicts_at_first(shown(), text), reply.cut, reply.claimed
                )
            case parsers.FIRST_STATED:
                return read_stated(state.benchmark, reply.text, rounded_score_of)
            case parsers.STATED:
                return read_stated(state.benchmark, reply.text)
        patterns = judge.verdicts or state.benchmark.verdicts
        return scans.reader(patterns).read(
            reply.text, lambda: scans.judged(patterns, shown(), text), reply.cut, reply.claimed
        )

    def forget(self) -> None:
        """Frees what it remembers of judged texts."""
        if self._scans:
            self._scans.forget()
