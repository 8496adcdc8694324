"""JSON Lines, or the same records as one JSON array or spread over several lines each."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain

from sbl_ledger.domain.names import excerpt
from sbl_ledger.errors import BadInput
from sbl_ledger.formats.files import InputFile, Place
from sbl_ledger.formats.records import Record

MAX_DOCUMENT = 512 << 20
"""A file that is not one record a line has to be held whole."""

_BLANK = " \t\r\n\ufeff\x1a"
_SPACE = re.compile(f"[{_BLANK}]*")


class _Decoder(json.JSONDecoder):
    """Of a field that stands twice the last counts, as it did for the scripts that read the file before."""

    def __init__(self) -> None:
        super().__init__(parse_float=Decimal, parse_constant=Decimal, object_pairs_hook=self._members)
        self.repeated: str | None = None
        self.has_warned = False

    def _members(self, pairs: list[tuple[str, object]]) -> dict[str, object]:
        members = dict(pairs)
        if len(members) < len(pairs):
            self.repeated = next((name for name, value in pairs if members[name] != value), self.repeated)
        return members

    def value_at(self, place: Place, text: str, position: int) -> tuple[object, int]:
        try:
            decoded = self.raw_decode(text, position)
        except json.JSONDecodeError as error:
            end = len(text.rstrip(_BLANK))
            at = Place(place.file, place.line + text.count("\n", position, min(error.pos, end)))
            if error.pos >= end or error.msg.startswith("Unterminated"):
                raise at.error("the record is cut off.", "Complete it, or remove it.") from None
            cause = error.msg.removesuffix(" at")
            raise at.error(f"this is not JSON: {cause[0].lower()}{cause[1:]} at column {error.colno}.") from None
        except RecursionError:
            raise place.error("the record is nested too deeply.") from None
        except (ValueError, ArithmeticError):
            raise place.error("the record holds a number that is too long.") from None
        if self.repeated is not None and not self.has_warned:
            self.has_warned = True
            place.file.reporter.note(f"{place}: the field {excerpt(self.repeated)} stands twice; the last is taken.")
        return decoded


def read_json(file: InputFile) -> Iterator[tuple[Place, Record]]:
    empty = True
    for place, value in _values(file):
        empty = False
        with place:
            record = Record(value)
        yield place, record
    if empty:
        raise BadInput(f"{file.path}: the file holds no record.")


def _values(file: InputFile) -> Iterator[tuple[Place, object]]:
    if file.start().startswith((b"PK\x03\x04", b"\x1f\x8b")):
        raise BadInput(f"{file.path}: this is an archive or a workbook, not JSON Lines.")
    decoder, lines = _Decoder(), file.lines()
    filled = ((number, line) for number, line in enumerate(lines, start=1) if line.strip(_BLANK))
    if (first := next(filled, None)) is None:
        return
    number, line = first
    if line.lstrip(_BLANK).startswith("[") or line.strip(_BLANK) == "{":
        file.refuse_past(MAX_DOCUMENT)
        yield from _document(decoder, file, number, "".join([line, *lines]))
    else:
        for number, line in chain([first], filled):
            yield from _document(decoder, file, number, line)


def _document(decoder: _Decoder, file: InputFile, line: int, text: str) -> Iterator[tuple[Place, object]]:
    """The values in `text`, which starts on `line`. A list's elements count as values."""
    position = counted = 0
    in_list = False

    def upcoming() -> str:
        nonlocal position, counted, line
        position = match.end() if (match := _SPACE.match(text, position)) else position
        if position < len(text):
            line += text.count("\n", counted, position)
            counted = position
        return text[position : position + 1]

    while mark := upcoming():
        if mark == ("]" if in_list else "["):
            in_list, position = not in_list, position + 1
            continue
        place = Place(file, line)
        value, position = decoder.value_at(place, text, position)
        yield place, value
        if upcoming() == ",":
            position += 1
    if in_list:
        raise Place(file, line).error("the list is never closed.", "The file may be cut off.")
