"""Reading a judge's reply beside the dialogue that it judged, with any of the parsers."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

from sbl_ledger.domain import parsers
from sbl_ledger.domain.benchmark import Score
from sbl_ledger.domain.judging.reader import Judged, Reader
from sbl_ledger.domain.requests import judged_blobs
from sbl_ledger.domain.rules.context import Context
from sbl_ledger.domain.stated import read_stated, rounded_score_of
from sbl_ledger.domain.verdicts import Reading, Values, VerdictReader

_TEXTS_REMEMBERED = 100_000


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


class Parsers:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._readers: dict[tuple[str, ...], Reader] = {}
        self._judged = lru_cache(_TEXTS_REMEMBERED)(self._scan)
        self._judged_at_first = lru_cache(_TEXTS_REMEMBERED)(self._scan_as_at_first)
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

        def shown() -> list[str]:
            return judged_blobs(state, reply.run, reply.item, response.turn, reply.whole)

        def verdicts_shown() -> frozenset[Values]:
            return frozenset().union(*map(self._judged_at_first, shown()))

        match parser:
            case parsers.FIRST_VERDICTS:
                return self._first_reader.read(reply.text, verdicts_shown, reply.cut, reply.claimed)
            case parsers.FIRST_STATED:
                return read_stated(state.benchmark, reply.text, rounded_score_of)
            case parsers.STATED:
                return read_stated(state.benchmark, reply.text)
        reader = self._reader(judge.verdicts or state.benchmark.verdicts)
        return reader.read(
            reply.text, lambda: [self._judged(reader, blob) for blob in shown()], reply.cut, reply.claimed
        )

    def forget(self) -> None:
        """Frees what it remembers of judged texts."""
        self._judged.cache_clear()
        self._judged_at_first.cache_clear()

    def _reader(self, patterns: list[str]) -> Reader:
        key = tuple(patterns)
        if key not in self._readers:
            self._readers[key] = Reader(self._context.state.benchmark, patterns)
        return self._readers[key]

    def _scan(self, reader: Reader, blob: str) -> Judged:
        return reader.judged(self._context.text(blob))

    @cached_property
    def _first_reader(self) -> VerdictReader:
        return VerdictReader(self._context.state.benchmark)

    def _scan_as_at_first(self, blob: str) -> frozenset[Values]:
        return self._first_reader.verdicts_in(self._context.text(blob))
